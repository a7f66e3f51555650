"""Ends work that the library does not count, such as sorting a large file again and again.

It is the last line of defence: where a command is stopped by time, another run may stop it elsewhere.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from incident_env.shell.bash.host import Budget

MAX_CPU_S = 3.0  # of the library, for one command. A typical command needs a thousandth of it.
_INTERVAL_S = 0.05


@contextmanager
def watched(budget: Budget, is_in_library: Callable[[], bool], stop: Callable[[], None]) -> Iterator[None]:
    """Sample this thread's processor time, which neither a busy machine nor a slow tool adds to."""
    cpu_s, ended = _clock_of_this_thread(), threading.Event()

    def watch() -> None:
        before_s = cpu_s()
        while not ended.wait(_INTERVAL_S):
            now_s = cpu_s()
            if is_in_library():
                budget.cpu_s += min(now_s - before_s, _INTERVAL_S)
                if budget.cpu_s > MAX_CPU_S:
                    stop()
            before_s = now_s

    watcher = threading.Thread(target=watch, name="watchdog", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _clock_of_this_thread() -> Callable[[], float]:
    if not hasattr(time, "pthread_getcpuclockid"):  # macOS and Windows can read only the whole process's.
        return time.process_time
    clock = time.pthread_getcpuclockid(threading.get_ident())
    return lambda: time.clock_gettime(clock)
