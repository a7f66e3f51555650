"""The audit command. Whether the shipped tasks pass it is for tests/integration/test_audit.py."""

import pytest

from incident_agents.shortcuts import classifier
from incident_env.catalog.loader import open_catalog
from incident_env.evaluation.audit.playing import AGENTS, SIGNALS


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(classifier, "TRAINING_EPISODES", 40)


@pytest.fixture
def own_task(write_catalog):
    """Flags for a task whose only fault can only be in the one database."""

    def write(**more):
        recipe = {"topologies": ["classic"], "faults": ["slow_query"]} | more
        task = {"family": "services", "difficulty": "medium", "max_steps": 15, "recipe": recipe}
        return f"--task leaky --catalog {write_catalog({'tasks/leaky.yaml': task})}"

    return write


@pytest.mark.integration
def test_it_plays_every_agent_on_every_generated_task(cli):
    ran = cli("audit --episodes 4 --json")
    tasks = ran.json["tasks"]
    assert set(tasks) == {task.id for task in open_catalog().tasks() if task.recipe}
    assert ran.code == bool(ran.json["breaches"])
    assert (ran.json["arguments"]["split"], tasks["easy"]["held"], tasks["medium"]["held"]) == (
        "test",
        False,
        True,
    )
    for task in tasks.values():
        assert (tuple(task["scores"]), tuple(task["signals"])) == (AGENTS, SIGNALS)
        assert task["scores"]["runbook"]["incidents"] == 4
        assert task["scores"]["runbook"]["mean"] > task["scores"]["random"]["mean"]


def test_it_finds_a_planted_hole(cli, own_task):
    ran = cli(f"audit {own_task()} --episodes 4")
    assert ran.code == 1
    assert "* classifier scores 1.000 on leaky, over its limit of 0.300." in ran.out
    assert "* idle" not in ran.out


def test_false_alarms_count_for_always_none_alone(cli, own_task):
    task = cli(f"audit {own_task(false_alarms=0.5)} --episodes 6 --json").json["tasks"]["leaky"]
    none = task["scores"].pop("always-none")
    assert none["mean"] == pytest.approx(task["false_alarms"]) == 1 - 6 / none["incidents"]
    assert none["incidents"] > 6
    assert {score["incidents"] for score in task["scores"].values()} == {6}


def test_a_step_limit_does_not_hide_a_signal(cli, own_task):
    task = cli(f"audit {own_task()} --episodes 4 --max-steps 2 --json").json["tasks"]["leaky"]
    assert task["scores"]["grep-logs"]["mean"] < 0.3
    assert task["signals"]["grep-logs"]["mean"] == 1


def test_easy_is_shown_but_not_held(cli):
    ran = cli("audit --task EASY --task easy --faults slow_query --episodes 3")
    assert ran.code == 0
    assert "Not held to the limits: easy." in ran.out
    assert all(agent in ran.out for agent in AGENTS)


def test_it_repeats_itself_and_keeps_the_salt_secret(cli):
    line = "audit --task medium --topology sock-shop --episodes 3 --json --salt"
    first = cli(line, "pepper")
    classifier._trained.cache_clear()
    assert cli(line, "pepper") == first
    assert cli(line, "paprika").json["tasks"] != first.json["tasks"]
    assert "pepper" not in first.out + first.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--task medum", "medium"),
        ("--episodes 0", "--episodes"),
        ("--split dev", "split"),
        ("--faults nonsense", "nonsense"),
        ("--topology nowhere", "nowhere"),
        ("--reward shaped", "give the cause away"),
    ],
)
def test_bad_input_is_one_line(cli, flags, cause):
    assert cli(f"audit {flags}").refused(cause)


def test_a_task_of_false_alarms_alone_is_refused(cli, own_task):
    assert cli(f"audit {own_task(false_alarms=1)} --episodes 1").refused(
        "too few incidents with a real cause"
    )


def test_eval_runs_a_shortcut_by_name(cli):
    assert cli("eval --agent deepest-span --task easy --episodes 2").code == 0


def test_the_shell_has_shortcuts_of_its_own_and_they_are_held_to_the_limits(cli, own_task):
    flags = f"audit {own_task()} --episodes 3 --agent topk-slowdown"
    assert "topk-slowdown needs --interface shell" in cli(flags).err
    report = cli(f"{flags} --interface shell --json").json
    assert list(report["tasks"]["leaky"]["scores"]) == ["always-none", "topk-slowdown"]
    assert {check["agent"] for check in report["breaches"]} == {"topk-slowdown"}
