import re
from pathlib import Path

import pytest

import incident_agents.oncall
from incident_agents.oncall import OperatorAgent
from incident_agents.oncall.changes import template_changes
from incident_agents.oncall.policies import network_policies
from incident_agents.oncall.scene import Scene
from incident_agents.oncall.terminal import read
from incident_env import Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

NOW, LATELY, LONG_AGO = "2026-01-01T12:00:00Z", "2026-01-01T11:55:00Z", "2025-10-01T00:00:00Z"


def play(seed, **arguments):
    episode, agent = Episode(Arguments(task_id="kubernetes", **arguments), seed), OperatorAgent()
    shown = episode.briefing
    while not episode.done:
        shown = episode.step(agent.act(Observation(shown.message, shown.data)))
        assert "error" not in shown.data
    assert len(agent.turns) == episode.steps
    assert all(turn.reasoning for turn in agent.turns)
    return shown


def scene_of(*records):
    """A front end whose calls to a cart fail, and a preview that nothing calls."""
    scene = Scene()
    deployment = {"kind": "Deployment", "ns": "shop", "at": LATELY, "born": LONG_AGO, "want": 2}
    scene.add(
        [
            {"kind": "Clock", "now": NOW},
            deployment | {"name": "front", "ready": 2, "labels": {"app": "front"}},
            deployment | {"name": "cart", "ready": 2, "labels": {"app": "cart"}, "ports": [["http", 80]]},
            deployment | {"name": "preview"},
            {"kind": "Call", "name": "front", "peer": "cart", "rate": 10, "failing": 10},
            *records,
        ]
    )
    return scene


def change(name, at, *path):
    return {"kind": "Change", "name": name, "at": at, "path": ["spec", *path], "old": "a", "new": "b"}


def test_it_finds_repairs_and_declares_a_fault():
    assert play(1, faults=("wrong_target_port",)).result.success


def test_it_declares_on_its_last_step_whatever_it_was_doing():
    assert "declared" in play(1, faults=("wrong_target_port",), max_steps=3).data


def test_a_broken_workload_that_serves_no_users_is_no_suspect():
    assert list(scene_of().suspects) == ["cart", "front"]


def test_a_change_that_fits_the_symptom_comes_before_a_newer_one():
    scene = scene_of(
        change("cart", LATELY, "containers", "cart", "command"),
        change("cart", NOW, "containers", "cart", "image"),
        change("preview", NOW, "containers", "main", "command"),
    )
    best = max(template_changes(scene), key=lambda each: each.weight)
    assert (best.target, best.field) == ("shop/deployment/cart", "spec.template.spec.containers.cart.command")


@pytest.mark.parametrize(
    ("caller", "port", "is_blamed"), [("front", 80, False), ("other", 80, True), ("front", 81, True)]
)
def test_a_network_policy_is_blamed_only_if_it_blocks_the_failing_call(caller, port, is_blamed):
    rule = {"from": [{"podSelector": {"matchLabels": {"app": caller}}}], "ports": [{"port": port}]}
    spec = {"podSelector": {"matchLabels": {"app": "cart"}}, "policyTypes": ["Ingress"], "ingress": [rule]}
    scene = scene_of({"kind": "NetworkPolicy", "ns": "shop", "name": "guard", "at": LATELY, "spec": spec})
    assert bool(list(network_policies(scene))) == is_blamed


def test_a_clipped_listing_is_read_on_from_its_last_whole_line():
    steps = read("list", "")
    next(steps)
    rest = steps.send('{"n": 1}\n' * 2000 + '{"n"')
    assert rest.action["command"] == "{ list; } | tail -n +2001"
    with pytest.raises(StopIteration) as end:
        steps.send('{"n": 2}')
    assert len(end.value.value) == 2001


def test_it_imports_only_the_public_api_and_names_no_fault():
    source = "".join(
        path.read_text("utf-8") for path in Path(incident_agents.oncall.__file__).parent.glob("*.py")
    )
    task = (Path(__file__).parents[2] / "tasks/raw-tasks/kubernetes.yaml").read_text("utf-8")
    faults = re.findall(r"(?m)^ +- (\w+_\w+)$", task)
    assert faults
    assert not [name for name in faults if name in source]
    assert "incident_env." not in source


@pytest.mark.integration
def test_it_solves_most_training_incidents():
    scores = [play(seed).result.score for seed in range(20)]
    assert sum(scores) / len(scores) >= 0.8
