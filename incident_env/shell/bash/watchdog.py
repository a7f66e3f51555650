"""Ends work that the library does not count, such as sorting a large file again and again.

It is the last line of defence: where a command is stopped from here, another run may stop it elsewhere.
"""

import mmap
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from incident_env.shell.bash.host import Budget

MAX_CPU_S = 3.0  # of the library, for one command. A typical command needs a thousandth of it.
MAX_GROWTH_BYTES = 200 * 2**20  # of the process, while the library works on a command that is slow
_SLOW_S = 0.08
_INTERVAL_S = 0.025


class _Watch:
    """Samples one thread's processor time, which neither a busy machine nor a slow tool adds to."""

    def __init__(self, budget: Budget, is_in_library: Callable[[], bool], stop: Callable[[], None]) -> None:
        self._budget, self._is_in_library, self._stop = budget, is_in_library, stop
        self._cpu_s = _clock_of_this_thread()
        self._before_s = self._cpu_s()
        self._resident_before: int | None = None
        self._growth = 0

    def sample(self) -> None:
        now_s = self._cpu_s()
        spent_s, self._before_s = now_s - self._before_s, now_s
        if not self._is_in_library():
            self._resident_before = None
            return
        self._budget.cpu_s += min(spent_s, _INTERVAL_S)
        if self._budget.cpu_s > _SLOW_S:
            resident = _resident_bytes()
            self._growth += resident - (self._resident_before or resident)
            self._resident_before = resident
        if self._budget.cpu_s > MAX_CPU_S or self._growth > MAX_GROWTH_BYTES:
            self._stop()


class _Watchdog:
    """One thread serves all commands, since starting one costs more than a short command does."""

    def __init__(self) -> None:
        self._lock, self._watches, self._running = threading.Lock(), set[_Watch](), False

    def add(self, watch: _Watch) -> None:
        with self._lock:
            self._watches.add(watch)
            if not self._running:
                threading.Thread(target=self._run, name="watchdog", daemon=True).start()
                self._running = True

    def remove(self, watch: _Watch) -> None:
        with self._lock:
            self._watches.remove(watch)

    def _run(self) -> None:
        while True:
            time.sleep(_INTERVAL_S)
            with self._lock:
                if not self._watches:
                    self._running = False
                    return
                for watch in self._watches:
                    watch.sample()


_WATCHDOGS: dict[int, _Watchdog] = {}  # by process, since a fork leaves the thread behind


@contextmanager
def watched(budget: Budget, is_in_library: Callable[[], bool], stop: Callable[[], None]) -> Iterator[None]:
    watchdog, watch = _WATCHDOGS.setdefault(os.getpid(), _Watchdog()), _Watch(budget, is_in_library, stop)
    watchdog.add(watch)
    try:
        yield
    finally:
        watchdog.remove(watch)


def _clock_of_this_thread() -> Callable[[], float]:
    if sys.platform != "linux":  # Elsewhere, another thread can read only the whole process's.
        return time.process_time
    clock = time.pthread_getcpuclockid(threading.get_ident())
    return lambda: time.clock_gettime(clock)


def _resident_bytes() -> int:
    """Zero where the system does not say."""
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
