"""Child processes that leave Ctrl-C to their parent."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

SPAWN = multiprocessing.get_context("spawn")  # a fork would copy our threads' locks, and our files'


@contextmanager
def ctrl_c_held_back() -> Iterator[None]:
    """A terminal sends Ctrl-C to children too. One started in here never hears it, even while it loads."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # which, left to the first `start`, would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def reap(process: BaseProcess, patience_s: float) -> str:
    """Wait for a process to end, kill it if it does not, and say how it ended."""
    process.join(patience_s)
    process.kill()
    process.join()
    code = process.exitcode or 0
    return f"signal {-code}: {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
