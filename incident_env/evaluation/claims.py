"""Which incidents each running command is playing, so that two commands never pay for the same episode.

A claim is a file of seed ranges. It counts only while its lock is held, so a killed command blocks no other.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from incident_env.episode import records
from incident_env.evaluation.plan import Plan, Seeds


@contextmanager
def claimed(folder: Path, run_id: str, plan: Plan, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the plan's incidents, after waiting for every command of the run that holds any of them."""
    wanted = plan.incidents.ranges()
    claim = folder / f"{run_id}-{records.run_id(seeds=wanted)}.json"
    own = _lock_of(claim)
    while True:
        with FileLock(folder / run_id):  # so that looking and claiming are one step
            rival = _rival(folder, run_id, wanted)
            if rival is None:
                claim.write_text(json.dumps(wanted), encoding="ascii")
                own.acquire()
                break
        on_wait()
        with _lock_of(rival):
            pass
    try:
        yield
    finally:
        own.release()


def _rival(folder: Path, run_id: str, wanted: list[Seeds]) -> Path | None:
    for claim in list(folder.glob(f"{run_id}-*.json")):
        try:
            with _lock_of(claim).acquire(blocking=False):
                claim.unlink()  # its command has ended
        except Timeout:
            held = [Seeds(*each) for each in json.loads(claim.read_bytes())]
            if any(ours.overlaps(theirs) for ours in wanted for theirs in held):
                return claim
    return None


def _lock_of(claim: Path) -> FileLock:
    return FileLock(claim.with_suffix(".lock"))
