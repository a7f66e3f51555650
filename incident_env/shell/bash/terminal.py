"""An agent's shell."""

import math
from collections.abc import Callable, Mapping

from bashkit import FileSystem

from incident_env.kube.client import Output
from incident_env.shell.bash.disk import Entry, entries_of, restore
from incident_env.shell.bash.host import Budget, Host, Stopped
from incident_env.shell.bash.host import Tool as Tool
from incident_env.shell.bash.programs import PROGRAMS
from incident_env.shell.bash.screen import shown
from incident_env.shell.bash.shell import Shell

USER, HOSTNAME = "oncall", "bastion"
HOME = f"/home/{USER}"
MAX_COMMANDS = 10_000  # that one command line runs, counting each turn of a loop
MAX_KEPT_BYTES = 8_000_000  # of all files together


class Terminal:
    """Each command runs in a new shell in the home directory, as with `bash -c`.

    Files last from one command to the next. Variables, functions and the working directory do not.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = {"HOME": HOME, "USER": USER, **environment}
        self._files: tuple[Entry, ...] = ()

    def run(
        self,
        command: str,
        tools: Mapping[str, Tool],
        *,
        now_unix_s: Callable[[], float],
        sleep: Callable[[float], None],
        most_calls: int,
    ) -> Output:
        """What the agent is shown. An exception in a tool ends the command, and is raised here.

        `most_calls` bounds the calls of tools and `sleep` together. `sleep` is given finite times above zero.
        """
        complaint = ""

        def sleep_a_while(seconds: float) -> None:
            if math.isinf(seconds):
                raise Stopped("that sleep would never end")
            sleep(seconds)

        def keep_files(file_system: FileSystem) -> None:
            nonlocal complaint
            files = tuple(entries_of(file_system))
            if sum(len(entry.content) for entry in files) <= MAX_KEPT_BYTES:
                self._files = files
            else:
                complaint = f"bash: files may hold {MAX_KEPT_BYTES} bytes in all, so they are as they were\n"

        host = Host(HOSTNAME, USER, tools, now_unix_s, sleep_a_while, Budget(most_calls, MAX_COMMANDS))
        shell = Shell(
            host, PROGRAMS, self._environment, HOME, prepare=lambda bash: restore(bash.fs(), self._files)
        )
        ending = shell.run(command, keep_files)
        stdout, stderr, status = ending.output
        # Why a command was stopped is told after the clipping, so that it is never lost.
        _, why, stopped_status = ending._replace(output=Output()).explained()
        stderr = shown(stderr, whole=ending.whole) + shown(why) + complaint
        return Output(shown(stdout, whole=ending.whole), stderr, stopped_status or status)
