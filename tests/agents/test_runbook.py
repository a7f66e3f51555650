import json
import re
from functools import partial
from pathlib import Path
from typing import get_args

import pytest

import incident_agents.runbook
from benchmarks import robustness
from incident_agents.runbook import RunbookAgent
from incident_agents.runbook.pages import Pages
from incident_agents.runbook.remedies import ranked
from incident_env import InputError, Observation, runbook_pages
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.runbook import Sign
from incident_env.cli import main
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.evaluation.agents import find_agent

CATALOG = open_catalog()
SOURCE = "".join(
    path.read_text("utf-8") for path in Path(incident_agents.runbook.__file__).parent.glob("*.py")
)
MANUAL = (Path(__file__).parents[2] / "docs/runbook.md").read_text("utf-8")
(OWN_FAULT,) = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)


def play(seed=0, **arguments):
    episode, agent = Episode(Arguments(**arguments), seed), RunbookAgent()
    shown = episode.briefing
    while not episode.done:
        shown = episode.step(agent.act(Observation(shown.message, shown.data)))
        assert "error" not in shown.data
    assert len(agent.turns) == episode.steps
    assert all(turn.reasoning for turn in agent.turns)
    return episode, shown


@pytest.mark.parametrize("task", [task for task in CATALOG.tasks() if task.classic], ids=lambda task: task.id)
def test_it_solves_each_classic_task_on_seeds_outside_the_suite(task):
    results = [play(seed, task_id=task.id, split="test")[0].result for seed in range(100, 120)]
    assert all(result.success for result in results)
    assert sum(result.score for result in results) / len(results) >= 0.9


@pytest.mark.parametrize(("task_id", "least"), [("easy", 0.90), ("medium", 0.85)])
@pytest.mark.integration
def test_it_succeeds_in_most_generated_incidents_under_any_salt(task_id, least):
    results = [play(seed, task_id=task_id, split="test", salt="pepper")[0].result for seed in range(200)]
    assert sum(result.success for result in results) / len(results) >= least


@pytest.mark.parametrize("salt", [None, "pepper", pytest.param("paprika", marks=pytest.mark.integration)])
def test_it_scores_well_on_bench_under_any_salt(salt):
    episodes = CATALOG.suite("bench").episodes()
    scores = [play(seed, task_id=task, split="test", salt=salt)[0].result.score for task, seed in episodes]
    assert sum(scores) / len(scores) >= 0.85


@pytest.mark.parametrize("max_steps", [1, 2, 3, 4])
def test_it_declares_what_it_has_when_steps_run_out(max_steps):
    assert play(task_id="task_expert", max_steps=max_steps)[1].terminated


def test_it_knows_no_task_and_no_service_by_name():
    assert not re.search("|".join(["task_", *CATALOG.topology("classic").services]), SOURCE)


def test_it_solves_a_system_that_it_has_never_seen(write_catalog):
    def calling(*callees, **operation):
        return {"runtime": "go", "operations": {"op": {"calls": list(callees)} | operation}}

    services = {"a": calling("b", "c", rate=50), "b": calling(), "c": calling("d"), "d": calling()}
    cause = {"service": "d", "fault_type": "bad_deployment", "seat": "revision"}
    task = {"family": "classic", "difficulty": "easy", "max_steps": 16, "topology": "new", "causes": [cause]}
    folder = write_catalog({"topologies/new.yaml": {"services": services}, "tasks/new.yaml": task})
    assert play(task_id="new", catalog=folder)[0].result.score == 1


def test_it_knows_no_fault_type_and_no_step_of_a_pipeline_by_name():
    steps = [step for step in CATALOG.runtime("pipeline").steps if " " in step]
    fault_types = set(CATALOG.files()["fault type"]) - set(get_args(get_args(Sign)[0]))
    assert steps
    assert not re.findall(rf"[\"']({'|'.join([*fault_types, *steps])})[\"']", SOURCE)


def test_every_fault_that_can_be_a_cause_has_a_page():
    assert {mechanism.name for mechanism in CATALOG.mechanisms()} == set(runbook_pages())


@pytest.mark.parametrize("sign", get_args(get_args(Sign)[0]))
def test_every_sign_is_looked_for_and_documented(sign):
    assert f'"{sign}"' in SOURCE
    assert f"`{sign}`" in MANUAL


