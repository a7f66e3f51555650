"""Every action, however it is spelled, comes down to moves."""

from enum import IntEnum
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.harm import cannot_ship
from incident_env.engine.jit import inlined
from incident_env.engine.pods import edit_spec, replace_pod
from incident_env.engine.state import NONE, TICK_S, Service, World
from incident_env.rules.table import LOOK_S, QUOTA, REMEDY_S, WAIT_S

LOOK_TICKS = int(LOOK_S / TICK_S)
REMEDY_TICKS = int(REMEDY_S / TICK_S)
WAIT_TICKS = int(WAIT_S / TICK_S)

NEXT = -1.0  # as a change's value: the step that `value_of` takes by default
SHED_SHARE = 0.5
MAX_REPLICAS = 1000
_ROUNDING = 1e-9


class Verb(IntEnum):
    INVALID = 0
    LOOK = 1
    CHANGE = 2
    DECLARE = 3
    WAIT = 4
    GLANCE = 5  # a look at one of many services that were shown together


class Move(NamedTuple):
    verb: int
    service: int = NONE  # a look at NONE is a look at all
    aspect: int = NONE  # the Look, or the Spec field to change
    value: float = NEXT
    # The slot of the one pod to delete. The aspect is then PROCESS, or NODE with its successor's as value.
    pod: int = NONE


@inlined
def _most_pods(service: Service) -> float:
    """The quota is on cores, so larger pods leave room for fewer."""
    cores = float(service.spec[Spec.CPU_CORES])
    if cores * service.usual_replicas <= service.usual_cores:
        return QUOTA * service.usual_replicas
    return float(int(QUOTA * service.usual_cores / cores + _ROUNDING))


@inlined
def value_of(world: World, move: Move) -> float:
    service = world.services[move.service]
    current = float(service.spec[move.aspect])
    if move.aspect == Spec.REPLICAS:
        return min(max(2.0 * current, 1.0) if move.value == NEXT else move.value, _most_pods(service))
    if move.aspect == Spec.AUTOSCALE_MIN or move.aspect == Spec.AUTOSCALE_MAX:
        return min(move.value, _most_pods(service))
    if move.aspect == Spec.CPU_CORES:
        pods = max(service.spec[Spec.REPLICAS], service.spec[Spec.AUTOSCALE_MAX], service.usual_replicas)
        return min(move.value, max(QUOTA * service.usual_cores / float(pods), current))
    if move.value != NEXT:
        return move.value
    if move.aspect == Spec.REVISION or move.aspect == Spec.CONFIG:
        return max(current - 1.0, 0.0)  # 0 is the oldest that is kept
    if move.aspect == Spec.SHED:  # of what is still let in
        return current + SHED_SHARE * (1.0 - current)
    return current + 1.0


@inlined
def change(world: World, move: Move) -> None:
    if move.pod != NONE:
        replace_pod(world, move.service, move.pod, int(move.value) if move.aspect == Spec.NODE else NONE)
        return
    value = value_of(world, move)
    idle = move.value == NEXT and value == world.services[move.service].spec[move.aspect]
    if not idle and not (move.aspect == Spec.REVISION and cannot_ship(world, move.service)):
        edit_spec(world, move.service, move.aspect, value)


@inlined
def ticks_of(verb: int) -> int:
    return REMEDY_TICKS if verb == Verb.CHANGE else WAIT_TICKS if verb == Verb.WAIT else LOOK_TICKS
