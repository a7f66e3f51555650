"""Playing the jobs that one is sent, on threads. A worker keeps nothing and writes no file.

It is the same in this process, in another and on Ray, so all that it hears and tells can be pickled.
"""

import itertools
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from incident_env.episode.records import Record, Turn
from incident_env.errors import InputError, ProviderOutage
from incident_env.evaluation.agents import AgentFailure
from incident_env.evaluation.costs.prices import Prices
from incident_env.evaluation.entries import Filing
from incident_env.evaluation.player import play
from incident_env.evaluation.runs import Job, Run
from incident_env.knowledge.notes import RecentNotes
from incident_env.llm.endpoints import endpoints
from incident_env.llm.failures import Refused


class Assignment(NamedTuple):
    run: Run
    prices: Prices
    concurrency: int
    catalog_copy: Path | None = None  # on another machine, what stands in for the run's own folder


class Ready(NamedTuple):
    """The worker takes jobs from now on."""


class Unfit(NamedTuple):
    """The worker cannot play this run, and nor could another like it."""

    error: BaseException


class Paid(NamedTuple):
    """An episode's turns so far. They are told at once, since they cost money even if the worker dies."""

    job: Job
    turns: list[Turn]


class Played(NamedTuple):
    job: Job
    result: Filing | Record  # the record itself if a model is still to judge it
    took_s: float


class Unplayed(NamedTuple):
    job: Job
    error: BaseException
    turns: list[Turn] = []  # that were paid for. The pool adds them, as it was told by `Paid`


class AwaitsTurn(NamedTuple):
    """A request to a provider waits for a `Go` with this ticket, so that `--rpm` holds across workers."""

    ticket: int
    provider: str
    gap_s: float


class Go(NamedTuple):
    ticket: int


class Reminder(NamedTuple):
    """The notes as they are now, for the jobs that follow."""

    notes: RecentNotes


class Died(NamedTuple):
    """Told on a worker's behalf, after all else that came from it."""

    cause: str


Order = Job | Go | Reminder
News = Ready | Unfit | Paid | Played | Unplayed | AwaitsTurn | Died
Tell = Callable[[News], None]  # from any thread


class Worker:
    def __init__(self, assignment: Assignment, tell: Tell) -> None:
        self._assignment = assignment
        self._run = assignment.run
        if assignment.catalog_copy:
            arguments = self._run.arguments.model_copy(update={"catalog": assignment.catalog_copy})
            self._run = replace(self._run, arguments=arguments)
        self._tell = tell
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._stopped = False
        self._tickets = itertools.count()
        self._awaiting_turn: dict[int, threading.Event] = {}

    def start(self) -> None:
        for _ in range(self._assignment.concurrency):
            # Daemons, where a pool's threads would keep the process alive until a silent model answers.
            threading.Thread(target=self._work, daemon=True).start()
        self._tell(Ready())

    def start_elsewhere(self) -> None:
        """Start in a process of its own, which may have found other files than the command did."""
        run = self._run
        try:
            agent = run.agent.found_again()
            if Run.of(agent, run.arguments, run.judge, run.server, run.knowledge).id != run.id:
                raise InputError("its agent, its catalogue or its version of incident-env is not this run's")
            if agent.name == "llm" and agent.settings:
                endpoints(agent.settings)  # the key must be where the worker is
        except Exception as error:
            self._tell(Unfit(_portable(error)))
            return
        if run.agent.settings:
            from incident_env.llm.client import share_turnstiles

            share_turnstiles(self._wait_for_turn)
        self.start()

    def send(self, orders: Sequence[Order]) -> None:
        for order in orders:
            if isinstance(order, Go):
                self._awaiting_turn.pop(order.ticket).set()
            elif isinstance(order, Job):
                self._jobs.put(order)
            elif knowledge := self._run.knowledge:
                self._run = replace(self._run, knowledge=knowledge.with_notes(order.notes))

    def stop(self) -> None:
        """Begin no further episode. Those under way are not waited for."""
        self._stopped = True
        for _ in range(self._assignment.concurrency):
            self._jobs.put(None)

    def _work(self) -> None:
        while (job := self._jobs.get()) and not self._stopped:
            try:
                self._tell(self._play(job))
            except BaseException as error:
                self._tell(Unplayed(job, _portable(error)))

    def _play(self, job: Job) -> Played:
        started_s = time.monotonic()
        record = play(self._run, job, lambda turns: turns and self._tell(Paid(job, turns)))
        if self._assignment.catalog_copy and not self._run.server:
            record.arguments["catalog"] = self._assignment.run.arguments.recorded()["catalog"]
        result = record if self._run.judge else Filing.of(record, self._run, self._assignment.prices)
        return Played(job, result, time.monotonic() - started_s)

    def _wait_for_turn(self, provider: str, gap_s: float) -> None:
        ticket = next(self._tickets)
        go = self._awaiting_turn[ticket] = threading.Event()
        self._tell(AwaitsTurn(ticket, provider, gap_s))
        go.wait()


def _portable(error: BaseException) -> BaseException:
    """The same failure in a plain class. A subclass may not survive pickling, or be unknown to the reader."""
    for kind in (Refused, ProviderOutage, AgentFailure, InputError, OSError, KeyboardInterrupt):
        if isinstance(error, kind):
            return kind(str(error))
    return RuntimeError("".join(traceback.format_exception(error)))
