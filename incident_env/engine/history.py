"""Every frame of a world since it settled."""

from collections.abc import Sequence

from incident_env.engine.frames import Frames, ring_for
from incident_env.engine.state import World
from incident_env.engine.tables import extend, with_columns

USUAL = 0  # the tick that holds the healthy steady state

_SPARE_TICKS = 16


class History:
    def __init__(self, world: World, ticks: int) -> None:
        self.frames = ring_for(world, ticks + 1)

    def reserve(self, last_tick: int) -> None:
        """Make room up to `last_tick`, so that the ring never wraps."""
        if last_tick >= len(self.frames.groups):
            ticks = last_tick + max(_SPARE_TICKS, last_tick // 8)
            groups, operations, calls = self.frames
            self.frames = Frames(extend(groups, ticks), extend(operations, ticks), extend(calls, ticks))

    def lay_out(self, layout: Sequence[int]) -> None:
        """Make room for groups that have just been split off, and so had no pods until now."""
        self.frames = self.frames._replace(groups=with_columns(self.frames.groups, layout))


class Forgetful(History):
    """For a copy of a world that is only played ahead. Its ring keeps the latest frame."""

    def __init__(self, world: World) -> None:
        super().__init__(world, 0)

    def reserve(self, last_tick: int) -> None:
        pass
