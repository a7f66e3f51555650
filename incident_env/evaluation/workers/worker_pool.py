"""A run's workers: which of them holds which job, and putting a new one in the place of one that dies."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import NamedTuple, Protocol

from incident_env.episode.records import Record, Turn
from incident_env.evaluation.runs import Job
from incident_env.evaluation.workers.worker import (
    Assignment,
    AwaitsTurn,
    Died,
    Go,
    News,
    Order,
    Paid,
    Played,
    Ready,
    Reminder,
    Tell,
    Unfit,
    Unplayed,
    Worker,
)

# Quick episodes are sent ahead and gathered in batches. One by one, that would cost as much as playing them.
_AHEAD_S = 0.2
_MAX_AHEAD = 128
_GATHER_S = 0.04


class Link(Protocol):
    """To a worker, wherever it is. None of these waits for it, or raises because it has died."""

    def start(self) -> None: ...
    def send(self, orders: Sequence[Order]) -> None: ...
    def stop(self) -> None: ...


class Placement(NamedTuple):
    """Where workers run, and how many."""

    link: Callable[[Assignment, Tell], Link] = Worker
    workers: int = 1


class Lost(NamedTuple):
    """A worker died. Nothing more will be heard of its jobs, so playing them again doubles none."""

    jobs: dict[Job, list[Turn]]
    cause: str


class Judged(NamedTuple):
    job: Job
    verdict: Record | BaseException


Ending = Played | Unplayed | Lost | Judged | Unfit


@dataclass(eq=False)
class _Member:
    link: Link = field(init=False)
    room: int = 0  # for jobs at once; none until it is ready
    reserved: bool = False  # by a job that is played alone
    jobs: dict[Job, list[Turn]] = field(default_factory=dict)
    unsent: list[Job] = field(default_factory=list)


class WorkerPool:
    def __init__(self, placement: Placement, assignment: Assignment) -> None:
        self._placement = placement
        self._assignment = assignment
        self._members: list[_Member] = []
        self._inbox: SimpleQueue[tuple[_Member, News] | Judged] = SimpleQueue()

    @property
    def under_way(self) -> int:
        return sum(len(member.jobs) for member in self._members)

    def grow_to(self, wanted: int) -> None:
        """Start workers until there are as many as are `wanted`, or as the placement has."""
        while len(self._members) < min(wanted, self._placement.workers):
            self._start_worker()

    def offer(self, job: Job, alone: bool = False) -> bool:
        """Give a job to the worker with the fewest, if any has room. It is sent by `listen`."""
        free = [member for member in self._members if len(member.jobs) < member.room and not member.reserved]
        member = min(free, key=lambda member: len(member.jobs), default=None)
        if member is None or (alone and member.jobs):
            return False
        member.jobs[job], member.reserved = [], alone
        member.unsent.append(job)
        return True

    def post(self, judged: Judged) -> None:
        """From any thread, for `listen` to give back."""
        self._inbox.put(judged)

    def listen(self) -> Iterator[Ending]:
        """Wait for any news, then give what has ended, which may be nothing."""
        learning = self._assignment.run.learning
        for member in self._members:
            if member.unsent:
                member.link.send(
                    [Reminder(learning.read_notes()), *member.unsent] if learning else member.unsent
                )
                member.unsent = []
        ready = [member for member in self._members if member.room]
        if ready and all(map(self._can_be_left_a_moment, ready)):
            time.sleep(_GATHER_S)
        yield from self._read(self._inbox.get())
        yield from self.heard()

    def heard(self) -> Iterator[Ending]:
        """What has ended by now."""
        for _ in range(self._inbox.qsize()):
            yield from self._read(self._inbox.get())

    def stop(self) -> list[Turn]:
        """Stop every worker, and give the turns that were paid for in the episodes that this cuts short."""
        members, self._members = self._members, []
        for member in members:
            member.link.stop()
        return [turn for member in members for turns in member.jobs.values() for turn in turns]

    def _start_worker(self) -> None:
        member = _Member()
        member.link = self._placement.link(self._assignment, lambda news: self._inbox.put((member, news)))
        self._members.append(member)
        member.link.start()

    def _read(self, letter: tuple[_Member, News] | Judged) -> Iterator[Ending]:
        if isinstance(letter, Judged):
            yield letter
            return
        member, news = letter
        match news:
            case Ready():
                member.room = self._assignment.concurrency
            case Unfit():
                yield news
            case AwaitsTurn():
                threading.Thread(target=_let_through, args=(member.link, news), daemon=True).start()
            case Paid(job, turns):
                member.jobs[job] = turns
            case Played(job, _, took_s):
                del member.jobs[job]
                member.reserved, member.room = False, self._assignment.concurrency + self._ahead(took_s)
                yield news
            case Unplayed(job, error):
                member.reserved = False
                yield Unplayed(job, error, member.jobs.pop(job))
            case Died(cause):
                self._members.remove(member)
                member.link.stop()
                yield Lost(member.jobs, cause)

    def _can_be_left_a_moment(self, member: _Member) -> bool:
        """Whether over half of the work that it may be sent ahead is still before it."""
        threads = self._assignment.concurrency
        return len(member.jobs) - threads > (member.room - threads) / 2

    def _ahead(self, took_s: float) -> int:
        """How many jobs a worker is sent before it has a thread for them.

        None where a model is asked, since --concurrency and --max-cost count every job that is handed out.
        Nor where a job would miss the notes of those before it, nor in this process, so that a failing run
        stops at an exact job.
        """
        if self._assignment.run.models or self._assignment.run.learning or self._placement.link is Worker:
            return 0
        return int(_AHEAD_S / max(took_s, _AHEAD_S / _MAX_AHEAD))


def _let_through(link: Link, request: AwaitsTurn) -> None:
    from incident_env.llm.client import wait_for_turn  # only a run with a model pays for loading it

    wait_for_turn(request.provider, request.gap_s)
    link.send([Go(request.ticket)])
