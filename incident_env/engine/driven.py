"""A tick of a world whose pods a cluster starts and stops, and what that cluster has to hear of it."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.frames import Frames
from incident_env.engine.harm import is_behind
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.state import NONE, TICK_S, World
from incident_env.engine.tables import Vector
from incident_env.engine.tick import advance

DEGRADED = 0.25  # what an answer that lacks an optional part counts for, beside one that fails


class Sign(IntEnum):
    """A bit for each thing that a kubelet notices about a group."""

    DIED = 1
    SLOW = 2  # Its requests wait for longer than its probes do.
    NODE_DOWN = 4


@entry_point
def driven_tick(
    world: World, frames: Frames, patience_s: Vector, signs: NDArray[np.int8], losses: Vector
) -> bool:
    """Gives whether any group's `signs` have changed. `losses` gets the requests harmed at each operation."""
    advance(world, 1, frames)
    changed = False
    for index in range(len(world.groups)):
        group = world.groups[index]
        now = Sign.DIED.value * (group.died_with != NONE)
        now |= Sign.SLOW.value * (group.count > group.starting and group.wait_s > patience_s[index])
        now |= Sign.NODE_DOWN.value * (group.count > 0 and group.levers[Lever.NODE_DOWN] >= 1.0)
        changed |= now != signs[index]
        signs[index] = now
    _count_losses(world, losses)
    return changed


@inlined
def _count_losses(world: World, losses: Vector) -> None:
    for index in range(len(world.operations)):
        operation, rate = world.operations[index], 0.0
        service = world.services[operation.service]
        if operation.entry:
            rate = operation.offered * (operation.error + (1.0 - operation.error) * operation.late)
        elif service.queue_limit > 0.0 and is_behind(world, service):
            rate = operation.offered
        for call in world.calls[operation.first_call : operation.end_call]:
            if call.soft:
                rate += DEGRADED * operation.admitted * min(call.tried, 1.0) * call.error
        losses[index] = rate * TICK_S
