"""Every frame of a world since it settled, and Python's way to read them."""

from itertools import starmap

from incident_env.engine.frames import CallFrame, Frames, GroupFrame, OperationFrame
from incident_env.engine.state import World
from incident_env.engine.tables import array, extend, grid

USUAL = 0  # the tick that holds the healthy steady state

_SPARE_TICKS = 16


class History:
    def __init__(self, world: World, ticks: int) -> None:
        self.frames = Frames(
            grid(GroupFrame, ticks + 1, len(world.groups)),
            grid(OperationFrame, ticks + 1, len(world.operations)),
            grid(CallFrame, ticks + 1, len(world.calls)),
        )

    def reserve(self, last_tick: int) -> None:
        """Make room up to `last_tick`, so that the ring never wraps."""
        if last_tick >= len(self.frames.groups):
            ticks = last_tick + max(_SPARE_TICKS, last_tick // 8)
            groups, operations, calls = self.frames
            self.frames = Frames(extend(groups, ticks), extend(operations, ticks), extend(calls, ticks))

    def groups(self, tick: int, span: slice) -> list[GroupFrame]:
        return list(starmap(GroupFrame, array(self.frames.groups)[tick, span].tolist()))

    def operation(self, tick: int, index: int) -> OperationFrame:
        return OperationFrame(*array(self.frames.operations).item(tick, index))

    def call(self, tick: int, index: int) -> CallFrame:
        return CallFrame(*array(self.frames.calls).item(tick, index))
