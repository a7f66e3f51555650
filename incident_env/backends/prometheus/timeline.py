"""Frames for any tick that Prometheus retains, those before the scene's first included.

That past is a twin of the world with no faults and a noise of its own, played backwards from the same settled
state. So it has the scatter and the drift of the scene's healthy start, and joins it without a step.
"""

from bisect import bisect
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import Frames
from incident_env.engine.history import USUAL
from incident_env.engine.state import TICK_S, Fault
from incident_env.engine.tables import array, fill, table
from incident_env.world.draws import key_of
from incident_env.world.scene import Scene
from incident_env.world.system import System

RETAINED_DAYS = 2  # before the scene's first tick
OLDEST_TICK = -int(RETAINED_DAYS * 86_400 / TICK_S)

_TWIN_TICKS = (32, 112, 256, 499)  # it is played only as far as is read; beyond the last, it runs to and fro
_TO_AND_FRO = np.concatenate([np.arange(_TWIN_TICKS[-1]), np.arange(_TWIN_TICKS[-1])[::-1]])
_PAST_ROWS = -1 - np.resize(_TO_AND_FRO, 1 - OLDEST_TICK)[::-1]  # the last is for tick 0


class Timeline:
    """Column 0 holds what is usual, and the others the ticks from `first` to `last`."""

    def __init__(self, scene: Scene, first: int, last: int) -> None:
        self.first, self.now = first, scene.history.frames
        self.ticks = np.arange(first - 1, last + 1)
        self.rows = self.ticks.copy()  # of the scene's frames, or negated of the twin's
        self.past, self._past_end = self.now, 1 + max(min(last, 0) - first + 1, 0)
        if first <= 0:
            length = _TWIN_TICKS[bisect(_TWIN_TICKS, -first, hi=len(_TWIN_TICKS) - 1)]
            clock = array(scene.world.clock)
            self.past = _twin(scene.system, scene.key, clock["traffic"].item(), clock["noise"].item(), length)
            self.rows[1 : self._past_end] = _PAST_ROWS[first - 1 :][: self._past_end - 1]
        self.rows[0] = USUAL

    def column(self, tick: int) -> int:
        return tick - self.first + 1

    def frames(self, kind: Literal["groups", "operations"], indices: NDArray[Any]) -> NDArray[Any]:
        """A row of frames for each index."""
        now, past = array(getattr(self.now, kind)), array(getattr(self.past, kind))
        places = np.abs(self.rows)[:, None] * now.shape[1] + indices
        frames: NDArray[Any] = now.take(places, mode="clip")
        if self._past_end > 1:
            past.take(places[1 : self._past_end], out=frames[1 : self._past_end], mode="clip")
        return frames.T


@lru_cache(maxsize=16)
def _twin(system: System, key: int, traffic: float, noise: float, ticks: int) -> Frames:
    world = system.new_world(table(Fault, 0))
    fill(world.clock, 0, key=key_of(key, "past"), traffic=traffic, noise=noise)
    # Its pods stay those that the scene begins with.
    array(world.services)["spec"][:, Spec.AUTOSCALE_CPU] = 0.0
    twin = Scene(system, world)
    twin.advance(ticks)
    return twin.history.frames
