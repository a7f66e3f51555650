"""This checkout's speed over that of another installation, such as a release, in one run.

python benchmarks/side_by_side.py OTHER_PYTHON [JOB ...]

Each side is a process that uses only the public API. They take short turns on one core, so that a busy host
slows both, and only the CPU time of the environment itself is counted.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from incident_env import WORLD_VERSION, Observation

ROUNDS, DATASET_ROUNDS, EPISODES = 40, 7, 30
CLASSIC = (
    "task_cpu_spike",
    "task_memory_leak",
    "task_slow_query_postgres",
    "task_canary_poison",
    "task_expert",
)
LANES, LANE_STEPS = 2048, 24
TURN = "--take-turns"


@cache
def text_env(task_id: str) -> gymnasium.Env[Any, Any]:
    return gymnasium.make("IncidentResponse-v0", task_id=task_id)


def actions_of(agent_name: str, task_id: str, seed: int) -> list[Any]:
    (entry,) = entry_points(group="incident_env.agents", name=agent_name)
    agent, actions, env = entry.load()(), [], text_env(task_id)
    text, info = env.reset(seed=seed)
    while "result" not in info:
        actions.append(agent.act(Observation(text, info["data"])))
        text, _, _, _, info = env.step(actions[-1])
    return actions


@cache
def scripts_of(agent_name: str, tasks: tuple[str, ...]) -> list[tuple[Any, int, list[Any]]]:
    """Those of all rounds are worked out first, so that no cache still holds an incident when it is timed."""
    seeds = range((ROUNDS + 1) * EPISODES // len(tasks))
    return [(text_env(task), seed, actions_of(agent_name, task, seed)) for seed in seeds for task in tasks]


def text_form(agent_name: str, tasks: tuple[str, ...], turn: int) -> float:
    """Steps a second, with resets included."""
    scripts = scripts_of(agent_name, tasks)[turn * EPISODES : (turn + 1) * EPISODES]
    started = time.process_time()
    for env, seed, actions in scripts:
        env.reset(seed=seed)
        for action in actions:
            env.step(action)
    return sum(len(actions) for _, _, actions in scripts) / (time.process_time() - started)


@cache
def vector_env() -> Any:
    return gymnasium.make_vec(
        "IncidentResponseArray-v0", LANES, task_id="easy", num_incidents=LANES, threads=1
    )


def vector_form(turn: int) -> float:
    """Steps a second, on random actions that are not masked."""
    envs, luck, spent = vector_env(), np.random.default_rng(turn), 0.0
    _, info = envs.reset(seed=turn)
    for _ in range(LANE_STEPS):
        actions = np.argmax(info["action_mask"] * luck.random(info["action_mask"].shape), axis=1)
        started = time.process_time()
        *_, info = envs.step(actions)
        spent += time.process_time() - started
    return LANES * LANE_STEPS / spent


def dataset(turn: int) -> float:
    """Simulated hours a second."""
    from incident_env.aiops.generation import generate_dataset

    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        generate_dataset("scenario-1", Path(folder, "set"), until="8h")
        return 8 / (time.process_time() - started)


JOBS: dict[str, Callable[[int], float]] = {
    "classic": partial(text_form, "runbook", CLASSIC),
    "classic-random": partial(text_form, "random", CLASSIC),
    "easy": partial(text_form, "runbook", ("easy",)),
    "medium": partial(text_form, "runbook", ("medium",)),
    "vector": vector_form,
    "dataset": dataset,
}


def take_turns() -> None:
    print(WORLD_VERSION, flush=True)
    for line in sys.stdin:
        job, turn = line.split()
        print(JOBS[job](int(turn)), flush=True)


class Side:
    def __init__(self, python: str) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [python, __file__, TURN], stdin=pipe, stdout=pipe, text=True, bufsize=1
        )
        self.world_version = int(self._answer())

    def speed(self, job: str, turn: int) -> float:
        print(job, turn, file=self._process.stdin)
        return float(self._answer())

    def close(self) -> None:
        self._process.communicate()

    def _answer(self) -> str:
        assert self._process.stdout
        return str(self._process.stdout.readline())


def main(other_python: str, *jobs: str) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sides = Side(sys.executable), Side(other_python)
    print("The speed of world_version {} over that of {}:".format(*(side.world_version for side in sides)))
    for job in jobs or JOBS:
        turns = range(1 + (DATASET_ROUNDS if job == "dataset" else ROUNDS))
        _, *pairs = [[side.speed(job, turn) for side in sides] for turn in turns]  # The first one compiles.
        low, ratio, high = statistics.quantiles([ours / theirs for ours, theirs in pairs])
        print(f"  {job:15}{ratio:.2f} x (quartiles {low:.2f} and {high:.2f})", flush=True)
    for side in sides:
        side.close()


if __name__ == "__main__":
    if sys.argv[1:] == [TURN]:
        take_turns()
    elif sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
