"""Every frame of a world since it settled."""

from incident_env.engine.frames import Frames, ring_for
from incident_env.engine.state import World
from incident_env.engine.tables import extend, with_blank_column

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

    def add_group(self, place: int) -> None:
        """Make room for a group that has just been split off, and so had no pods until now."""
        self.frames = self.frames._replace(groups=with_blank_column(self.frames.groups, place))
