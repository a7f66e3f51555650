"""The programs inside simulated pods."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from incident_env.kube.client import Output
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.bash.disk import Entry
from incident_env.shell.bash.host import NOT_FOUND, Asleep, Budget, Host, OutOfWork
from incident_env.shell.bash.host import Tool as Tool
from incident_env.shell.bash.job import Job
from incident_env.shell.bash.running import run_job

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
_READERS = ("cat", "date", "echo", "grep", "head", "hostname", "ls", "printenv", "tail", "test", "true")
_CLIPPED = "[output clipped: ask for less]\n"


class ScriptRun(NamedTuple):
    """A script that is `endless`, or has slept for ever, has the output that it gave so far and status 0."""

    output: Output
    slept_s: float = 0.0
    endless: bool = False  # It was still looping when its budget of work or of sleep ran out.
    files: Mapping[str, str] | None = None  # all that are left, if they were asked for and any has changed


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
            raise Asleep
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
    caller = CALLER.get(None)
    is_in_script = caller is not None and caller.host.follows_files
    budget = caller.host.budget if caller and is_in_script else Budget(MAX_CALLS, MAX_COMMANDS)
    host = Host(hostname, "root", tools, clock.now_unix_s, clock.sleep, budget, follows_files=True)

    keep_files = keep_files and _may_write(script_or_argv, tools)
    job = Job(
        list(script_or_argv), stdin, dict(environment), "/", dict(files), (), _FIXED if keep_files else None
    )
    ending, entries, complaint = run_job(job, host)
    left = None if entries is None else _changed(files, entries)
    slept_s = math.inf if clock.for_ever else clock.slept_s
    if isinstance(ending.stopped, OutOfWork | Asleep):
        return ScriptRun(ending.output, slept_s, endless=isinstance(ending.stopped, OutOfWork), files=left)
    output = ending.explained()
    if not (ending.whole or ending.stopped):
        output = output._replace(stderr=output.stderr + _CLIPPED)
    return ScriptRun(output._replace(stderr=output.stderr + complaint), slept_s, files=left)


def _may_write(words: list[str], tools: Mapping[str, Tool]) -> bool:
    """Collecting the files takes longer than a probe or a glance into a container does."""
    return words[0] in tools or not (words[0] in _READERS or words == ["env"])


def _changed(given: Mapping[str, str], entries: tuple[Entry, ...]) -> dict[str, str] | None:
    found = {path: text for path, text in given.items() if path.startswith(_FIXED_PREFIXES)}
    for path, kind, _, content in entries:
        if kind == "file" and (path in given or path not in _LIBRARY_FILES):
            found[path] = content.decode(errors="replace")
    return None if found == given else found
