"""Steps a second of the vector environment, as a ratio to scalar CartPole's in the same run.

pip install minigrid
python benchmarks/batch.py
"""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from incident_env import Observation
from incident_env.evaluation.agents import find_agent

ARRAY = "incident_env:IncidentResponseArray-v0"
LANES = INCIDENTS = 4096
ROUNDS, STEPS = 15, 24
CARTPOLE, MINIGRID = "CartPole-v1", "minigrid:MiniGrid-Empty-8x8-v0"
SCALAR_STEPS = {CARTPOLE: 10_000, MINIGRID: 1000}

Policy = Callable[[dict[str, Any], NDArray[np.int64]], NDArray[np.int64]]


def number_of(
    action: dict[str, str], labels: dict[tuple[str, str | int, str], int], services: list[str]
) -> int:
    """The discrete form of a JSON action with at most one cause."""
    name, target = action["action_type"], action["target"].partition(",")[0]
    name = "rescale" if "replicas" in action else name
    fault_type = action.get("fault_type", "").partition(",")[0]
    return labels.get((name, services.index(target) if target in services else target, fault_type), -1)


def runbook_policy(labels: list[tuple[str, str | int, str]]) -> Policy:
    """Its actions are worked out beforehand on the text form, so that only the environment is timed."""
    text, numbers = (
        gymnasium.make("IncidentResponse-v0", task_id="easy"),
        {label: n for n, label in enumerate(labels)},
    )
    scripts = np.zeros((INCIDENTS, 11), np.int64)
    for seed in range(INCIDENTS):
        agent, (message, info), turn = find_agent("runbook").make(), text.reset(seed=seed), 0
        services = info["data"]["services"]
        while "result" not in info:
            action: Any = agent.act(Observation(message, info["data"]))
            scripts[seed, turn], turn = number_of(action, numbers, services), turn + 1
            message, _, _, _, info = text.step(action)
    return lambda info, turns: scripts[info["seed"], turns]


def random_policy(info: dict[str, Any], turns: NDArray[np.int64]) -> NDArray[np.int64]:
    """Any action that is not masked."""
    return np.asarray(
        np.argmax(info["action_mask"] * np.random.default_rng().random(info["action_mask"].shape), axis=1)
    )


def lanes_per_s(
    envs: gymnasium.vector.VectorEnv[Any, Any, Any], policy: Policy, clock: Callable[[], float]
) -> float:
    """A lane's reset takes one of Gymnasium's steps. Its time counts, and it does not count as a step."""
    _, info = envs.reset()
    turns, over, taken, spent = np.zeros(LANES, np.int64), np.zeros(LANES, np.bool_), 0, 0.0
    for _ in range(STEPS):
        actions, started = policy(info, turns), clock()
        _, _, terminated, truncated, info = envs.step(actions)
        spent, taken = spent + clock() - started, taken + int((~over).sum())
        turns, over = np.where(over, 0, turns + 1), terminated | truncated
    return taken / spent


def scalar_per_s(name: str, clock: Callable[[], float]) -> float:
    env = gymnasium.make(name)
    env.reset(seed=0)
    started = clock()
    for step in range(SCALAR_STEPS[name]):
        if any(env.step(step % 2)[2:4]):
            env.reset()
    return SCALAR_STEPS[name] / (clock() - started)


def vector_cartpole_per_s(clock: Callable[[], float]) -> float:
    envs = gymnasium.make_vec(CARTPOLE, LANES)
    envs.reset(seed=0)
    started = clock()
    for step in range(STEPS):
        envs.step(np.full(LANES, step % 2))
    return STEPS * LANES / (clock() - started)


def compare(label: str, ours: Callable[[], float], baseline: Callable[[], float]) -> None:
    pairs = [(ours(), baseline()) for _ in range(ROUNDS)]
    low, ratio, high = statistics.quantiles([speed / beside for speed, beside in pairs])
    speed = statistics.median(speed for speed, _ in pairs)
    print(f"  {label:42}{speed:11,.0f} steps/s {ratio:6.2f} x (quartiles {low:.2f} and {high:.2f})")


def main() -> None:
    make = partial(gymnasium.make_vec, ARRAY, LANES, task_id="easy", num_incidents=INCIDENTS)
    gymnasium.make_vec(ARRAY, 1, task_id="easy", num_incidents=1)
    started = time.process_time()
    one: Any = make(threads=1)
    pool_s, batch = time.process_time() - started, one._batch
    pool_mb = sum(each.nbytes for each in (*batch.pool.states, *batch.pool[1:-1])) / 1e6
    lane_kb = sum(each.nbytes for each in batch.states) / LANES / 1e3
    print(f"A pool of {INCIDENTS} takes {pool_s:.1f} s and {pool_mb:.0f} MB. A lane holds {lane_kb:.1f} kB.")
    runbook, shared, cpu = runbook_policy(one.action_labels), make(threads=1, copy=False), time.process_time
    cartpole = partial(scalar_per_s, CARTPOLE, cpu)
    print(f"One core, against scalar {CARTPOLE}:")
    for label, envs in (("", one), (", copy=False", shared)):
        for name, policy in (("runbook", runbook), ("random", random_policy)):
            compare(f"{name}'s actions{label}", partial(lanes_per_s, envs, policy, cpu), cartpole)
    compare(MINIGRID, partial(scalar_per_s, MINIGRID, cpu), cartpole)
    compare(f"vector {CARTPOLE}", partial(vector_cartpole_per_s, cpu), cartpole)
    if (os.cpu_count() or 1) > 1:
        print("Two cores, against one:")
        two, wall = make(threads=2, copy=False), time.perf_counter
        compare(
            "runbook's actions, copy=False",
            *(partial(lanes_per_s, each, runbook, wall) for each in (two, shared)),
        )


if __name__ == "__main__":
    main()
