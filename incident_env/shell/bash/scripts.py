"""The programs inside simulated pods."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from bashkit import Bash, FileSystem

from incident_env.kube.client import Output
from incident_env.shell.bash.disk import entries_of
from incident_env.shell.bash.host import Budget, Host, OutOfWork, Stopped
from incident_env.shell.bash.host import Tool as Tool
from incident_env.shell.bash.programs import PROGRAMS
from incident_env.shell.bash.shell import NOT_FOUND, RUNNING, Shell

MAX_COMMANDS = 2000
MAX_CALLS = 100  # of tools and sleep
LOOPING_SLEEP_S = 30.0

_FIXED = ("/bin", "/dev", "/proc", "/usr/bin")
_FIXED_PREFIXES = tuple(f"{directory}/" for directory in _FIXED)
_LIBRARY_FILES = (
    "/etc/group",
    "/etc/hostname",
    "/etc/hosts",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/shells",
    "/etc/timezone",
)
_CLIPPED = "[output clipped: ask for less]\n"


class ScriptRun(NamedTuple):
    """A script that is `endless`, or has slept for ever, has the output that it gave so far and status 0."""

    output: Output
    slept_s: float = 0.0
    endless: bool = False  # It was still looping when its budget of work or of sleep ran out.
    files: Mapping[str, str] | None = None  # all that are left, if they were asked for and any has changed


class _Asleep(Stopped):
    """For ever."""


class _Clock:
    def __init__(self, start_unix_s: float, written_sleeps: int) -> None:
        self._start_unix_s, self._sleeps_left = start_unix_s, written_sleeps
        self.slept_s, self.for_ever = 0.0, False

    def now_unix_s(self) -> float:
        return self._start_unix_s + self.slept_s

    def sleep(self, seconds: float) -> None:
        """A script that sleeps more often than it says `sleep` is in a loop."""
        if seconds > 1e9:
            self.for_ever = True
            raise _Asleep
        self._sleeps_left -= 1
        if self._sleeps_left < 0 and self.slept_s >= LOOPING_SLEEP_S:
            raise OutOfWork("the script is still looping")
        self.slept_s += seconds


def run_script(
    script_or_argv: list[str],
    stdin: str,
    *,
    environment: Mapping[str, str],
    files: Mapping[str, str],
    tools: Mapping[str, Tool],
    now_unix_s: float,
    hostname: str,
    keep_files: bool = False,
) -> ScriptRun:
    """Run a program with its arguments in a new shell, whose files are given back only with `keep_files`.

    `files` are by absolute path, and those that start with #! can be run. A tool takes the place of any
    program of its name, and may itself call this function.
    """
    if not script_or_argv:
        return ScriptRun(Output(stderr="no command was given\n", status=NOT_FOUND))
    clock = _Clock(now_unix_s, sum(text.count("sleep") for text in (*script_or_argv, stdin, *files.values())))
    # Scripts that start each other share one budget, or their work would multiply at each level.
    caller = RUNNING.get()
    is_in_script = caller is not None and caller.host.follows_files
    budget = caller.host.budget if caller and is_in_script else Budget(MAX_CALLS, MAX_COMMANDS)
    host = Host(hostname, "root", tools, clock.now_unix_s, clock.sleep, budget, follows_files=True)

    def make_executable(bash: Bash) -> None:
        for path, text in files.items():
            if text.startswith("#!"):
                bash.chmod(path, 0o755)

    left: Mapping[str, str] | None = None

    def read_files(file_system: FileSystem) -> None:
        nonlocal left
        found = {path: text for path, text in files.items() if path.startswith(_FIXED_PREFIXES)}
        for path, kind, _, content in entries_of(file_system, skipped=_FIXED):
            if kind == "file" and (path in files or path not in _LIBRARY_FILES):
                found[path] = content.decode(errors="replace")
        left = None if found == files else found

    shell = Shell(host, PROGRAMS, environment, "/", files=files, prepare=make_executable)
    ending = shell.run_program(script_or_argv, stdin, read_files if keep_files else None)
    slept_s = math.inf if clock.for_ever else clock.slept_s
    if isinstance(ending.stopped, OutOfWork | _Asleep):
        return ScriptRun(ending.output, slept_s, endless=isinstance(ending.stopped, OutOfWork), files=left)
    output = ending.explained()
    if not (ending.whole or ending.stopped):
        output = output._replace(stderr=output.stderr + _CLIPPED)
    return ScriptRun(output, slept_s, files=left)
