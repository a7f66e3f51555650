"""What one server session holds, and how that grows with ticks and with services.

python benchmarks/memory.py
"""

import gc
import tempfile
import tracemalloc
from itertools import cycle, islice, product
from pathlib import Path

import yaml

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

SESSIONS = 20
LOOKS = ("check_metrics", "read_logs", "check_health")


def play(arguments: Arguments, seed: int, steps: int) -> Episode:
    episode = Episode(arguments, seed, witnessed=True)
    for service, look in islice(cycle(product(episode.briefing.data["services"], LOOKS)), steps):
        episode.step({"action_type": look, "target": service})
    return episode


def held_kb(arguments: Arguments, steps: int) -> float:
    """The world, its history and its steps. What all sessions share is loaded before the count."""
    for seed in range(SESSIONS):
        play(arguments, seed, steps)
    gc.collect()
    tracemalloc.start()
    sessions = [play(arguments, seed, steps) for seed in range(SESSIONS)]
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(sessions) / 1000


def write_tree(folder: Path, size: int) -> Arguments:
    """A task on a binary tree of services."""
    services = {}
    for index in range(size):
        calls = [f"s{child}" for child in (2 * index + 1, 2 * index + 2) if child < size]
        operation = {"rate": 0 if index else 50, "cpu_ms": 0.1, "calls": calls}
        services[f"s{index}"] = {"runtime": "go", "operations": {"get": operation}}
    cause = {"service": "s1", "fault_type": "bad_deployment", "seat": "revision"}
    task = {"family": "classic", "difficulty": "easy", "max_steps": 20, "topology": "tree", "causes": [cause]}
    for name, content in {"topologies": {"services": services}, "tasks": task}.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "tree.yaml").write_text(yaml.safe_dump(content))
    return Arguments(task_id="tree", catalog=folder)


def main() -> None:
    print("Six services, by the number of looks (two ticks each):")
    for steps in (0, 10, 20, 50, 100, 200):
        longest = Arguments(task_id="task_expert_long_horizon", max_steps=max(steps, 50))
        print(f"  {steps:4} steps     {held_kb(longest, steps):8,.0f} kB")
    print("Ten looks, by the number of services:")
    with tempfile.TemporaryDirectory() as folder:
        for size in (50, 100, 200, 400):
            print(f"  {size:4} services  {held_kb(write_tree(Path(folder, str(size)), size), 10):8,.0f} kB")


if __name__ == "__main__":
    main()
