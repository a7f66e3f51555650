"""How long a new process takes to its first observation, as a ratio to importing NumPy.

python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import time

ROUNDS = 9
BASELINE = "import numpy"
FIRST_OBSERVATION = "import gymnasium; gymnasium.make('incident_env:IncidentResponse-v0').reset(seed=0)"


def run_s(code: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - started


def main() -> None:
    run_s(FIRST_OBSERVATION)  # compiles, if this machine has not yet
    rounds = [(run_s(BASELINE), run_s(FIRST_OBSERVATION)) for _ in range(ROUNDS)]
    baseline_s, ours_s = map(statistics.median, zip(*rounds, strict=True))
    print(f"Median of {ROUNDS} processes:")
    print(f"  import numpy       {baseline_s:.2f} s")
    print(f"  first observation  {ours_s:.2f} s  {ours_s / baseline_s:.1f} x")


if __name__ == "__main__":
    main()
