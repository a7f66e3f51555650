"""The two days before a scene's first tick. A block of them is simulated when it is first read."""

from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
from cachetools import LRUCache, cached

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import Frames, ring_for
from incident_env.engine.state import TICK_S, Call, Clock, Fault, Group, Operation, Service, World
from incident_env.engine.tables import Table, array, from_bytes, table, with_columns
from incident_env.engine.tick import advance
from incident_env.engine.weather import DAY_S, SPELL_TICKS

RETAINED_DAYS = 2
OLDEST_TICK = -int(RETAINED_DAYS * DAY_S / TICK_S)
BLOCK_TICKS = 16 * SPELL_TICKS
WARM_UP_TICKS = 2 * SPELL_TICKS  # that bring the settled world to the traffic of the block's own hour
KEPT_BYTES = 128 << 20  # of blocks, for all the scenes of a process together

_ROWS = (Clock, Service, Group, Operation, Call)


def bytes_of(world: World) -> tuple[bytes, ...]:
    """Of each of its tables but the faults."""
    return tuple(map(np.ndarray.tobytes, world[: len(_ROWS)]))  # type: ignore[arg-type]


def world_from(tables: tuple[bytes, ...], faults: Table[Fault]) -> World:
    return World(*map(from_bytes, _ROWS, tables), faults)  # type: ignore[call-arg]


class Past(NamedTuple):
    tables: tuple[bytes, ...]  # of the world as it settled, but for its faults
    layout: tuple[int, ...] = ()  # which of its groups each of today's was, if some have been split off since

    def laid_out(self, layout: Sequence[int]) -> Self:
        earlier = self.layout
        return self._replace(
            layout=tuple(earlier[each] if earlier and each >= 0 else each for each in layout)
        )

    def services(self) -> Table[Service]:
        """As they were at tick 0."""
        return from_bytes(Service, self.tables[_ROWS.index(Service)])

    def block(self, number: int) -> Frames:
        """The ring of the ticks whose floor division by `BLOCK_TICKS` gives this number."""
        return _simulate(self, number)


def _size(frames: Frames) -> int:
    return sum(array(rows).nbytes for rows in frames)


@cached(LRUCache(KEPT_BYTES, _size), lock=Lock())
def _simulate(past: Past, number: int) -> Frames:
    world = world_from(past.tables, table(Fault, 0))
    # Its pods are those that the scene begins with.
    array(world.services)["spec"][:, Spec.AUTOSCALE_CPU] = 0.0
    array(world.clock)["tick"] = number * BLOCK_TICKS - WARM_UP_TICKS
    frames = ring_for(world, BLOCK_TICKS)
    advance(world, WARM_UP_TICKS - 1 + BLOCK_TICKS, frames)
    return frames._replace(groups=with_columns(frames.groups, past.layout)) if past.layout else frames
