"""Running work that may be long, so that no session waits for another's to end."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

MAX_THREADS = 16  # which also bounds the memory that commands hold at once
HEAD_START_S = 0.01

_Value = TypeVar("_Value")


class Threads:
    """Each piece of work starts when the one before it has ended, or has had its head start.

    Short work so runs in order, without threads competing for the interpreter. Long work shares it.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="episode")
        self._queue = threading.Lock()
        self._latest_ended = threading.Event()
        self._latest_ended.set()

    def submit(self, work: Callable[[], _Value]) -> Future[_Value]:
        return self._pool.submit(self._in_turn, work)

    def _in_turn(self, work: Callable[[], _Value]) -> _Value:
        with self._queue:
            self._latest_ended.wait(HEAD_START_S)
            ended = self._latest_ended = threading.Event()
        try:
            return work()
        finally:
            ended.set()
