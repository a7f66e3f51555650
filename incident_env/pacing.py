"""Points in long work at which a server may hold it back, so that other sessions' short work can pass."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")

PAUSE: ContextVar[Callable[[], None]] = ContextVar("pause", default=lambda: None)
STEP_ASIDE: ContextVar[Callable[[], None]] = ContextVar("step_aside", default=lambda: None)


def give_way() -> None:
    """Call this every few milliseconds, with no lock held. Outside a server it does nothing."""
    PAUSE.get()()


def step_aside() -> None:
    """Say that this work is long, though it is only waiting for another process."""
    STEP_ASIDE.get()()


def paced(items: Iterable[_Item]) -> Iterator[_Item]:
    """The items, giving way before each."""
    for item in items:
        give_way()
        yield item
