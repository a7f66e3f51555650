"""What a reader skipped or had to assume, which the user is told as a warning."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from incident_env.files import FileError

_collected: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class DatasetWarning(UserWarning):
    """A part of a dataset was skipped, or could be read only on an assumption."""


def note(path: Path, line: int | None, text: str) -> None:
    message = str(FileError(path, line, text))
    if (notes := _collected.get()) is None:
        warn(message)
    else:
        notes.append(message)


def warn(message: str) -> None:
    warnings.warn(message, DatasetWarning, stacklevel=2)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Holds this thread's notes back, so that they can be kept with a cached copy and told on every use."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)
