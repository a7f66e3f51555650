"""The life of pods: edits to the spec, replacement, crashes and the autoscaler."""

import math

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.nodes import open_node
from incident_env.engine.noise import CRASH_STREAMS, SLOTS, uniform
from incident_env.engine.state import BY_THE_OPERATOR, NONE, TICK_S, Exit, Group, Service, World
from incident_env.engine.tables import Table

# As in Kubernetes.
FIRST_BACKOFF_S = 10.0
LONGEST_BACKOFF_S = 300.0
BACKOFF_FORGOTTEN_S = 600.0
AUTOSCALER_TOLERANCE = 0.1
AUTOSCALER_TICKS = 4

DIES_AFTER_S, EARLIEST_LAUNCH_S = 1.0, 2.0  # into a tick


@entry_point
def edit_spec(world: World, target: int, field: int, value: float) -> None:
    """Set one field of a service's spec, and bring its pods into line."""
    service = world.services[target]
    service.spec[field] = value
    service.edited_s[field] = world.clock[0].tick * TICK_S
    if field == Spec.REPLICAS:
        _resize(world, service, int(value))
    elif field == Spec.REVISION:
        service.release_note = BY_THE_OPERATOR
    elif field == Spec.CONFIG:
        service.config_note = BY_THE_OPERATOR
    elif field == Spec.DISK:  # It doubles.
        service.base_disk *= 0.5
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        if field == Spec.REPLICAS or group.running[field] == value:
            continue
        if field <= Spec.MEMORY_MB:
            _roll(world, service, group, field)
        else:
            _apply_in_place(group, field, value)


@inlined
def _apply_in_place(group: Group, field: int, value: float) -> None:
    group.running[field] = value
    if field == Spec.QUERIES:
        group.backlog = group.leaked_threads = 0.0
    elif field == Spec.DISK:
        group.filled_disk, group.kept_disk = 0.5 * group.filled_disk, 0.5 * group.kept_disk
    elif field == Spec.CONTENTS:
        group.coldness = 1.0


@entry_point
def replace_pod(world: World, target: int, slot: int, node: int) -> None:
    """Delete the pods of the group that begins at a slot. The next ones go to `node`, unless that is NONE."""
    service = world.services[target]
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        if group.first_slot == slot and group.count > 0 and (node != NONE or not _is_stranded(world, group)):
            _replace(world, service, group)
            group.starting, group.node = group.count, group.node if node == NONE else node


@inlined
def _is_stranded(world: World, group: Group) -> bool:
    """No pod can start on a node that is lost, and a pinned service's cannot start elsewhere."""
    on_a_named_node = world.services[group.service].pinned and group.node < world.clock[0].reserved_nodes
    return on_a_named_node and group.last_exit == Exit.NODE_LOST and group.levers[Lever.NODE_DOWN] >= 1.0


@kernel
def _roll(world: World, service: Service, group: Group, field: int) -> None:
    """Replace a group's pods with ones that have the spec's new value."""
    if _is_stranded(world, group):
        if field != Spec.NODE:
            return
        for missed in range(Spec.MEMORY_MB.value + 1):
            group.running[missed] = service.spec[missed]
    group.running[field] = service.spec[field]
    group.rollout += 1
    _replace(world, service, group)
    if field == Spec.NODE and service.pinned:
        group.node = open_node(world.clock[0], group.service, int(service.spec[Spec.NODE]))


