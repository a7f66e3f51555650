"""Peak memory of collecting, resuming and exporting a large run, as a ratio to a tenth of it. Linux only.

python benchmarks/collection.py [EPISODES]

The default of 100,000 episodes needs 3 GB in the temporary folder.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

WORKERS = 2
SAMPLE_S = 0.05


class Cost(NamedTuple):
    own_mb: float  # of the largest process, which is the command's own unless a worker outgrows it
    workers_mb: float  # the sum of the peaks of its children
    cpu_s: float  # theirs included


def peak_mb(pid: int) -> float:
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0.0


def measure(line: str, folder: Path, episodes: int) -> Cost:
    """Run a command line, which must report that many episodes."""
    command = [sys.executable, "-m", "incident_env", *line.split(), "--json"]
    children: dict[int, float] = {}
    with tempfile.TemporaryFile() as out:
        pid = subprocess.Popen(command, cwd=folder, stdout=out).pid
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            with suppress(OSError):  # a process may end between two reads
                for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
                    children[child] = peak_mb(child) or children.get(child, 0.0)
            time.sleep(SAMPLE_S)
        out.seek(0)
        _, status, usage = ended
        if status or json.load(out)["episodes"] != episodes:
            sys.exit(f"`{line}` did not get through {episodes:,} episodes")
    return Cost(usage.ru_maxrss / 1024, sum(children.values()), usage.ru_utime + usage.ru_stime)


def costs(episodes: int) -> dict[str, Cost]:
    collect = f"eval --task easy --episodes {episodes} --workers {WORKERS}"
    export = "export sft_data/trajectories.jsonl --format chat --min-score 0 --out sft.jsonl"
    with tempfile.TemporaryDirectory() as name:
        lines = {"collect": collect, "resume": collect, "export": export}
        found = {stage: measure(line, Path(name), episodes) for stage, line in lines.items()}
        sizes = [f"{path.name} {path.stat().st_size / 2**20:,.0f} MB" for path in Path(name).rglob("*.jsonl")]
    print(f"{episodes:,} episodes: {', '.join(sizes)}", flush=True)
    return found


def main() -> None:
    episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    costs(WORKERS)  # so that the compiler's memory is in neither
    few, many = costs(episodes // 10), costs(episodes)
    print(f"Peak memory at {episodes // 10:,} and at {episodes:,} episodes, and CPU time at the latter:")
    rows = [(stage, few[stage].own_mb, cost.own_mb, f"{cost.cpu_s:5.0f} s") for stage, cost in many.items()]
    rows.insert(1, ("its workers", few["collect"].workers_mb, many["collect"].workers_mb, ""))
    for stage, before_mb, after_mb, cpu in rows:
        print(f"  {stage:12}{before_mb:6.0f} MB {after_mb:6.0f} MB  {after_mb / before_mb:5.2f} x {cpu}")


if __name__ == "__main__":
    main()
