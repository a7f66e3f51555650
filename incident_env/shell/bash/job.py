"""What a worker is asked to run, and what it gives back."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from incident_env.shell.bash.disk import Entry
from incident_env.shell.bash.host import Budget, Ending, Stopped


class Job(NamedTuple):
    command: str | list[str]  # a script, or a program and its arguments
    stdin: str  # of a program
    environment: Mapping[str, str]
    directory: str
    files: Mapping[str, str]  # that are there from the start, in place of any of the library's
    entries: tuple[Entry, ...] = ()  # that an earlier shell left
    not_kept: tuple[str, ...] | None = None  # The files outside these directories are given back, if any are.


class Outcome(NamedTuple):
    ending: Ending
    entries: tuple[Entry, ...] | None = None  # None if they are to stay as they were
    complaint: str = ""  # about the files


class Answer(NamedTuple):
    """Of work that the other process has done. Its copy of the budget comes back even if it was stopped."""

    value: Any
    stopped: Stopped | None
    budget: Budget

    @classmethod
    def of(cls, work: Callable[[], object], budget: Budget) -> "Answer":
        try:
            return cls(work(), None, budget)
        except Stopped as stopped:
            return cls(None, stopped.with_traceback(None), budget)

    def result(self) -> Any:
        if self.stopped:
            raise self.stopped
        return self.value
