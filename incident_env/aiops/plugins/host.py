"""The workbench's side of a run in another process, which is sent no file, path or test label."""

import json
import os
import shlex
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from incident_env.aiops.contract import COLUMNS, Window
from incident_env.aiops.cutting import blind
from incident_env.aiops.exam import Exam
from incident_env.aiops.plugins import guest
from incident_env.aiops.plugins.frames import encode
from incident_env.errors import InputError
from incident_env.evaluation.programs.supervision import Exit, supervise

_MAX_MESSAGE_BYTES = 2**24


@dataclass(frozen=True)
class Job:
    folder: str | None  # to import from
    module: str
    attribute: str | None  # None asks which algorithms the module has


@dataclass
class Transcript:
    replies: list[dict[str, Any]] = field(default_factory=list)  # one for each case, as far as it got
    found: list[dict[str, Any]] = field(default_factory=list)
    failure: str | None = None
    done: bool = False


def run_guest(python: Path | None, job: Job, exam: Exam | None, limit_s: float) -> Transcript:
    """`python` is that of the algorithm's own environment, if it has one."""
    transcript = Transcript()
    ours, theirs = socket.socketpair()
    environment = child_environment(keep_path=python is None)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as thread:
        serving = thread.submit(_Conversation(job, exam, transcript).hold, Connection(ours.detach()))
        words = shlex.join([str(python or sys.executable), "-BP", guest.__file__])
        command = f"cd {shlex.quote(scratch)} && unset OLDPWD && exec {words}"
        with theirs, theirs.makefile("rb") as stdin:
            try:
                ended = supervise(command, environment, stdin, limit_s, threading.Event())
            finally:
                _hang_up(theirs)
        serving.result()
    if not (transcript.done or transcript.failure):
        transcript.failure = cause_of_end(ended, limit_s)
    return transcript


def child_environment(*, keep_path: bool) -> dict[str, str]:
    """The user's own, without what leads to the dataset or to our secrets."""
    dropped = ("INCIDENT_ENV_", *(() if keep_path else ("PYTHONPATH", "PYTHONHOME")))
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return kept | {"PYTHONHASHSEED": "0"}


def cause_of_end(ended: Exit, limit_s: float) -> str:
    if ended.status is None:
        return f"it was stopped at its time limit of {limit_s:g} s"
    how = (
        f"was killed by signal {-ended.status}" if ended.status < 0 else f"exited with status {ended.status}"
    )
    last = ended.stderr.strip().rpartition("\n")[2][-300:]
    return f"its process {how}: {last}" if last else f"its process {how}"


def _hang_up(end: socket.socket) -> None:
    """Closing would not do, if the algorithm has left a process that holds a copy."""
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


class _Conversation:
    def __init__(self, job: Job, exam: Exam | None, transcript: Transcript) -> None:
        self._job, self._exam, self._transcript = job, exam, transcript
        self._windows: list[Window] = []  # by handle

    def hold(self, connection: Connection) -> None:
        answers: dict[str, Callable[..., object]] = {
            "job": lambda: asdict(self._job),
            "training": self._training,
            "case": self._case,
            "answer": lambda **reply: self._transcript.replies.append(reply),
            "table": self._table,
            "done": self._done,
            "failed": self._failed,
        }
        with connection:
            while message := self._next(connection):
                reply = answers[message.pop("ask")](**message)
                payloads = [b"null", reply] if isinstance(reply, bytes) else [json.dumps(reply).encode()]
                try:
                    for payload in payloads:
                        connection.send_bytes(payload)
                except OSError:
                    return

    def _next(self, connection: Connection) -> dict[str, Any] | None:
        try:
            message: dict[str, Any] = json.loads(connection.recv_bytes(_MAX_MESSAGE_BYTES))
        except (EOFError, ConnectionError):
            return None
        except (OSError, ValueError, RecursionError):
            self._failed(f"its answer was cut short, or is over {_MAX_MESSAGE_BYTES:,} bytes")
            return None
        return message

    def _training(self) -> dict[str, object]:
        assert self._exam
        training = self._exam.training
        return {
            "name": training.name,
            "recordings": [self._opened(each) for each in training.recordings],
            "cases": [self._opened(each) for each in training.cases],
        }

    def _case(self) -> dict[str, object] | None:
        assert self._exam
        answered = len(self._transcript.replies)
        if answered == len(self._exam.cases):
            return None
        return self._opened(blind(self._exam.cases[answered]))

    def _opened(self, window: Window) -> dict[str, object]:
        handle = len(self._windows)
        self._windows.append(window)
        told = {each.name: getattr(window, each.name) for each in fields(window) if each.name != "read"}
        return told | {"faults": [asdict(fault) for fault in window.faults], "handle": handle}

    def _table(self, handle: int, table: str, start_s: float, end_s: float, frames: str) -> bytes | str:
        if table not in COLUMNS:
            return f"there is no table '{table}'"
        try:
            return encode(self._windows[handle].read(table, start_s, end_s), frames)
        except InputError as error:
            self._failed(str(error))  # it names a file, whose path may hold a label
            return f"the dataset's {table} cannot be read"

    def _done(self, found: list[dict[str, Any]] | None = None) -> None:
        self._transcript.found, self._transcript.done = found or [], True

    def _failed(self, error: str) -> None:
        self._transcript.failure = self._transcript.failure or error
