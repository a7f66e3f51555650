"""Running a shell command under a time limit, so that nothing that it starts outlives it, or us."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

MAX_OUTPUT_BYTES = 2**16  # are kept of each stream, from its end
WIND_DOWN_S = 15.0  # for a program whose work is over
TERMINATION_S = 2.0  # between SIGTERM and SIGKILL

_POLL_S = 0.05
_PIPE_BYTES = 2**20  # the most that a pipe can hold

# It leads the process group, and kills it when its input closes: that is so even if we are killed.
_WATCHDOG = "trap '' TERM HUP; echo; read _; kill -s KILL 0"


class Exit(NamedTuple):
    status: int | None  # None if it had to be stopped; negative for a signal
    stdout: str
    stderr: str


def supervise(
    command: str, environment: Mapping[str, str], stdin: IO[bytes], time_limit_s: float, over: threading.Event
) -> Exit:
    """Once `over` is set, the command has `WIND_DOWN_S` left."""
    with _process_group() as group:
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            process_group=group,
        )
        with process, selectors.DefaultSelector() as selector:
            tails = _Tails(selector, process)
            try:
                status = _wait(process, tails, time_limit_s, over)
                _signal(group, signal.SIGTERM)
                tails.read_to_end(TERMINATION_S)
            finally:
                _signal(group, signal.SIGKILL)
                process.kill()  # in case it has left the group
    return Exit(status, *tails.texts())


class _Tails:
    def __init__(self, selector: selectors.BaseSelector, process: subprocess.Popen[bytes]) -> None:
        self._selector = selector
        self._kept = bytearray(), bytearray()
        for stream, kept in zip((process.stdout, process.stderr), self._kept, strict=True):
            assert stream
            selector.register(stream, selectors.EVENT_READ, kept)

    def read(self) -> None:
        for key, _ in self._selector.select(_POLL_S):
            if not (chunk := os.read(key.fd, _PIPE_BYTES)):
                self._selector.unregister(key.fileobj)
            key.data.extend(chunk)
            del key.data[:-MAX_OUTPUT_BYTES]

    def read_to_end(self, patience_s: float) -> None:
        deadline_s = time.monotonic() + patience_s
        while self._selector.get_map() and time.monotonic() < deadline_s:
            self.read()

    def texts(self) -> list[str]:
        return [kept.decode(errors="replace") for kept in self._kept]


def _wait(
    process: subprocess.Popen[bytes], tails: _Tails, limit_s: float, over: threading.Event
) -> int | None:
    deadline_s = time.monotonic() + limit_s
    while process.poll() is None and (now_s := time.monotonic()) < deadline_s:
        if over.is_set():
            deadline_s = min(deadline_s, now_s + WIND_DOWN_S)
        tails.read()
    return process.returncode


@contextmanager
def _process_group() -> Iterator[int]:
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG], env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
    ) as watchdog:
        assert watchdog.stdout
        watchdog.stdout.readline()  # its traps are set
        yield watchdog.pid


def _signal(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):  # the second is macOS's answer if all have ended
        os.killpg(group, number)
