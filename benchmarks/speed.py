"""Steps a second of the text environment, as a ratio to CartPole's on the same core in the same run.

python benchmarks/speed.py
"""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from incident_env import Observation
from incident_env.catalog.loader import open_catalog
from incident_env.evaluation.agents import find_agent

ROUNDS = 60
CARTPOLE_STEPS = 3000

Script = tuple[str, int, list[object]]  # a task, a seed and the actions


def write_scripts(agent_name: str, tasks: list[str], seeds: range) -> list[Script]:
    """An agent's actions, worked out beforehand so that only the environment is timed."""
    env = gymnasium.make("IncidentResponse-v0")
    scripts = []
    for task in tasks:
        for seed in seeds:
            agent, actions = find_agent(agent_name).make(), []
            text, info = env.reset(seed=seed, options={"task_id": task})
            while "result" not in info:
                actions.append(agent.act(Observation(text, info["data"])))
                text, _, _, _, info = env.step(actions[-1])
            scripts.append((task, seed, actions))
    return scripts


def replay(envs: dict[str, gymnasium.Env[Any, Any]], scripts: list[Script]) -> int:
    for task, seed, actions in scripts:
        env = envs[task]
        env.reset(seed=seed)
        for action in actions:
            env.step(action)
    return sum(len(actions) for _, _, actions in scripts)


def balance(env: gymnasium.Env[Any, Any]) -> int:
    env.reset(seed=0)
    for step in range(CARTPOLE_STEPS):
        _, _, terminated, truncated, _ = env.step(step % 2)
        if terminated or truncated:
            env.reset()
    return CARTPOLE_STEPS


def steps_per_s(play: Callable[[], int]) -> float:
    started = time.process_time()
    return play() / (time.process_time() - started)


def compare(label: str, agent: str, tasks: list[str], seeds: int, cartpole: Callable[[], int]) -> None:
    """Short rounds, each on other incidents and beside its own baseline, so that a busy host slows both."""
    envs = {task: gymnasium.make("IncidentResponse-v0", task_id=task) for task in tasks}
    rounds = [write_scripts(agent, tasks, range(turn * seeds, (turn + 1) * seeds)) for turn in range(ROUNDS)]
    pairs = [(steps_per_s(partial(replay, envs, scripts)), steps_per_s(cartpole)) for scripts in rounds]
    ours, baseline = map(statistics.median, zip(*pairs, strict=True))
    low, ratio, high = statistics.quantiles([speed / beside for speed, beside in pairs])
    print(
        f"  {label:8}{agent:8} {ours:6,.0f} steps/s, CartPole-v1 {baseline:7,.0f}:"
        f" {ratio:.3f} x (quartiles {low:.3f} and {high:.3f})"
    )


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    classic = list(open_catalog().suite("classic").tasks)
    cartpole = partial(balance, gymnasium.make("CartPole-v1"))
    print(f"Medians of {ROUNDS} rounds, with text rendered and resets included:")
    compare("classic", "runbook", classic, 3, cartpole)
    compare("classic", "random", classic, 3, cartpole)
    compare("easy", "runbook", ["easy"], 30, cartpole)
    compare("medium", "runbook", ["medium"], 20, cartpole)


if __name__ == "__main__":
    main()
