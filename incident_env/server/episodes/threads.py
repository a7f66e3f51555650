"""Running work that may be long, so that no session waits for another's to end."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from incident_env.pacing import PAUSE, STEP_ASIDE

MAX_THREADS = 16  # which also bounds the memory that commands hold at once
HEAD_START_S = 0.01  # Work is short until it has used this much processor time.
LONGEST_PAUSE_S = 0.25
LEAST_SHARE = 0.1  # of the time that long work runs, however much short work there is

_Value = TypeVar("_Value")


class Threads:
    """Each piece of work starts when the one before it has ended, or has had its head start.

    Short work so runs in order, without threads competing for the interpreter. Long work pauses for it
    wherever it calls `give_way`, since an equal share would leave too little for hundreds of sessions.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="episode")
        self._queue = threading.Lock()
        self._latest_ended = threading.Event()
        self._latest_ended.set()
        self._short: set[threading.Event] = set()  # the work that has a thread, and is not known to be long
        self._started: set[threading.Event] = set()  # the part of that whose turn has come
        self._short_changed = threading.Condition()

    def submit(self, work: Callable[[], _Value]) -> Future[_Value]:
        return self._pool.submit(self._in_turn, work)

    def _in_turn(self, work: Callable[[], _Value]) -> _Value:
        ended = threading.Event()
        self._short.add(ended)
        with self._queue:
            # Each piece slows the others. If that soon started yet another, a stall would feed itself.
            self._latest_ended.wait(HEAD_START_S * len(self._started) ** 2)
            self._latest_ended = ended
            self._started.add(ended)
        runs_until_s = time.thread_time() + HEAD_START_S

        def pause() -> None:
            nonlocal runs_until_s
            if time.thread_time() > runs_until_s:
                self._end_turn(ended)
                owed_s = 0.0 if self._short_work_has_passed() else LEAST_SHARE * LONGEST_PAUSE_S
                runs_until_s = time.thread_time() + owed_s

        PAUSE.set(pause)
        STEP_ASIDE.set(lambda: self._end_turn(ended))
        try:
            return work()
        finally:
            self._end_turn(ended)

    def _end_turn(self, ended: threading.Event) -> None:
        with self._short_changed:
            self._short.discard(ended)
            self._started.discard(ended)
            ended.set()
            if not self._short:
                self._short_changed.notify_all()

    def _short_work_has_passed(self) -> bool:
        """Wait for that, and say whether it came in time."""
        with self._short_changed:
            return self._short_changed.wait_for(lambda: not self._short, LONGEST_PAUSE_S)
