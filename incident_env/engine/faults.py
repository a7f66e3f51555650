"""Faults set their levers. This is all that a fault ever does."""

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import NODE_LEVERS, STOCK_LEVERS, Lever, Spec
from incident_env.engine.jit import inlined
from incident_env.engine.rounding import wide
from incident_env.engine.state import NONE, TICK_S, Fault, Group, World

ON_SHARE = 0.6  # of each period of a fault that comes and goes
TEMPORARY_DISK = 0.02  # share of a flooded disk that is logs and temporary files, and not data

_STOCK_LEVERS = tuple(lever.value for lever in STOCK_LEVERS)
_NODE_LEVERS = tuple(lever.value for lever in NODE_LEVERS)


@inlined
def fills_a_stock(fault: Fault) -> bool:
    return fault.lever in _STOCK_LEVERS


@inlined
def _sits_on(fault: Fault, group: Group) -> bool:
    """Whether a group of the fault's own service uses its seat."""
    if fault.slot >= 0 and fault.slot != group.first_slot:
        return False
    if fault.old_code_only and group.running[Spec.REVISION] > 0.0:
        return False
    if fault.seat == Spec.REPLICAS or fault.seat == Spec.SHED:  # No edit removes demand, or a state.
        return True
    if fault.seat == Spec.NODE:
        return group.node == fault.node
    if fault.seat == Spec.PROCESS:  # It ends with the pods. After a crash, the same state builds up again.
        return group.generation == fault.seat_value and group.count > 0
    return bool(group.running[fault.seat] == fault.seat_value)


@inlined
def is_seated(world: World, fault: Fault) -> bool:
    """Whether any of its service's pods still uses what the fault is attached to."""
    service = world.services[fault.service]
    seated = False
    for index in range(service.first_group, service.end_group):
        seated |= _sits_on(fault, world.groups[index])
    return seated


@inlined
def _reach(world: World, fault: Fault) -> range:
    """The groups whose levers it may pull."""
    host = world.services[fault.host]
    everyone = fault.node != NONE and fault.lever in _NODE_LEVERS
    return range(
        0 if everyone else wide(host.first_group), len(world.groups) if everyone else wide(host.end_group)
    )


@inlined
def set_levers(world: World) -> None:
    now_s = world.clock[0].tick * TICK_S
    for fault in world.faults:
        for index in _reach(world, fault):
            world.groups[index].levers[fault.lever] = 0.0
            world.groups[index].pulled = False
        if fault.call != NONE:
            world.calls[fault.call].burdened = world.services[fault.host].burdened_operation = NONE
    for fault in world.faults:
        since_s = now_s - fault.start_s
        resting = fault.period_s > 0.0 and since_s % fault.period_s > ON_SHARE * fault.period_s
        if since_s > 0.0 and now_s <= fault.end_s and not resting and _has_a_source(world, fault):
            _pull(world, fault, min(1.0, since_s / fault.ramp_s))


@inlined
def _has_a_source(world: World, fault: Fault) -> bool:
    """A burden on a peer comes from the seated pods, and one on a neighbour from those on the node."""
    if fault.host == fault.service:
        return True
    service = world.services[fault.service]
    found = False
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        near = fault.node == NONE or fault.call != NONE or group.node == fault.node
        found |= group.count > 0 and near and _sits_on(fault, group)
    return found


@inlined
def _strikes(fault: Fault, group: Group) -> bool:
    if fault.host != fault.service and (fault.call != NONE or fault.node == NONE):
        return group.service == fault.host
    if group.service == fault.service:
        return fault.host == fault.service and _sits_on(fault, group)
    return group.node == fault.node and (fault.seat == Spec.NODE or fault.host != fault.service)


@inlined
def _pull(world: World, fault: Fault, strength: float) -> None:
    host, on_peer = world.services[fault.host], fault.host != fault.service
    for index in _reach(world, fault):
        group = world.groups[index]
        if _strikes(fault, group):
            group.levers[fault.lever] += strength * fault.size
            group.pulled = True
            if fault.lever == Lever.CRASH:
                group.crashes_with = _last_words(fault)
            elif fault.lever == Lever.DISK_GROWTH and on_peer:  # What a client writes stays.
                group.kept_disk = max(group.kept_disk, group.filled_disk - TEMPORARY_DISK)
    if fault.call != NONE:
        call = world.calls[fault.call]
        call.burdened, call.request_size = fault.host, 1.0 + strength * (fault.request_size - 1.0)
        if fault.lever == Lever.CPU_WORK and world.operations[call.callee].service == fault.host:
            host.burdened_operation, host.burden = call.callee, strength * fault.size


@inlined
def _last_words(fault: Fault) -> int:
    """A process that input kills says something else than one that cannot start."""
    if fault.seat == Spec.OFFSET:
        return Condition.CRASHED_ON_MESSAGE.value
    return Condition.CRASHED_ON_REQUEST.value if fault.call != NONE else Condition.CRASHED.value
