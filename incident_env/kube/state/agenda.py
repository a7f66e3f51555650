"""What the controllers of a cluster have to do now, and what they have to do later."""

import math
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any

Reconcile = Callable[[Any, Any], None]  # of a cluster and a key
Work = tuple[Reconcile, Any]


class Agenda:
    def __init__(self) -> None:
        self.queue: dict[Work, None] = {}
        self.parked: dict[Work, None] = {}  # Its daemon is down.
        self._timers: list[tuple[float, int, Work]] = []
        self._due_s: dict[Work, float] = {}
        self._serial = 0

    def copy(self) -> "Agenda":
        twin = Agenda()
        twin.queue, twin.parked, twin._serial = self.queue.copy(), self.parked.copy(), self._serial
        twin._timers, twin._due_s = self._timers.copy(), self._due_s.copy()
        return twin

    def wake(self, reconcile: Reconcile, key: Any = None) -> None:
        self.queue[reconcile, key] = None

    def at(self, due_s: float, reconcile: Reconcile, key: Any = None) -> None:
        """Only the earliest of its timers is kept, since a reconcile sets whichever it still needs."""
        work = reconcile, key
        if due_s < self._due_s.get(work, math.inf):
            self._due_s[work], self._serial = due_s, self._serial + 1
            heappush(self._timers, (due_s, self._serial, work))

    def next_s(self) -> float:
        return self._timers[0][0] if self._timers else math.inf

    def ring(self, now_s: float) -> None:
        """Queue the work that is due."""
        while self._timers and self._timers[0][0] <= now_s:
            due_s, _, work = heappop(self._timers)
            if self._due_s.get(work) == due_s:
                del self._due_s[work]
                self.queue[work] = None

    def resume(self) -> None:
        self.queue |= self.parked
        self.parked = {}
