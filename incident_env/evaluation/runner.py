"""Playing a run's missing jobs side by side, and deciding what a failure means for the rest."""

import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Literal

from incident_env.episode.records import Record, Turn
from incident_env.errors import ProviderOutage
from incident_env.evaluation.budget import Budget
from incident_env.evaluation.ledger import Ledger
from incident_env.evaluation.player import AgentFailure, play
from incident_env.evaluation.runs import Job, Run
from incident_env.llm.settings import ModelSettings

PLAYS_PER_JOB = 3

# One bad moment fails everything in flight, so it takes this many failures more to call a party dead.
_SPARE_FAILURES = 2

_Party = Literal["provider", "agent", "judge"]


@dataclass
class Troubles:
    """What went wrong while this process ran. None of it is scored."""

    provider_errors: int = 0
    agent_errors: int = 0
    judge_errors: int = 0
    last_cause: str | None = None
    stopped: Literal["interrupted", "max_cost", "failures"] | None = None  # why episodes are left


def run_missing(
    run: Run,
    ledger: Ledger,
    concurrency: int = 1,
    budget: Budget | None = None,
    on_progress: Callable[[Troubles, int], None] | None = None,
) -> Troubles:
    """Play what the ledger lacks. `on_progress` is told the troubles so far and how many episodes are new.

    Returns early on Ctrl-C, at the end of the budget, or when a provider or the agent keeps failing. An
    `InputError` is raised at once.
    """
    runner = _Runner(run, ledger, concurrency, budget)
    try:
        while runner.advance():
            if on_progress:
                on_progress(runner.troubles, runner.recorded)
    except KeyboardInterrupt:
        runner.troubles.stopped = "interrupted"
    finally:
        runner.keep_what_is_played()
    # Unless something else is to blame, what is left is what failed.
    runner.troubles.stopped = (runner.troubles.stopped or "failures") if ledger.missing() else None
    return runner.troubles


class _Runner:
    def __init__(self, run: Run, ledger: Ledger, concurrency: int, budget: Budget | None) -> None:
        self.troubles = Troubles()
        self.recorded = 0
        self._run = run
        self._ledger = ledger
        self._concurrency = concurrency
        self._budget = budget
        self._waiting = deque(ledger.missing())
        self._playing: dict[Future[Record], Job] = {}
        self._judging: dict[Future[Record], Record] = {}
        self._turns: dict[Job, list[Turn]] = {}  # of the episodes under way
        self._outages: Counter[Job] = Counter()
        self._failures_in_a_row: Counter[_Party] = Counter()

    def advance(self) -> bool:
        """Fill the free places and settle whatever ends first. False when there is no going on."""
        if max(self._failures_in_a_row.values(), default=0) >= self._concurrency + _SPARE_FAILURES:
            return False
        while self._waiting and self._has_room():
            job = self._waiting.popleft()
            self._playing[_in_background(play, self._run, job, partial(self._turns.__setitem__, job))] = job
        if self._waiting and self._budget and not (self._playing or self._judging):
            self.troubles.stopped, self.troubles.last_cause = "max_cost", self._budget.objection(under_way=0)
        ended, _ = wait([*self._playing, *self._judging], return_when=FIRST_COMPLETED)
        for future in ended:
            (self._settle_play if future in self._playing else self._settle_judging)(future)
        return bool(ended)

    def keep_what_is_played(self) -> None:
        """On the way out, record the episodes that have ended, with the rules' feedback if no other is in."""
        for future, played in self._judging.items():
            self._record(future.result() if _succeeded(future) else played)
        for future, job in self._playing.items():
            if _succeeded(future):
                self._record(future.result())
            else:
                self._ledger.spending.write_off(self._turns.get(job, []))

    def _has_room(self) -> bool:
        under_way = len(self._playing) + len(self._judging)
        return under_way < self._concurrency and not (self._budget and self._budget.objection(under_way))

    def _settle_play(self, future: Future[Record]) -> None:
        job = self._playing.pop(future)
        turns = self._turns.pop(job, [])
        if not _succeeded(future):
            self._ledger.spending.write_off(turns)
        try:
            record = future.result()
        except ProviderOutage as outage:
            self.troubles.provider_errors += 1
            self._blame("provider", f"the provider failed: {outage}")
            self._outages[job] += 1
            if self._outages[job] < PLAYS_PER_JOB:
                self._waiting.append(job)  # last, so that one cursed episode does not look like an outage
        except AgentFailure as failure:
            self.troubles.agent_errors += 1
            self._blame("agent", f"the agent failed on {job}, {failure}")
        else:
            del self._failures_in_a_row["provider"], self._failures_in_a_row["agent"]
            if self._run.judge:
                self._judging[_in_background(_judge, record, self._run.judge)] = record
            else:
                self._record(record)

    def _settle_judging(self, future: Future[Record]) -> None:
        record = self._judging.pop(future)
        try:
            record = future.result()
            del self._failures_in_a_row["judge"]
        except ProviderOutage as outage:
            self.troubles.judge_errors += 1
            self._blame("judge", f"the judge failed: {outage}")
        finally:
            self._record(record)

    def _blame(self, party: _Party, cause: str) -> None:
        self._failures_in_a_row[party] += 1
        self.troubles.last_cause = cause

    def _record(self, record: Record) -> None:
        self._ledger.add(record)
        self.recorded += 1
        if self._budget:
            self._budget.check_metering(record)


def _judge(record: Record, settings: ModelSettings) -> Record:
    from incident_env.evaluation.llm_judge import judge_record  # only a judged run pays for loading it

    return judge_record(record, settings)


def _succeeded(future: Future[Record]) -> bool:
    return future.done() and future.exception() is None


def _in_background(work: Callable[..., Record], *arguments: object) -> Future[Record]:
    """Like a thread pool's `submit`, but a pool would keep the process alive until a silent model answers."""
    future: Future[Record] = Future()

    def fulfil() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    return future
