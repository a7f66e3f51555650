"""A worker's side of a command: it interprets, and asks its parent for the tools and the clock."""

import os
import sys
import time
import traceback
from functools import partial
from io import FileIO
from typing import Any, NoReturn

from bashkit import Bash, FileSystem

from incident_env.kube.client import Output
from incident_env.shell.bash import confinement, files, image
from incident_env.shell.bash.channel import Channel, Handlers
from incident_env.shell.bash.disk import MAX_KEPT_BYTES, Entry, entries_of, restore
from incident_env.shell.bash.host import Budget, Host, OutOfTime
from incident_env.shell.bash.job import Answer, Job, Outcome
from incident_env.shell.bash.nested import run_child
from incident_env.shell.bash.programs import PROGRAMS
from incident_env.shell.bash.shell import CALL, Shell

MAX_ARGUMENT_CHARS = 2**21  # of one call of a tool, as on Linux


class _Command:
    def __init__(
        self,
        channel: Channel,
        job: Job,
        depth: int,
        name: str,
        user: str,
        tools: list[str],
        follows_files: bool,
        budget: Budget,
        now_unix_s: float | None,
    ) -> None:
        self._channel, self._job, self._budget = channel, job, budget
        self._now_unix_s = now_unix_s  # Only a tool or a sleep moves it.
        self._entries: tuple[Entry, ...] | None = None
        self._complaint = ""
        self._resume()
        remote = {tool: partial(self._call_tool, tool) for tool in tools}
        host = Host(name, user, remote, self._now, self._sleep, budget, follows_files)
        self._shell = Shell(
            host, PROGRAMS, job.environment, job.directory, depth, files=job.files, prepare=self._prepare
        )

    def run(self, *, only_files: bool) -> tuple[Outcome, Budget]:
        """With `only_files`, the parent runs a lone tool itself and uses this shell's files meanwhile."""
        command, finish = self._job.command, None if self._job.not_kept is None else self._keep_files
        if only_files:
            ending = self._shell.lend_files(self._lend, finish)
        elif isinstance(command, str):
            ending = self._shell.run(command, finish)
        else:
            ending = self._shell.run_program(command, self._job.stdin, finish)
        self._pause()
        return Outcome(ending, self._entries, self._complaint), self._budget

    def _lend(self) -> None:
        confinement.stop_timers()
        self._channel.serve(self._handlers())

    def _prepare(self, bash: Bash) -> None:
        restore(bash.fs(), self._job.entries)
        for path, text in self._job.files.items():
            if text.startswith("#!"):
                bash.chmod(path, 0o755)

    def _keep_files(self, file_system: FileSystem) -> None:
        entries = tuple(entries_of(file_system, self._job.not_kept or ()))
        if sum(len(entry.content) for entry in entries) <= MAX_KEPT_BYTES:
            self._entries = entries
        else:
            self._complaint = (
                f"bash: files may hold {MAX_KEPT_BYTES} bytes in all, so they are as they were\n"
            )

    def _call_tool(self, name: str, arguments: list[str], stdin: str) -> Output:
        if sum(map(len, arguments)) + len(arguments) > MAX_ARGUMENT_CHARS:
            return Output(stderr=f"bash: {name}: Argument list too long\n", status=126)
        call = CALL.get()
        about_call = dict(call.environment), call.place.directory, call.depth
        self._pause()
        answer: Answer = self._ask("tool", self._budget, name, arguments, stdin, *about_call)
        self._take_over(answer.budget)
        return Output(*answer.result())

    def _handlers(self) -> Handlers:
        return {**_FILES, "work": self._work_for_tool}

    def _work_for_tool(self, budget: Budget, name: str, *arguments: object) -> Answer:
        self._take_over(budget)
        answer = Answer.of(partial(_FOR_TOOLS[name], *arguments), self._budget)
        confinement.stop_timers()
        self._pause()
        return answer

    def _take_over(self, budget: Budget) -> None:
        """From a tool, which may have spent some of the budget and moved the clock."""
        self._now_unix_s = None
        self._budget.become(budget)
        self._resume()

    def _now(self) -> float:
        if self._now_unix_s is None:
            self._now_unix_s = self._ask("now")
        return self._now_unix_s

    def _sleep(self, seconds: float) -> None:
        self._now_unix_s = None
        self._ask("sleep", seconds)

    def _ask(self, name: str, *arguments: object) -> Any:
        confinement.stop_timers()
        try:
            return self._channel.call(self._handlers(), name, *arguments)
        finally:
            confinement.start_timers(self._deadline_s - time.process_time())

    def _pause(self) -> None:
        self._budget.cpu_left_s = self._deadline_s - time.process_time()

    def _resume(self) -> None:
        # The timer would leave a moment, in which a script might end or not.
        if self._budget.cpu_left_s <= 0:
            raise OutOfTime
        self._deadline_s = time.process_time() + self._budget.cpu_left_s
        confinement.start_timers(self._budget.cpu_left_s)


def _write(path: str, text: str) -> str | None:
    """The reason, if it fails."""
    try:
        files.write_file(path, text)
    except OSError as error:
        return str(error)
    return None


_FILES: Handlers = {"read": files.read_file, "write": _write, "names": files.names_in}
_FOR_TOOLS: Handlers = {
    "sleep": lambda seconds: CALL.get().host.sleep(seconds),
    "start": lambda words, stdin, hidden: run_child(CALL.get(), words, stdin, hidden),
    "entries": lambda skipped: tuple(entries_of(CALL.get().place.file_system(), skipped)),
}


def _exit() -> NoReturn:
    os._exit(1)


def main() -> None:
    channel = Channel(FileIO(os.dup(0)), FileIO(os.dup(1), "w"), sys.maxsize, _exit)
    programs = image.not_kept() | image.KEPT | PROGRAMS.keys()
    nowhere = os.open(os.devnull, os.O_RDWR)
    confinement.confine()
    for stream in range(3):  # The library says on standard error that it has run out of memory.
        os.dup2(nowhere, stream)

    def run(only_files: bool, *settings: Any) -> tuple[Outcome, Budget, bool]:
        try:
            outcome, budget = _Command(channel, *settings).run(only_files=only_files)
        except (MemoryError, OutOfTime):
            _exit()
        except Exception:
            channel.call({}, "fail", traceback.format_exc())
            _exit()
        confinement.stop_timers()
        return outcome, budget, confinement.has_grown()

    try:
        channel.serve({"greet": lambda: programs, "run": run})
    finally:
        _exit()
