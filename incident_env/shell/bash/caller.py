"""The shell that has called a tool, as the tool sees it. Its files are read and written through `files`."""

import posixpath
from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple, Protocol

from incident_env.kube.client import Output
from incident_env.shell.bash.disk import Entry
from incident_env.shell.bash.host import Host


class Remote(Protocol):
    """What only the shell's worker can do."""

    def sleep(self, seconds: float) -> None:
        """Unlike the host's own, this sleep is cut short by a `timeout` around the tool."""

    def start(self, words: list[str], stdin: str, hidden: str = "") -> Output:
        """Run a program in a child shell, on the same files and without the tool that is `hidden`."""

    def entries(self, skipped: tuple[str, ...]) -> tuple[Entry, ...]:
        """The files as they are now, outside the directories that are `skipped`."""


class Caller(NamedTuple):
    host: Host
    shell: Remote
    environment: Mapping[str, str]
    directory: str
    depth: int  # counting the shells of every worker that waits for this one

    def path(self, name: str) -> str:
        return posixpath.join(self.directory, name)


CALLER: ContextVar[Caller] = ContextVar("caller")
