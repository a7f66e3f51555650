"""How the cost of an episode grows with the system.

python benchmarks/size.py
"""

import statistics
import tempfile
import time
from pathlib import Path

import yaml

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.incidents.systems.generator import generate_topology

SIZES = (50, 500)
EPISODES = 60
LOOKS = ("check_metrics", "read_traces", "read_logs", "check_health", "list_changes")


def episode_ms(folder: Path, size: int, seed: int) -> float:
    """A reset, five looks, a remedy and a declaration."""
    started = time.process_time()
    arguments = Arguments(task_id="medium", topology=f"system-{size}", catalog=folder)
    episode = Episode(arguments, seed)
    target = episode.briefing.data["alerts"][0]["service"]
    for action_type in (*LOOKS, "restart_service", "declare_rca"):
        episode.step({"action_type": action_type, "target": target})
    return 1000 * (time.process_time() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "topologies").mkdir()
        for size in SIZES:
            services = generate_topology(0, size).model_dump(mode="json", include={"services"})
            (folder / f"topologies/system-{size}.yaml").write_text(yaml.safe_dump(services, sort_keys=False))
        rounds = [[episode_ms(folder, size, seed) for size in SIZES] for seed in range(EPISODES)]
    small_ms, large_ms = map(statistics.median, zip(*rounds, strict=True))
    print(f"Median of {EPISODES} episodes of medium:")
    print(f"  {SIZES[0]} services  {small_ms:.1f} ms")
    print(f"  {SIZES[1]} services  {large_ms:.1f} ms  {large_ms / small_ms:.1f} x")


if __name__ == "__main__":
    main()
