"""Every action, however it is spelled, comes down to a move."""

from enum import IntEnum
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import Frames
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import NONE, TICK_S, World
from incident_env.engine.tick import advance
from incident_env.rules.table import LOOK_S, REMEDY_S

LOOK_TICKS = int(LOOK_S / TICK_S)
REMEDY_TICKS = int(REMEDY_S / TICK_S)
NEXT = -1.0  # as a change's value: the previous revision or config, or a fresh one of anything else


class Verb(IntEnum):
    INVALID = 0
    LOOK = 1
    CHANGE = 2
    DECLARE = 3


class Look(IntEnum):
    HEALTH = 0
    METRICS = 1
    LOGS = 2
    QUERY = 3


class Move(NamedTuple):
    verb: int
    service: int = NONE
    aspect: int = NONE  # the Look, or the Spec field to change
    value: float = NEXT


@inlined
def _value(world: World, move: Move) -> float:
    if move.value != NEXT:
        return move.value
    current = float(world.services[move.service].spec[move.aspect])
    if move.aspect == Spec.REVISION or move.aspect == Spec.CONFIG:
        return max(current - 1.0, 0.0)  # 0 is the oldest that is kept
    return current + 1.0


@entry_point
def make(world: World, move: Move, frames: Frames) -> None:
    """Make a move and let its time pass."""
    if move.verb == Verb.CHANGE:
        service = world.services[move.service]
        value = _value(world, move)
        if move.value != NEXT or value != service.spec[move.aspect]:
            edit_spec(world, move.service, move.aspect, value)
    advance(world, REMEDY_TICKS if move.verb == Verb.CHANGE else LOOK_TICKS, frames)
