"""A store of episodes in a child process, whose long work cannot hold up the server's own interpreter.

Calls go down its standard input and outcomes come up its standard output, each pickled with a number. Threads
do the reading and the writing, so that the process belongs to no one event loop.
"""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import IO

from incident_env.server.episodes.store import Call, Outcome
from incident_env.server.refusal import Reason, Refusal

READY = 0  # the number of the outcome that the child sends once it has loaded the kernels

_GOODBYE_S = 5

_log = logging.getLogger(__name__)


class EpisodeProcess:
    def __init__(self) -> None:
        # `multiprocessing` would run the main module of whatever program has mounted the server again.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "incident_env.server.episodes.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is the server's, which still has episodes to record.
        )
        self.is_alive = True
        self._leaving = False
        self._numbers = count(READY + 1)
        self._unsent: SimpleQueue[bytes] = SimpleQueue()
        self._awaited: dict[int, Future[Outcome]] = {}
        self._lock = threading.Lock()  # so that no call is awaited of a process that has died
        self._ready = self._expect(READY)
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    @property
    def is_ready(self) -> bool:
        return self.is_alive and self._ready.done()

    async def perform(self, call: Call) -> Outcome:
        return await asyncio.wrap_future(self._send(call))

    def drop(self, key: str) -> None:
        self._send(Call(key, None, short=True))

    def close(self) -> None:
        """The child leaves when its input ends, as it also does if this process is killed."""
        self._leaving = True
        self._unsent.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GOODBYE_S)
        self._process.kill()

    def _send(self, call: Call) -> Future[Outcome]:
        number = next(self._numbers)
        outcome = self._expect(number)
        if self.is_alive:
            self._unsent.put(pickle.dumps((number, call)))
        return outcome

    def _expect(self, number: int) -> Future[Outcome]:
        outcome: Future[Outcome] = Future()
        outcome.set_running_or_notify_cancel()  # so that a waiter that gives up cannot cancel it
        with self._lock:
            if self.is_alive:
                self._awaited[number] = outcome
            else:
                outcome.set_result(_lost())
        return outcome

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while message := self._unsent.get():
                pipe.write(message)
                if self._unsent.empty():
                    pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with suppress(EOFError, pickle.UnpicklingError), pipe:
            while True:
                number, outcome = pickle.load(pipe)
                self._awaited.pop(number).set_result(outcome)
        with self._lock:
            self.is_alive = False
        self._unsent.put(b"")
        if not self._leaving:
            _log.error("an episode process died (status %d) with its episodes", self._process.wait())
        while self._awaited:
            self._awaited.popitem()[1].set_result(_lost())


def _lost() -> Outcome:
    return Outcome(Refusal(Reason.LOST, "the process that held this episode died: reset to start another"))
