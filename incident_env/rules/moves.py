"""Every action, however it is spelled, comes down to a move."""

from enum import IntEnum
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import Frames
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import NONE, TICK_S, World
from incident_env.engine.tick import advance
from incident_env.rules.table import LOOK_S, REMEDY_S, WAIT_S

LOOK_TICKS = int(LOOK_S / TICK_S)
REMEDY_TICKS = int(REMEDY_S / TICK_S)
WAIT_TICKS = int(WAIT_S / TICK_S)
LONGEST_TICKS = max(LOOK_TICKS, REMEDY_TICKS, WAIT_TICKS)

NEXT = -1.0  # as a change's value: the step that `value_of` takes by default
SHED_SHARE = 0.5
MAX_REPLICAS = 1000


class Verb(IntEnum):
    INVALID = 0
    LOOK = 1
    CHANGE = 2
    DECLARE = 3
    WAIT = 4


class Look(IntEnum):
    HEALTH = 0
    METRICS = 1
    LOGS = 2
    QUERY = 3
    TRACES = 4
    CHANGES = 5


class Move(NamedTuple):
    verb: int
    service: int = NONE  # a look at NONE is a look at all
    aspect: int = NONE  # the Look, or the Spec field to change
    value: float = NEXT


@inlined
def value_of(world: World, move: Move) -> float:
    if move.value != NEXT:
        return move.value
    current = float(world.services[move.service].spec[move.aspect])
    if move.aspect == Spec.REVISION or move.aspect == Spec.CONFIG:
        return max(current - 1.0, 0.0)  # 0 is the oldest that is kept
    if move.aspect == Spec.REPLICAS:
        return min(max(2.0 * current, 1.0), MAX_REPLICAS)
    if move.aspect == Spec.SHED:  # of what is still let in
        return current + SHED_SHARE * (1.0 - current)
    return current + 1.0


@entry_point
def make(world: World, move: Move, frames: Frames) -> None:
    """Make a move and let its time pass."""
    if move.verb == Verb.CHANGE:
        service = world.services[move.service]
        value = value_of(world, move)
        if move.value != NEXT or value != service.spec[move.aspect]:
            edit_spec(world, move.service, move.aspect, value)
        advance(world, REMEDY_TICKS, frames)
    else:
        advance(world, WAIT_TICKS if move.verb == Verb.WAIT else LOOK_TICKS, frames)
