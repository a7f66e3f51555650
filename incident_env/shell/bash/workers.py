"""The processes in which bashkit runs, since nothing can stop it within one expansion or one program.

Each running job has one to itself, so none waits for one to be free. They are started by `subprocess`,
which a daemonic process may use and which does not import the main module again.
"""

import atexit
import os
import subprocess
import sys
import threading
from functools import cache
from io import FileIO
from pathlib import Path
from typing import NoReturn, cast

from incident_env.shell.bash.channel import Channel
from incident_env.shell.bash.host import OutOfTime, Stopped

MAX_IDLE = 16  # as many as a server has threads for commands
MAX_MESSAGE_BYTES = 2**25  # from a worker, so that it cannot pass its memory on to this process

_NEEDED_TO_START = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "SYSTEMROOT")
# With an arena for each thread, glibc would reserve most of the address space that a worker may have.
_ENVIRONMENT = {"MALLOC_ARENA_MAX": "1", "PYTHONHASHSEED": "0", "TZ": "UTC"}

_LOCK = threading.RLock()
_ALL: set["Worker"] = set()
_IDLE: list["Worker"] = []


class Worker:
    programs: frozenset[str]  # that its shells know by name, which it tells when it is greeted

    def __init__(self) -> None:
        boot = Path(__file__).with_name("boot.py")
        with _LOCK:  # A fork in between would keep copies of the pipes that nobody closes.
            self.process = subprocess.Popen(
                [sys.executable, "-S", "-P", boot, *map(os.path.abspath, sys.path)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
                | _ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the parent to handle.
            )
            pipes = cast(FileIO, self.process.stdout), cast(FileIO, self.process.stdin)
            self.channel = Channel(*pipes, MAX_MESSAGE_BYTES, _out_of_time)
            _ALL.add(self)

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        with _LOCK:
            self.channel.close()
            _ALL.discard(self)


def take() -> Worker:
    while worker := _idle_one():
        if worker.process.poll() is None:
            return worker
        worker.end()
    worker = Worker()
    try:
        worker.programs = worker.channel.call({}, "greet")
    except BaseException as raised:
        worker.end()
        if isinstance(raised, Stopped):  # This is no fault of the command's, so no agent is told of it.
            raise RuntimeError("the shell's worker process did not start: see its standard error") from None
        raise
    return worker


def give_back(worker: Worker) -> None:
    with _LOCK:
        if len(_IDLE) < MAX_IDLE:
            _IDLE.append(worker)
            return
    worker.end()


@cache
def program_names() -> frozenset[str]:
    """Only the library knows them all, and it is never loaded in this process."""
    worker = take()
    give_back(worker)
    return worker.programs


def _idle_one() -> Worker | None:
    with _LOCK:
        return _IDLE.pop() if _IDLE else None


def _out_of_time() -> NoReturn:
    raise OutOfTime


@atexit.register
def _end_idle() -> None:
    """If this process is killed instead, each worker ends when it finds its pipe closed."""
    while worker := _idle_one():
        worker.end()


def _disown() -> None:
    for worker in _ALL:
        worker.channel.close()
        worker.process.returncode = 0  # It is not this process's child, to kill or to wait for.
    _ALL.clear()
    _IDLE.clear()
    _LOCK.release()


if sys.platform != "win32":
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_disown)
