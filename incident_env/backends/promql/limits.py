"""What a query may cost. Each limit is checked before the work that it bounds is done."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from incident_env.backends.promql.values import QueryError
from incident_env.pacing import give_way

MAX_QUERY_CHARS = 4096
MAX_NESTING = 32  # of parentheses
MAX_OPERATORS = 64
MAX_PATTERNS = 32  # regular expressions in a query
MAX_PATTERN_CHARS = 1024
MAX_PATTERN_BYTES = 1 << 18  # once it is compiled
MAX_LABEL_CHARS = 1024  # of a value that a query makes
MAX_DAYS = 366  # of a range, a step or an offset
MAX_STEPS = 11_000
MAX_SAMPLES = 10_000_000  # read or computed, over all parts of a query
MAX_POINTS = 250_000  # in an answer
SAMPLES_PER_LISTING = 1_000_000  # what a list of all series counts as in the smallest system
SAMPLES_PER_SERIES = 50  # what handling its labels counts as, each time

TOO_LONG = f"duration is too long: the limit is {MAX_DAYS} days"


@dataclass
class _Left:
    samples: int = MAX_SAMPLES
    points: int = MAX_POINTS


_of_command: ContextVar[_Left | None] = ContextVar("of_command", default=None)


@contextmanager
def one_command() -> Iterator[None]:
    """All queries in here may cost, together, what one may cost alone."""
    token = _of_command.set(_Left())
    try:
        yield
    finally:
        _of_command.reset(token)


def spend_points(points: int) -> None:
    """Writing a point into an answer takes far longer than computing it."""
    if points > MAX_POINTS:
        raise QueryError(f"the answer would have too many points: the limit is {MAX_POINTS:,}")
    if command := _of_command.get():
        if points > command.points:
            raise QueryError(
                f"this command's answers would have too many points: the limit is {MAX_POINTS:,}"
            )
        command.points -= points


class Budget:
    """The samples that one request may still go through."""

    def __init__(self, *, shared_with_command: bool = True) -> None:
        self._left = MAX_SAMPLES
        self._command = _of_command.get() if shared_with_command else None

    def spend(self, series: int, samples_each: int) -> None:
        give_way()
        samples = series * (samples_each + SAMPLES_PER_SERIES)
        self._left -= samples
        if self._left < 0:
            raise QueryError(
                "query processing would load too many samples into memory in query execution"
                f" (the limit is {MAX_SAMPLES:,})"
            )
        if self._command:
            if samples > self._command.samples:
                raise QueryError(
                    f"this command's queries would load too many samples: the limit is {MAX_SAMPLES:,}"
                )
            self._command.samples -= samples
