import re
from pathlib import Path

import pytest

import incident_agents.runbook
from incident_agents.runbook import RunbookAgent
from incident_env import Observation
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

CATALOG = open_catalog()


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
def test_it_succeeds_in_most_generated_incidents_under_any_salt(task_id, least):
    results = [play(seed, task_id=task_id, split="test", salt="pepper")[0].result for seed in range(200)]
    assert sum(result.success for result in results) / len(results) >= least


@pytest.mark.parametrize("salt", [None, "pepper", pytest.param("paprika", marks=pytest.mark.integration)])
def test_it_scores_well_on_bench_under_any_salt(salt):
    episodes = CATALOG.suite("bench").episodes()
    scores = [play(seed, task_id=task, split="test", salt=salt)[0].result.score for task, seed in episodes]
    assert sum(scores) / len(scores) >= 0.8


@pytest.mark.parametrize("max_steps", [1, 2, 3, 4])
def test_it_declares_what_it_has_when_steps_run_out(max_steps):
    assert play(task_id="task_expert", max_steps=max_steps)[1].terminated


def test_it_knows_no_task_and_no_service_by_name():
    source = "".join(path.read_text() for path in Path(incident_agents.runbook.__file__).parent.glob("*.py"))
    assert not re.search("|".join(["task_", *CATALOG.topology("classic").services]), source)


def test_it_solves_a_system_that_it_has_never_seen(write_catalog):
    def calling(*callees, **operation):
        return {"runtime": "go", "operations": {"op": {"calls": list(callees)} | operation}}

    services = {"a": calling("b", "c", rate=50), "b": calling(), "c": calling("d"), "d": calling()}
    cause = {"service": "d", "fault_type": "bad_deployment", "seat": "revision"}
    task = {"family": "classic", "difficulty": "easy", "max_steps": 16, "topology": "new", "causes": [cause]}
    folder = write_catalog({"topologies/new.yaml": {"services": services}, "tasks/new.yaml": task})
    assert play(task_id="new", catalog=folder)[0].result.score == 1
