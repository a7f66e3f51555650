"""Writing to a terminal. Text from files, users and models stays text: no markup, no escape sequences."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table

# Control characters but for tab and newline, the marks that reverse text, and what UTF-8 cannot encode.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNWRAPPED_COLUMNS = 1000
_LOG_EVERY_S = 10.0


def plain(text: str) -> str:
    """`text` without anything that a terminal would obey."""
    return _UNSAFE.sub("?", text)


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def note(text: str) -> None:
    """Tell the user one line, apart from the command's output."""
    print(one_line(text), file=sys.stderr)


def show(as_json: bool, value: object, *lines: str) -> None:
    """A command's output: one JSON value, or else lines for a person."""
    print(json.dumps(value) if as_json else "\n".join(map(one_line, lines)))


def console(file: TextIO | None = None) -> "Console":
    from rich.console import Console

    width = None if (file or sys.stdout).isatty() else _UNWRAPPED_COLUMNS
    return Console(file=file, width=width, markup=False, emoji=False, highlight=False)


def table(names: list[str], figures: list[str], rows: Iterable[Iterable[object]] = ()) -> "Table":
    """A table with the columns `names` set left, then `figures` set right. A cell is one plain line."""
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in names:
        made.add_column(heading, overflow="fold")
    for heading in figures:
        made.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        made.add_row(*(one_line(str(cell)) for cell in row))
    return made


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on standard error if that is a terminal. A log file gets a line now and then instead."""
    from rich import progress

    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console(sys.stderr),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    with _logged(bar) if bar.disable else bar:
        yield bar


@contextmanager
def counting(what: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """A progress bar, as the function that moves it on by one."""
    with progress_bar() as bar:
        yield partial(bar.advance, bar.add_task(what, total=total))


@contextmanager
def _logged(bar: "Progress") -> Iterator[None]:
    ended = threading.Event()
    logger = threading.Thread(target=_log_progress, args=(bar, ended), daemon=True)
    logger.start()
    try:
        yield
    finally:
        ended.set()
        logger.join()


def _log_progress(bar: "Progress", ended: threading.Event) -> None:
    """A line is written only if it says something new, so that a slow run does not fill its log."""
    said = ""
    while not ended.wait(_LOG_EVERY_S):
        for task in bar.tasks[-1:]:
            total = "" if task.total is None else f"/{task.total:,.0f}"
            if (state := f"{task.completed:,.0f}{total} {task.description}") != said:
                note(f"[{timedelta(seconds=int(task.elapsed or 0))}] {state}")
                said = state


@contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Standard output for the caller alone. What anyone else prints goes to standard error."""
    reserved = sys.stdout
    if sys.stdout is sys.__stdout__:
        # The descriptor too, and for good: an agent's children, threads and exit hooks all write to it.
        reserved.flush()
        reserved = os.fdopen(os.dup(1), "w", encoding=reserved.encoding, errors="replace")
        os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield reserved
    finally:
        reserved.flush()
