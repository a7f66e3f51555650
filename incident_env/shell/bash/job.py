"""What a worker is asked to run, and what it gives back."""

from collections.abc import Mapping
from typing import NamedTuple

from incident_env.shell.bash.disk import Entry
from incident_env.shell.bash.host import Ending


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
