"""Every output is a pure function. When behaviour changes, raise WORLD_VERSION and put its digests here."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from incident_env import WORLD_VERSION
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import Plan
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.world.packaging import packaging_of

DIGESTS = {
    1: {
        "looks": "21c020acbadacd94",
        "shell": "f8ee362b7ef1ab5d",
        "promql": "229e4cb122e3c643",
        "arrays": "7733c3108dceb7ff",
        "datasets": "fa3b7e5d95388a8b",
    },
    2: {
        "looks": "615a92d2f39e33f2",
        "shell": "e8a5bdc194b1fb9b",
        "promql": "c45594202ee756a0",
        "arrays": "bc6e5fc3147ac05d",
        "datasets": "3621f3ee2c67c675",
    },
}
SHELL_TASKS = ("task_canary_poison", "task_memory_leak", "medium", "kafka")
COMMANDS = (
    "kubectl get all,nodes,events,configmaps,endpoints -o wide",
    "kubectl get deployment {0} -o yaml; kubectl describe pods",
    "kubectl top pods; kubectl top nodes",
    "kubectl logs deployment/{0} --timestamps --since=10m",
    "kubectl rollout history deployment/{0}; kubectl rollout undo deployment/{0}",
    "kubectl scale deployment/{1} --replicas=5 && sleep 60 && kubectl get pods",
    "kubectl rollout restart deployment/{1}; kubectl get events",
)
QUERIES = (
    'sum by (__name__) ({__name__=~".+"})',
    "sum(rate(container_cpu_usage_seconds_total[5m] offset 1d))",
    "topk(3, container_memory_working_set_bytes)[2h:10m]",
    "max(slo_error_ratio)[10m:1m]",
)


def played(episode, actions):
    return [(step.message, step.data, step.reward) for step in map(episode.step, actions)]


def looks():
    """Every look at every service, before and after each remedy, in every task."""
    for seed, task in enumerate(each for each in open_catalog().tasks() if not each.raw):
        episode = Episode(Arguments(task_id=task.id, max_steps=500), seed)
        briefing = episode.briefing.data
        actions = [
            {"action_type": action_type, "target": name}
            for action_type in briefing["action_types"][:-1] * 2
            for name in briefing["services"][:6]
        ]
        actions.append({"action_type": "declare_rca", "target": briefing["services"][1]})
        shown = [(episode.briefing.message, briefing, 0.0), *played(episode, actions)]
        yield json.dumps([shown, episode.result.model_dump()]).encode()


def in_the_shell(commands_for):
    for seed, task_id in enumerate(SHELL_TASKS):
        episode = Episode(Arguments(task_id=task_id, interface="shell", max_steps=50), seed)
        services = episode.briefing.data["services"][2:]
        commands = commands_for(services, packaging_of(episode.scene.system).namespace)
        shown = played(episode, ({"action_type": "shell", "command": command} for command in commands))
        assert sum(not data["stdout"] for _, data, _ in shown) <= 1, "the commands should work"
        yield json.dumps(shown).encode()


def shell():
    return in_the_shell(
        lambda services, namespace: [
            command.format(*services).replace("kubectl", f"kubectl -n {namespace}") for command in COMMANDS
        ]
    )


def promql():
    curl = "curl -sf $PROMETHEUS_URL/api/v1/"
    commands = [f"{curl}query --data-urlencode 'query={query}'" for query in QUERIES] + [f"{curl}rules"]
    return in_the_shell(lambda *_: commands)


def arrays():
    for task_id in ("task_expert", "hard", "kafka", "cicd"):
        envs = gymnasium.make_vec("IncidentResponseArray-v0", 8, task_id=task_id, num_incidents=8)
        _, info = envs.reset(seed=0)
        for step in range(60):
            allowed = [np.flatnonzero(mask) for mask in info["action_mask"]]
            actions = [each[(7919 * step + 31 * lane) % len(each)] for lane, each in enumerate(allowed)]
            observation, rewards, _, _, info = envs.step(np.array(actions))
            yield from (part.tobytes() for part in (*observation.values(), rewards))


def datasets():
    faults = [
        {"target": "carts-1", "start": "2m", "duration": "2m", "behaviors": "cpu_stress"},
        {"target": "orders", "start": "5m", "duration": "2m", "behaviors": "crash_loop"},
    ]
    plan = Plan.parse(topology="sock-shop", duration="8m", replicas={"carts": 2}, faults=faults)
    for layout in ("csv", "rcaeval"):
        with tempfile.TemporaryDirectory() as folder:
            generate_dataset(plan, Path(folder, "set"), layout=layout)
            yield from (path.read_bytes() for path in sorted(Path(folder).rglob("*.csv")))


def digest(output):
    hashed = hashlib.sha256()
    for part in output():
        hashed.update(part)
    return hashed.hexdigest()[:16]


@pytest.mark.parametrize(
    "output", [looks, shell, promql, datasets, pytest.param(arrays, marks=pytest.mark.integration)]
)
def test_behaviour_is_that_of_this_world_version(output):
    assert digest(output) == DIGESTS[WORLD_VERSION][output.__name__]


@pytest.mark.integration
def test_another_process_gives_the_same_bytes():
    elsewhere = os.environ | {"PYTHONHASHSEED": "4321", "TZ": "Pacific/Auckland"}
    there = subprocess.check_output([sys.executable, __file__, "looks", "shell"], env=elsewhere, text=True)
    assert json.loads(there) == {"looks": digest(looks), "shell": digest(shell)}


if __name__ == "__main__":
    print(json.dumps({name: digest(globals()[name]) for name in sys.argv[1:] or DIGESTS[WORLD_VERSION]}))
