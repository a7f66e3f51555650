"""What a trajectory file holds of one run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from incident_env.episode import trajectories
from incident_env.episode.records import Record, run_id
from incident_env.evaluation.outcomes import Outcome
from incident_env.evaluation.prices import Prices
from incident_env.evaluation.runs import Job, Run
from incident_env.evaluation.spending import Spending


class Ledger:
    """One small `Outcome` for each job that is done, however often the file has it. Records are not kept."""

    def __init__(self, path: Path, run: Run, jobs: list[Job], prices: Prices) -> None:
        self.path = path
        self.trials = 1 + max(job.trial for job in jobs)
        self.spending = Spending(path, run, prices)
        self._run = run
        self._prices = prices
        self._outcomes: dict[Job, Outcome | None] = dict.fromkeys(jobs)
        for record in trajectories.read_records(path) if path.exists() else ():
            if record.run_id == run.id:
                self._enter(self._priced(record))

    def add(self, record: Record) -> None:
        record = self._priced(record)
        trajectories.append_record(self.path, record)
        self._enter(record)

    def missing(self) -> list[Job]:
        return [job for job, outcome in self._outcomes.items() if outcome is None]

    def outcomes(self) -> list[Outcome]:
        return [outcome for outcome in self._outcomes.values() if outcome is not None]

    def _priced(self, record: Record) -> Record:
        return self._prices.applied(record, self._run.judge_model)

    def _enter(self, record: Record) -> None:
        self.spending.add(record)
        job = Job(record.task_id, record.seed, record.trial)
        if job not in self._outcomes:
            return
        # An episode that a fallback played stands in only while the command names that fallback,
        # and only until the first model has played it alone.
        if record.used_fallback and record.agent != self._run.agent.fallback_label:
            return
        earlier = self._outcomes[job]
        if earlier is None or (earlier.used_fallback and not record.used_fallback):
            self._outcomes[job] = Outcome.of(record)


@contextmanager
def open_ledger(
    path: Path, run: Run, jobs: list[Job], prices: Prices, on_wait: Callable[[], None]
) -> Iterator[Ledger]:
    """The ledger, once no other copy of the command is at work on it.

    Commands that begin with the same job take turns, so that the later one pays for nothing twice. Those for
    other tasks or other seeds go on side by side.
    """
    lock = FileLock(path.resolve().parent / ".locks" / run_id(run=run.id, first=jobs[0]))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        held = lock.acquire()
    with held:
        trajectories.prepare(path)
        yield Ledger(path, run, jobs, prices)
