"""What a trajectory file holds of one run."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from incident_env.episode import trajectories
from incident_env.episode.trajectories import append_lines, despite_the_disk
from incident_env.evaluation.claims import claimed
from incident_env.evaluation.costs.prices import Prices
from incident_env.evaluation.costs.spending import Spending
from incident_env.evaluation.entries import Entry, Filing
from incident_env.evaluation.plan import Plan
from incident_env.evaluation.runs import Job, Run
from incident_env.evaluation.statistics.outcomes import Outcome

# How far a job is. A record counts only if it takes its job further.
_MISSING, _BY_FALLBACK, _DONE = range(3)


class RunStore:
    """One `Outcome` for each job that is done, however often the file has it.

    Memory holds a byte for each job. The outcomes are in a temporary database, which `close` deletes.
    """

    def __init__(
        self, path: Path, run: Run, plan: Plan, prices: Prices, complain: Callable[[str], None] | None = None
    ) -> None:
        """With `complain`, episodes that the disk will not take still count, and it is told the cause."""
        self.path = path
        self.unrecorded = 0
        self._complain = complain
        self.plan = plan
        self.spending = Spending(path, run, prices)
        self._run = run
        self.prices = prices
        self._states = bytearray(len(plan))
        self._outcomes = sqlite3.connect("")
        self._query("CREATE TABLE outcomes (incident, trial, outcome, PRIMARY KEY (incident, trial))")
        for record in trajectories.read_records(path) if path.exists() else ():
            if record.run_id == run.id:
                self._enter(Entry.of(prices.applied(record, run.judge_model), run))

    def add(self, filings: Sequence[Filing]) -> None:
        """Notes go first: a kill between the two writes then loses none, and its episode is played again."""
        if learning := self._run.learning:
            learning.keep([note for filing in filings for note in filing.entry.outcome.notes], self._run.id)
        self.unrecorded += len(filings)
        with despite_the_disk(self._complain):
            append_lines(self.path, [filing.line for filing in filings])
            self.unrecorded -= len(filings)
        for filing in filings:
            self._enter(filing.entry)

    def count_missing(self) -> int:
        return self._states.count(_MISSING)

    def missing(self) -> Iterator[Job]:
        return (self.plan.job(position) for position, state in enumerate(self._states) if state == _MISSING)

    def incidents(self) -> Iterator[list[Outcome]]:
        """The outcomes of each incident's trials, in the plan's order."""
        rows = self._query("SELECT incident, outcome FROM outcomes ORDER BY incident, trial")
        for _, trials in groupby(rows, itemgetter(0)):
            yield [pickle.loads(outcome) for _, outcome in trials]

    def close(self) -> None:
        self._outcomes.close()

    def _enter(self, entry: Entry) -> None:
        self.spending.add(entry.turns)
        position, used_fallback = self.plan.position(entry.job), entry.outcome.used_fallback
        if position is None:
            return
        # An episode that a fallback played stands in only while the command names that fallback,
        # and only until the first model has played it alone.
        if used_fallback and entry.agent != self._run.agent.fallback_label:
            return
        state = _BY_FALLBACK if used_fallback else _DONE
        if state > self._states[position]:
            trial, incident = divmod(position, self.plan.incidents.size)
            outcome = pickle.dumps(entry.outcome)
            self._query("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)", incident, trial, outcome)
            self._states[position] = state

    def _query(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._outcomes.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise OSError(f"the temporary folder cannot hold the run's outcomes: {error}") from None


@contextmanager
def open_store(
    path: Path,
    run: Run,
    plan: Plan,
    prices: Prices,
    on_wait: Callable[[], None],
    complain: Callable[[str], None] | None,
) -> Iterator[RunStore]:
    """The store, once no other command is at work on any of the plan's incidents."""
    with ExitStack() as held:
        with despite_the_disk(complain):
            held.enter_context(claimed(path.resolve().parent / ".locks", run.id, plan, on_wait))
            trajectories.prepare(path)
        yield held.enter_context(closing(RunStore(path, run, plan, prices, complain)))
