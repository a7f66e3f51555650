import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.console.boards.agents import agent_boards
from incident_env.console.index import Index
from incident_env.episode.records import Aside
from incident_env.evaluation.statistics.intervals import bounded_mean


@pytest.fixture
def run(solved):
    def records(name, scores, **fields):
        labels = {"run_id": name, "agent": name} | fields
        return [
            solved.model_copy(update=labels | {"seed": seed, "final_score": score})
            for seed, score in enumerate(scores)
        ]

    return records


def boards_of(records, **options):
    index = Index()
    for record in records:
        index.add(record, private=False)
    return agent_boards(index, open_catalog(), **options)


def means(records):
    boards = boards_of(records)["boards"]
    return [{row["run"]: row["score"]["mean"] for row in board["runs"]} for board in boards]


def test_runs_are_ranked_only_on_incidents_that_all_of_them_played(run):
    assert means(run("long", [1, 0, 0, 0]) + run("short", [0.5, 1])) == [
        {"short": 0.75, "long": 0.5},
        {"long": 0.25},
    ]


def test_runs_versions_and_the_tutorial_are_never_pooled(run):
    assert means(run("a", [1], agent="same") + run("b", [0], agent="same")) == [{"a": 1, "b": 0}]
    assert means(run("a", [1]) + run("a", [0], world_version=99)) == [{"a": 0}, {"a": 1}]
    assert means(run("a", [1]) + run("a", [0], task_id="hard", briefing_data={})) == [{"a": 0}, {"a": 1}]


def test_trials_count_as_one_incident_in_the_interval(run):
    (board,) = boards_of(run("a", [1, 0, 1]) + run("a", [0, 0, 1], trial=1))["boards"]
    (row,) = board["runs"]
    assert (row["episodes"], row["score"]["ci95"]) == (6, bounded_mean([0.5, 0, 1]).ci95)
    assert row["by_mechanism"] == [("cpu_spike", row["score"])]


def test_cost_is_a_mean_or_unknown_and_shortcuts_are_marked(run, solved):
    def costing(usd):
        turn = {"model": "m", "prompt_tokens": 10, "cost_usd": usd}
        return [step.model_copy(update=turn) for step in solved.steps]

    records = run("priced", [1], steps=costing(0.5)) + run("unpriced", [0.5], steps=costing(None))
    (board,) = boards_of(records + run("grep-logs", [0.2]))["boards"]
    figures = [(row["usd_per_episode"], row["tokens_per_episode"], row["shortcut"]) for row in board["runs"]]
    assert figures == [(2.0, 40, False), (None, 40, False), (0, 0, True)]


def test_a_suite_is_known_by_its_episodes(solved):
    episodes = open_catalog().suite("classic").episodes()
    records = [solved.model_copy(update={"task_id": task, "seed": seed}) for task, seed in episodes]
    assert boards_of(records)["boards"][0]["title"] == "classic"
    assert boards_of(records[1:])["boards"][0]["title"] == "16 tasks"


def test_saved_notes_are_listed_unless_their_incident_may_be_in_play(run, solved):
    asides = [
        Aside(tool="save_note", argument="kept", result="saved"),
        Aside(tool="save_note", argument="", result="ERROR", refused=True),
        Aside(tool="load_skill", argument="first-response", result="..."),
    ]
    records = run("a", [1], steps=[solved.steps[0].model_copy(update={"asides": asides})])
    assert [(note["text"], note["episode"]["run"]) for note in boards_of(records)["notes"]] == [("kept", "a")]
    assert boards_of(records, in_play=None)["notes"] == []
