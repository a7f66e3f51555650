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

ROUNDS = 9
SEEDS = 25  # of each classic task
CARTPOLE_STEPS = 20_000

Script = tuple[str, int, list[object]]  # a task, a seed and the actions


def write_scripts(agent_name: str) -> list[Script]:
    """An agent's actions, worked out beforehand so that only the environment is timed."""
    env = gymnasium.make("IncidentResponse-v0")
    scripts = []
    for task in open_catalog().suite("classic").tasks:
        for seed in range(SEEDS):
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


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    tasks = open_catalog().suite("classic").tasks
    envs = {task: gymnasium.make("IncidentResponse-v0", task_id=task) for task in tasks}
    players: dict[str, Callable[[], int]] = {"CartPole-v1": partial(balance, gymnasium.make("CartPole-v1"))}
    for agent in ("runbook", "random"):
        players[f"classic, {agent}'s actions"] = partial(replay, envs, write_scripts(agent))

    rounds = [{name: steps_per_s(play) for name, play in players.items()} for _ in range(ROUNDS)]
    print(f"Median of {ROUNDS} rounds, with text rendered and resets included:")
    for name in players:
        ratios = [speeds[name] / speeds["CartPole-v1"] for speeds in rounds]
        speed = statistics.median(speeds[name] for speeds in rounds)
        spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
        print(f"  {name:28}{speed:9,.0f} steps/s  {statistics.median(ratios):.3f} x CartPole ({spread})")


if __name__ == "__main__":
    main()
