"""What a snapshot of the environment costs after five looks, in processor time.

python benchmarks/snapshots.py
"""

import copy
import pickle
import time
import timeit
from collections.abc import Callable
from functools import partial

import gymnasium

TASKS = ("task_cpu_spike", "easy", "medium")
SEEDS = range(20)
LOOKS = 5


def mean_ms(work: list[Callable[[], object]]) -> float:
    best_s = [min(timeit.repeat(each, timer=time.process_time, number=1, repeat=5)) for each in work]
    return 1000 * sum(best_s) / len(best_s)


def under_way(task_id: str, seed: int) -> gymnasium.Env[str, object]:
    env = gymnasium.make("incident_env:IncidentResponse-v0", task_id=task_id)
    _, info = env.reset(seed=seed)
    for service in info["data"]["services"][:LOOKS]:
        env.step({"action_type": "read_logs", "target": service})
    return env


def main() -> None:
    for task_id in TASKS:
        envs = [under_way(task_id, seed) for seed in SEEDS]
        pickles = [pickle.dumps(env) for env in envs]
        copy_ms = mean_ms([partial(copy.deepcopy, env) for env in envs])
        load_ms = mean_ms([partial(pickle.loads, stored) for stored in pickles])
        size = max(map(len, pickles))
        print(
            f"{task_id:<15} deepcopy {copy_ms:.2f} ms   pickle.loads {load_ms:.2f} ms   up to {size:,} bytes"
        )


if __name__ == "__main__":
    main()
