"""A timeout that is started again at every message, for the price of reading the clock."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Idleness:
    """Moving one of the loop's timers costs a twentieth of a step. This one looks up only when it is due."""

    def __init__(self, timeout: asyncio.Timeout, limit_s: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._timeout = timeout
        self._limit_s = limit_s
        self._since_s: float | None = self._loop.time()
        self.timer = self._loop.call_later(limit_s, self._look_up)

    def pause(self) -> None:
        self._since_s = None

    def restart(self) -> None:
        self._since_s = self._loop.time()

    def _look_up(self) -> None:
        now_s = self._loop.time()
        due_s = (now_s if self._since_s is None else self._since_s) + self._limit_s
        if due_s <= now_s:
            self._timeout.reschedule(now_s)
        else:
            self.timer = self._loop.call_at(due_s, self._look_up)


@asynccontextmanager
async def idle_timeout(limit_s: float) -> AsyncIterator[Idleness]:
    """Raises `TimeoutError` once `limit_s` has passed with no `restart`, unless it is paused."""
    async with asyncio.timeout(None) as timeout:
        idleness = Idleness(timeout, limit_s)
        try:
            yield idleness
        finally:
            idleness.timer.cancel()
