"""Points in long work at which a server may hold it back, so that other sessions' short work can pass."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")

PAUSE: ContextVar[Callable[[], None]] = ContextVar("pause", default=lambda: None)


def give_way() -> None:
    """Call this every few milliseconds, with no lock held. Outside a server it does nothing."""
    PAUSE.get()()


def paced(items: Iterable[_Item]) -> Iterator[_Item]:
    """The items, giving way before each."""
    for item in items:
        give_way()
        yield item