@kernel
def _replace(world: World, service: Service, group: Group) -> None:
    """A rolling update: a third of the pods, and at least one, are missing until the new ones are ready."""
    _hang_up(world, service, group)
    _start_afresh(service, group)
    group.starting = min(max(group.starting, group.count // 3, 1), group.count)
    group.starting_s = service.start_s
    group.generation += 1
    group.born_s = world.clock[0].tick * TICK_S
    group.node = group.node if service.pinned else NONE
    group.backoff_s = 0.0
    group.restarts = group.old_restarts = 0
    group.last_exit = Exit.NEVER.value


@inlined
def _hang_up(world: World, service: Service, leaving: Group) -> None:
    """A store gets back the connections that a client's old pods held."""
    staying = 0  # pods that are not new, and so hold the rest
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        if group.first_slot != leaving.first_slot and group.born_s < world.clock[0].tick * TICK_S:
            staying += group.count
    for fault in world.faults:
        if fault.service == leaving.service and fault.call != NONE and fault.lever == Lever.THREAD_LEAK:
            store = world.services[fault.host]
            for index in range(store.first_group, store.end_group):
                world.groups[index].leaked_threads *= staying / max(staying + leaving.count, 1)


@kernel
def _resize(world: World, service: Service, replicas: int) -> None:
    """Pods come and go at the highest slots. A consumer's queue stays with the pods that are left."""
    service.spec[Spec.REPLICAS] = replicas
    end = replicas
    for index in range(service.end_group - 1, service.first_group - 1, -1):
        group = world.groups[index]
        count = max(end - group.first_slot, 0)
        end = min(end, group.first_slot)
        if count > 0 and group.count == 0 and not _is_stranded(world, group):
            _replace(world, service, group)
        elif count > group.count:
            group.added = count - group.count
        if count > group.count:
            group.starting_s = max(group.starting_s, service.start_s)
        group.starting, group.count = max(group.starting + count - group.count, 0), count
        if count == 0 and group.first_slot > 0:
            world.groups[index - 1].backlog += group.backlog * (service.queue_limit > 0.0)
            group.backlog = 0.0


@entry_point
def split_group(world: World, parent: int, slot: int, groups: Table[Group]) -> None:
    """Fill `groups`, one longer than the world's, so that a new group begins at a slot of `parent`."""
    for index in range(len(groups)):
        groups[index] = world.groups[index - (index > parent)]  # type: ignore[index]
    for service in world.services:
        service.first_group += service.first_group > parent
        service.end_group += service.end_group > parent
    lower, upper = groups[parent], groups[parent + 1]
    upper.first_slot, upper.old_restarts = slot, 0
    upper.count = lower.first_slot + lower.count - slot
    upper.starting, upper.added = min(lower.starting, upper.count), min(lower.added, upper.count)
    upper.backlog = lower.backlog * upper.count / lower.count
    lower.count, lower.starting = lower.count - upper.count, lower.starting - upper.starting
    lower.added, lower.backlog = lower.added - upper.added, lower.backlog - upper.backlog


@inlined
def _kill(service: Service, group: Group, exit: int, last_words: int) -> None:
    _start_afresh(service, group)
    group.backoff_s = min(max(2.0 * group.backoff_s, FIRST_BACKOFF_S), LONGEST_BACKOFF_S)
    group.starting = group.count
    group.starting_s = service.start_s + group.backoff_s
    group.restarts += 1
    group.last_exit, group.died_with = exit, last_words


@inlined
def _start_afresh(service: Service, group: Group) -> None:
    """All that lived in the process is gone. The disk stays, and so does a consumer's queue."""
    group.leaked_mb = group.leaked_threads = group.leaked_connections = 0.0
    group.memory = group.uptime_s = group.unrouted = 0.0
    group.coldness = 1.0
    if service.queue_limit == 0.0:
        group.backlog = 0.0


@inlined
def _live(world: World, group: Group) -> None:
    clock, service = world.clock[0], world.services[group.service]
    group.died_with, group.launched_s = NONE, 0.0
    if group.starting_s <= 0.0:
        group.starting = 0
    if group.levers[Lever.NODE_DOWN] >= 1.0:
        _start_afresh(service, group)
        group.starting, group.last_exit = group.count, Exit.NODE_LOST.value
    elif group.starting < group.count:
        group.uptime_s += TICK_S
        if group.uptime_s > BACKOFF_FORGOTTEN_S:
            group.backoff_s = 0.0
        crash, stream = group.levers[Lever.CRASH], CRASH_STREAMS + group.service * SLOTS + group.first_slot
        if group.memory >= 1.0:
            _kill(service, group, Exit.OUT_OF_MEMORY.value, Condition.OUT_OF_MEMORY.value)
        elif crash > 0.0 and uniform(clock.key, stream, clock.tick) < crash:
            _kill(service, group, Exit.ERROR.value, group.crashes_with)
    if group.starting_s > 0.0:
        backing_off_s = group.starting_s - service.start_s
        if 0.0 < backing_off_s <= TICK_S:
            group.launched_s = min(max(backing_off_s, EARLIEST_LAUNCH_S), TICK_S - 1.0)
        group.starting_s = max(group.starting_s - TICK_S, 0.0)


@inlined
def run_pods(world: World) -> None:
    """Pods come up, die, and are added or taken away by the autoscaler."""
    for group in world.groups:
        _live(world, group)
    if world.clock[0].tick % AUTOSCALER_TICKS == 0:
        for service in world.services:
            if service.spec[Spec.AUTOSCALE_CPU] > 0.0:
                _autoscale(world, service)


@kernel
def _autoscale(world: World, service: Service) -> None:
    """Up to twice the pods at once, and down by one at a time."""
    ready = busy = 0.0
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        ready += group.count - group.starting
        busy += (group.count - group.starting) * group.cpu
    needed = busy / service.spec[Spec.AUTOSCALE_CPU]
    replicas = service.spec[Spec.REPLICAS]
    if ready == replicas and abs(needed - ready) > AUTOSCALER_TOLERANCE * ready:
        wanted = min(max(math.ceil(needed), replicas - 1.0), 2.0 * replicas)
        wanted = min(max(wanted, service.spec[Spec.AUTOSCALE_MIN]), service.spec[Spec.AUTOSCALE_MAX])
        _resize(world, service, int(wanted))
