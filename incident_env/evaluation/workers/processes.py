"""Workers in processes of their own, on this machine."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from incident_env.episode.episode import Episode
from incident_env.evaluation.runs import Job, Run
from incident_env.evaluation.workers.spawning import SPAWN, ctrl_c_held_back, reap
from incident_env.evaluation.workers.worker import Assignment, Died, Order, Tell, Worker
from incident_env.evaluation.workers.worker_pool import Placement

_GOODBYE_S = 5  # for an agent's exit hooks


@contextmanager
def on_processes(run: Run, first: Job, workers: int) -> Iterator[Placement]:
    """None of its processes outlives it."""
    if not run.server:
        # On a first run this compiles the simulator once, where each worker would do so for itself.
        Episode(run.arguments.model_copy(update={"task_id": first.task_id}), first.seed).step({})
    links: list[_ProcessLink] = []

    def link(assignment: Assignment, tell: Tell) -> _ProcessLink:
        links[:] = [each for each in links if not each.ended.is_set()]
        links.append(_ProcessLink(assignment, tell))
        return links[-1]

    try:
        yield Placement(link, workers)
    finally:
        deadline_s = time.monotonic() + _GOODBYE_S
        for each in links:
            each.end(max(deadline_s - time.monotonic(), 0.0))


class _ProcessLink:
    def __init__(self, assignment: Assignment, tell: Tell) -> None:
        self.ended = threading.Event()
        self._tell = tell
        self._pipe, self._far_end = SPAWN.Pipe()
        self._sending = threading.Lock()
        self._process = SPAWN.Process(target=_serve, args=(assignment, self._far_end))

    def start(self) -> None:
        with self._far_end, ctrl_c_held_back():
            self._process.start()
            threading.Thread(target=self._listen, daemon=True).start()

    def send(self, orders: Sequence[Order] | None) -> None:
        with self._sending, suppress(OSError):  # `_listen` tells of a death
            self._pipe.send(orders)

    def stop(self) -> None:
        self.send(None)

    def end(self, patience_s: float) -> None:
        if self._process.pid is not None and not self.ended.wait(patience_s):
            self._process.kill()
            self.ended.wait()

    def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    self._tell(self._pipe.recv())
        finally:
            self._tell(Died(reap(self._process, _GOODBYE_S)))
            self.ended.set()


def _serve(assignment: Assignment, pipe: Connection) -> None:
    """A worker's process, which ends when it is told to or its parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is the report's alone
    if sys.platform != "win32":  # an agent's own children would hold the pipe open, and hide our death
        os.set_inheritable(pipe.fileno(), False)
        os.register_at_fork(after_in_child=pipe.close)
    sending = threading.Lock()

    def tell(news: object) -> None:
        with sending, suppress(OSError):
            pipe.send(news)

    worker = Worker(assignment, tell)
    worker.start_elsewhere()
    with suppress(EOFError, OSError):
        while (orders := pipe.recv()) is not None:
            worker.send(orders)
    worker.stop()
