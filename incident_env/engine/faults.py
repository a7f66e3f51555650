"""Faults set their levers. This is all that a fault ever does."""

from incident_env.catalog.vocabulary import STOCK_LEVERS, Spec
from incident_env.engine.jit import inlined
from incident_env.engine.state import NONE, TICK_S, Fault, World

ON_SHARE = 0.6  # of each period of a fault that comes and goes

_STOCK_LEVERS = tuple(lever.value for lever in STOCK_LEVERS)


@inlined
def fills_a_stock(fault: Fault) -> bool:
    return fault.lever in _STOCK_LEVERS


@inlined
def _sits_on(world: World, fault: Fault, index: int) -> bool:
    group = world.groups[index]
    if fault.group != NONE and fault.group != index:
        return False
    if fault.old_code_only and group.running[Spec.REVISION] > 0.0:
        return False
    if fault.seat == Spec.REPLICAS or fault.seat == Spec.SHED:  # no edit removes demand, or a state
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
        host = world.services[fault.host]
        for index in range(host.first_group, host.end_group):
            world.groups[index].levers[fault.lever] = 0.0
            world.groups[index].pulled = False
        if fault.call != NONE:
            world.calls[fault.call].burdened = NONE
    for fault in world.faults:
        since_s = now_s - fault.start_s
        resting = fault.period_s > 0.0 and since_s % fault.period_s > ON_SHARE * fault.period_s
        if since_s > 0.0 and now_s <= fault.end_s and not resting:
            _pull(world, fault, min(1.0, since_s / fault.ramp_s))


@inlined
def _pull(world: World, fault: Fault, strength: float) -> None:
    own = fault.host == fault.service
    if not own and not (is_seated(world, fault) and world.services[fault.service].spec[Spec.REPLICAS] > 0.0):
        return
    host = world.services[fault.host]
    for index in range(host.first_group, host.end_group):
        if not own or _sits_on(world, fault, index):
            world.groups[index].levers[fault.lever] += strength * fault.size
            world.groups[index].pulled = True
    if fault.call != NONE:
        world.calls[fault.call].burdened = fault.host
        world.calls[fault.call].request_size = 1.0 + strength * (fault.request_size - 1.0)