def test_shifting_a_gauge_with_its_baseline_or_ageing_the_changes_costs_nothing_much():
    episodes = robustness.episodes_of("bench-lite", "pepper")[::2]
    score, gauges = robustness.score_and_gauges(episodes)
    assert {"restarts", "clock_offset_s", "latency_ms", "request_kb"} <= set(gauges)
    edits = {gauge: partial(robustness.shift, gauge, 1.0) for gauge in gauges}
    edits["ages"] = partial(robustness.scale_ages, 10.0)
    losses = {name: score - robustness.mean_score(episodes, edit) for name, edit in edits.items()}
    assert not {name: loss for name, loss in losses.items() if loss > robustness.MOST_LOST}

    def shift_without_the_baseline(row):
        if "restarts" in row.get("usual", ()):
            row["restarts"] += 1

    assert robustness.mean_score(episodes, shift_without_the_baseline) < score / 2


def test_it_undoes_the_old_change_that_fits_and_not_the_fresh_one_that_does_not():
    pages = Pages(runbook_pages(), ["memory_leak"])

    def first(release, config):
        changes = [
            {"kind": "release", "age_s": 60, "summary": release},
            {"kind": "config", "age_s": 600_000, "summary": config},
        ]
        (place, _), *_ = ranked(pages, "memory_leak", changes)
        return pages.by_type["memory_leak"].remedies[place].action

    assert first("Tidy the docs", "Give the heap a larger lookup table") == "revert_config"
    assert first("Retain every session", "Tidy the docs") == "rollback_deployment"
    assert first("Tidy the docs", "Tidy the labels") == "restart_service"


def own_fault_score(folder):
    """As `eval` plays it, which hands the agent the pages of the catalogue."""
    scores = []
    for seed in range(12):
        episode = Episode(Arguments(task_id="medium", catalog=folder, faults=("slow_dns",)), seed)
        agent, shown = find_agent("runbook").make(catalog=folder), episode.briefing
        while not episode.done:
            shown = episode.step(agent.act(Observation(shown.message, shown.data)))
        scores.append(episode.result.score)
    return sum(scores) / len(scores)


def test_it_names_and_mends_a_users_own_fault_from_its_page(write_catalog):
    assert own_fault_score(write_catalog({"faults/slow_dns.yaml": OWN_FAULT})) > 0.85


def test_any_agent_is_told_what_a_users_own_fault_looks_like(write_catalog):
    folder = write_catalog({"faults/slow_dns.yaml": OWN_FAULT.replace("wait long", "wait 5 µs")})
    own, shipped = (
        Arguments(task_id="medium", catalog=folder, faults=(name,)) for name in ("slow_dns", "deadlock")
    )
    assert "\n  slow_dns: Callers wait 5 \\xb5s for each answer" in Episode(own, 0).briefing.message
    assert "signatures" not in Episode(shipped, 0).briefing.data


def test_without_the_page_it_cannot_name_that_fault(write_catalog):
    assert own_fault_score(write_catalog({"faults/slow_dns.yaml": OWN_FAULT.partition("runbook:")[0]})) <= 0.5


def test_eval_hands_it_the_users_pages(write_catalog, tmp_path, monkeypatch, capsys):
    folder = write_catalog({"faults/slow_dns.yaml": OWN_FAULT})
    monkeypatch.chdir(tmp_path)
    main(["eval", "--catalog", str(folder), "--task", "medium", "--faults", "slow_dns", "--episodes", "3"])
    records = map(json.loads, (tmp_path / "sft_data/trajectories.jsonl").read_text("utf-8").splitlines())
    assert any(record["rca_correct"] and record["final_score"] > 0.8 for record in records)


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("[steady_delay]", "[steady_dealy]", "steady_delay"),
        ("[revert_config]", "[check_metrics]", "remedy"),
        ("[dns,", "[slow dns,", "one word"),
    ],
)
def test_a_wrong_page_is_refused_with_its_file(write_catalog, right, wrong, complaint):
    assert right in OWN_FAULT
    with pytest.raises(InputError, match=rf"(?s)slow_dns\.yaml.*{complaint}"):
        runbook_pages(write_catalog({"faults/slow_dns.yaml": OWN_FAULT.replace(right, wrong)}))
