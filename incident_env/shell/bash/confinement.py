"""The limits that a worker puts on itself. It is ended when it passes one."""

import faulthandler
import mmap
import os
import signal
import sys
import threading
from functools import cache

if sys.platform != "win32":
    import resource

MAX_GROWTH_BYTES = 400 * 2**20
MAX_LEFT_BYTES = 64 * 2**20  # of growth that one command may leave to the next
MAX_STALL_S = 60.0  # by the real clock, for a command that waits without using the processor


def confine() -> None:
    threading.stack_size(8 * 2**20)
    if sys.platform == "win32":
        return
    timers = (signal.SIGPROF, signal.SIGALRM)
    for number in timers:  # The parent may have ignored or blocked them.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, timers)
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0}
    if _size_bytes():
        limits[resource.RLIMIT_AS] = _size_bytes() + MAX_GROWTH_BYTES
    for which, wanted in limits.items():
        inherited = resource.getrlimit(which)[0]
        most = wanted if inherited == resource.RLIM_INFINITY else min(wanted, inherited)
        resource.setrlimit(which, (most, most))
    _start_bytes()


def has_grown() -> bool:
    return _size_bytes() > _start_bytes() + MAX_LEFT_BYTES


def start_timers(cpu_s: float) -> None:
    cpu_s = max(cpu_s, 1e-6)
    if sys.platform == "win32":  # It has no timer of processor time.
        faulthandler.dump_traceback_later(cpu_s, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, cpu_s)
        signal.setitimer(signal.ITIMER_REAL, MAX_STALL_S)


def stop_timers() -> None:
    if sys.platform == "win32":
        faulthandler.cancel_dump_traceback_later()
    else:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


@cache
def _start_bytes() -> int:
    return _size_bytes()


def _size_bytes() -> int:
    """Zero where the system neither tells it nor limits it."""
    return int(os.pread(_sizes(), 64, 0).split()[0]) * mmap.PAGESIZE if sys.platform == "linux" else 0


@cache
def _sizes() -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)
