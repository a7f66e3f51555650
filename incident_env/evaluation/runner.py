"""Playing a run's missing jobs side by side, and deciding what a failure means for the rest.

Only this process hands out jobs and writes records. So none is lost or doubled, wherever it is played.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from incident_env.episode.records import Record
from incident_env.errors import InputError, ProviderOutage
from incident_env.evaluation.agents import AgentFailure
from incident_env.evaluation.costs.budget import Budget
from incident_env.evaluation.entries import Filing
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runs import Job, Run
from incident_env.evaluation.workers.worker import Assignment, Played, Unfit, Unplayed
from incident_env.evaluation.workers.worker_pool import Ending, Judged, Lost, Placement, WorkerPool
from incident_env.llm.failures import Refused
from incident_env.llm.settings import ModelSettings

PLAYS_PER_JOB = 3

# One bad moment fails everything in flight, so it takes this many failures more to call a party dead.
_SPARE_FAILURES = 2

_Party = Literal["provider", "agent", "judge", "worker"]


@dataclass
class Troubles:
    """What went wrong while this process ran. None of it is scored."""

    provider_errors: int = 0
    provider_refusals: int = 0  # those of its errors that were refusals or content filters
    agent_errors: int = 0
    judge_errors: int = 0
    workers_lost: int = 0
    last_cause: str | None = None
    stopped: Literal["interrupted", "max_cost", "failures"] | None = None  # why episodes are left


def run_missing(
    run: Run,
    store: RunStore,
    placement: Placement,
    concurrency: int = 1,
    budget: Budget | None = None,
    on_progress: Callable[[Troubles, int], None] = lambda *_: None,
) -> Troubles:
    """Play what the store lacks, `concurrency` episodes at once on each of the placement's workers.

    `on_progress` is told the troubles so far and how many episodes are new. Returns early on Ctrl-C, at the
    end of the budget, or when a provider, the agent or the workers keep failing. An `InputError` is raised at
    once.
    """
    runner = _Runner(run, store, placement, concurrency, budget)
    try:
        while runner.advance():
            on_progress(runner.troubles, runner.recorded)
    except KeyboardInterrupt:
        runner.troubles.stopped = "interrupted"
    finally:
        runner.keep_what_is_played()
    # Unless something else is to blame, what is left is what failed.
    runner.troubles.stopped = (runner.troubles.stopped or "failures") if store.count_missing() else None
    return runner.troubles


class _Backlog:
    """The jobs that were never handed out, then those to be played again."""

    def __init__(self, store: RunStore) -> None:
        self.size = store.count_missing()
        self._fresh = store.missing()
        self._jobs = deque(islice(self._fresh, 1))  # a million fresh ones would not fit, so one at a time

    def peek(self) -> Job:
        return self._jobs[0]

    def drop_first(self) -> None:
        self.size -= 1
        self._jobs.popleft()
        self._jobs.extendleft(islice(self._fresh, 1))

    def append(self, job: Job) -> None:
        self.size += 1
        self._jobs.append(job)


class _Runner:
    def __init__(
        self, run: Run, store: RunStore, placement: Placement, concurrency: int, budget: Budget | None
    ) -> None:
        self.troubles = Troubles()
        self.recorded = 0
        self._run = run
        self._store = store
        self._budget = budget
        self._pool = WorkerPool(placement, Assignment(run, store.prices, concurrency))
        self._workers, self._places = placement.workers, placement.workers * concurrency
        self._waiting = _Backlog(store)
        self._judging: dict[Job, Record] = {}
        self._unwritten: list[Record | Filing] = []
        self._outages: Counter[Job] = Counter()
        self._deaths: Counter[Job] = Counter()  # of the workers that held it
        self._failures_in_a_row: Counter[_Party] = Counter()

    def advance(self) -> bool:
        """Fill the free places and settle whatever ends first. False when there is no going on."""
        if any(count >= self._patience(party) for party, count in self._failures_in_a_row.items()):
            return False
        under_way = self._hand_out()
        if not under_way and not self._waiting.size:
            return False
        if not under_way and self._budget and (objection := self._budget.objection(under_way=0)):
            self.troubles.stopped, self.troubles.last_cause = "max_cost", objection
            return False
        self._pool.grow_to(under_way + self._waiting.size)
        for ending in self._pool.listen():
            self._settle(ending)
        self._write()
        return True

    def keep_what_is_played(self) -> None:
        """On the way out, record the episodes that have ended, with the rules' feedback if no other is in."""
        try:
            self._salvage(self._pool.heard())
        finally:
            unfinished = self._pool.stop()
            self._unwritten += self._judging.values()
            self._write()
            self._store.spending.write_off(unfinished)

    def _patience(self, party: _Party) -> int:
        return (self._workers if party == "worker" else self._places) + _SPARE_FAILURES

    def _hand_out(self) -> int:
        """Returns how many episodes are then under way."""
        under_way = self._pool.under_way + len(self._judging)
        while self._waiting.size and self._has_room(under_way):
            job = self._waiting.peek()
            # Its last chance is on a worker of its own, so that another job's crash cannot take it.
            if not self._pool.offer(job, alone=self._deaths[job] == PLAYS_PER_JOB - 1):
                break
            self._waiting.drop_first()
            under_way += 1
        return under_way

    def _has_room(self, under_way: int) -> bool:
        if self._run.judge and under_way >= self._places:  # an episode keeps its place while it is judged
            return False
        return not (self._budget and self._budget.objection(under_way))

    def _settle(self, ending: Ending) -> None:
        match ending:
            case Played(job, result):
                for party in ("provider", "agent", "worker"):
                    del self._failures_in_a_row[party]
                if isinstance(result, Record):
                    self._judging[job] = result
                    work = (job, result, self._run.judge, self._pool.post)
                    threading.Thread(target=_judge, args=work, daemon=True).start()
                else:
                    self._unwritten.append(result)
            case Unplayed():
                self._settle_failure(ending)
            case Lost():
                self._settle_loss(ending)
            case Judged():
                self._settle_judging(ending)
            case Unfit(error):
                raise InputError(f"a worker cannot play: {error}") if isinstance(error, InputError) else error

    def _settle_failure(self, unplayed: Unplayed) -> None:
        job, error, turns = unplayed
        self._store.spending.write_off(turns)
        if isinstance(error, ProviderOutage):
            self.troubles.provider_errors += 1
            self.troubles.provider_refusals += isinstance(error, Refused)
            self._blame("provider", f"the provider failed: {error}")
            self._outages[job] += 1
            if self._outages[job] < PLAYS_PER_JOB:
                self._waiting.append(job)  # last, so that one cursed episode does not look like an outage
        elif isinstance(error, AgentFailure):
            self.troubles.agent_errors += 1
            self._blame("agent", f"the agent failed on {job}, {error}")
        else:
            raise error

    def _settle_loss(self, lost: Lost) -> None:
        self.troubles.workers_lost += 1
        self._blame("worker", f"a worker died ({lost.cause})")
        for job, turns in lost.jobs.items():
            self._store.spending.write_off(turns)
            self._deaths[job] += 1
            if self._deaths[job] < PLAYS_PER_JOB:
                self._waiting.append(job)
            else:
                self.troubles.last_cause = f"{PLAYS_PER_JOB} workers died playing {job} ({lost.cause})"

    def _settle_judging(self, judged: Judged) -> None:
        played, verdict = self._judging.pop(judged.job), judged.verdict
        self._unwritten.append(verdict if isinstance(verdict, Record) else played)
        if isinstance(verdict, Record):
            del self._failures_in_a_row["judge"]
        elif isinstance(verdict, ProviderOutage):
            self.troubles.judge_errors += 1
            self._blame("judge", f"the judge failed: {verdict}")
        else:
            raise verdict

    def _salvage(self, endings: Iterable[Ending]) -> None:
        for ending in endings:
            match ending:
                case Played(_, result):
                    self._unwritten.append(result)
                case Judged(job, Record() as record):
                    self._judging[job] = record
                case Unplayed(turns=turns):
                    self._store.spending.write_off(turns)
                case Lost(jobs):
                    self._store.spending.write_off([turn for turns in jobs.values() for turn in turns])

    def _blame(self, party: _Party, cause: str) -> None:
        self._failures_in_a_row[party] += 1
        self.troubles.last_cause = cause

    def _write(self) -> None:
        results, self._unwritten = self._unwritten, []
        filings = [
            Filing.of(result, self._run, self._store.prices) if isinstance(result, Record) else result
            for result in results
        ]
        if filings:
            self._store.add(filings)
            self.recorded += len(filings)
        if self._budget:
            for filing in filings:
                self._budget.check_metering(filing.entry)


def _judge(job: Job, record: Record, settings: ModelSettings, post: Callable[[Judged], None]) -> None:
    try:
        from incident_env.evaluation.llm_judge import judge_record  # only a judged run pays for loading it

        post(Judged(job, judge_record(record, settings)))
    except BaseException as error:
        post(Judged(job, error))
