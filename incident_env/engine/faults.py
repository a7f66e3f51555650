"""Faults set their levers. This is all that a fault ever does."""

from incident_env.catalog.vocabulary import STOCK_LEVERS, Lever, Spec
from incident_env.engine.jit import inlined
from incident_env.engine.state import NONE, TICK_S, Fault, World

_LEVERS = len(Lever)
_STOCK_LEVERS = tuple(lever.value for lever in STOCK_LEVERS)


@inlined
def fills_a_stock(fault: Fault) -> bool:
    fills = False
    for lever in _STOCK_LEVERS:
        fills |= fault.sizes[lever] > 0.0
    return fills


@inlined
def _sits_on(world: World, fault: Fault, index: int) -> bool:
    group = world.groups[index]
    if fault.group != NONE and fault.group != index:
        return False
    if fault.seat == Spec.REPLICAS:  # demand
        return True
    # Whatever replaces the pods ends the processes. A crash does not: the same state builds up again.
    in_use = group.generation if fault.seat == Spec.PROCESS else group.running[fault.seat]
    return bool(in_use == fault.seat_value)


@inlined
def is_seated(world: World, fault: Fault) -> bool:
    """Whether any pod still uses what the fault is attached to."""
    service = world.services[fault.service]
    seated = False
    for index in range(service.first_group, service.end_group):
        seated |= _sits_on(world, fault, index)
    return seated


@inlined
def set_levers(world: World) -> None:
    now_s = world.clock[0].tick * TICK_S
    for fault in world.faults:
        service = world.services[fault.service]
        for index in range(service.first_group, service.end_group):
            for lever in range(_LEVERS):
                world.groups[index].levers[lever] = 0.0
    for fault in world.faults:
        if not fault.start_s < now_s <= fault.end_s:
            continue
        strength = min(1.0, (now_s - fault.start_s) / fault.ramp_s)
        service = world.services[fault.service]
        for index in range(service.first_group, service.end_group):
            if _sits_on(world, fault, index):
                for lever in range(_LEVERS):
                    world.groups[index].levers[lever] += strength * fault.sizes[lever]
