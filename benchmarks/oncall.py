"""The figures of `oncall` that need no language model.

python benchmarks/oncall.py proofs [SEEDS [SALT]]   plays each reference as an agent would, and scores it
python benchmarks/oncall.py resets                  a reset of 100 services, over one of `kubernetes` at 20

It exits with 1 if a figure misses its limit.
"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from copy import deepcopy
from pathlib import Path

import yaml

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import HardResult, ObjectCause

LEAST_SCORE, RESET_LIMIT = 0.9, 10.0
RESETS = 15


def proofs(seeds: str = "5000", salt: str = "") -> bool:
    arguments = Arguments(task_id="oncall", split="test", salt=salt)
    kinds, steps, failed = Counter[str](), [], 0
    for seed in range(int(seeds)):
        episode = Episode(arguments, seed)
        answer = deepcopy(episode).step({"action_type": "declare_rca", "target": "none"}).result
        assert isinstance(answer, HardResult)
        unseen = 0
        for step in answer.reference:
            printed = episode.step({"action_type": "shell", "command": step.command}).data["stdout"]
            unseen += any(part not in printed for part in step.evidence.split(" [...] "))
        causes = [each for each in answer.causes if isinstance(each, ObjectCause)]
        claims = {
            "target": [each.object for each in causes] or "none",
            "field": [each.field for each in causes],
        }
        result = episode.step({"action_type": "declare_rca", **claims}).result
        assert result
        kinds.update([*answer.hardness, f"{len(causes)} causes"])
        steps.append(episode.steps)
        if unseen or result.score < LEAST_SCORE or episode.steps > episode.max_steps // 2:
            failed += 1
            figures = result.model_dump(include={"score", "care", "recovered"})
            print(f"seed {seed}: {unseen} steps lack their evidence; {figures}")
    print(f"{failed} of {seeds} references fall short. They take {min(steps)} to {max(steps)} steps.")
    for kind, count in sorted(kinds.items()):
        print(f"{kind:14}{count / int(seeds):6.0%}")
    return not failed


def resets() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "tasks").mkdir()
        for task_id, size in (("kubernetes", 20), ("oncall", 100)):
            task = yaml.safe_load(open_catalog().files()["task"][task_id].read_text())
            task["raw"] |= {"generated_share": 1, "generated_sizes": [size, size]}
            (Path(folder) / f"tasks/sized-{task_id}.yaml").write_text(yaml.safe_dump(task))
        small, large = (_reset_s(f"sized-{each}", Path(folder)) for each in ("kubernetes", "oncall"))
    print(f"At the median, {large:.2f} s over {small:.3f} s is {large / small:.0f} times.")
    return large / small <= RESET_LIMIT


def _reset_s(task_id: str, catalog: Path) -> float:
    times_s = []
    for seed in range(RESETS):
        started = time.process_time()
        Episode(Arguments(task_id=task_id, catalog=catalog), seed)
        times_s.append(time.process_time() - started)
    return statistics.median(times_s)


if __name__ == "__main__":
    sys.exit(not (resets() if sys.argv[1:] == ["resets"] else proofs(*sys.argv[2:])))
