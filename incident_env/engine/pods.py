"""The life of pods: edits to the spec, rolling replacement, crashes and the autoscaler."""

import math

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.noise import CRASH_STREAMS, uniform
from incident_env.engine.state import TICK_S, Exit, Group, Service, World

# As in Kubernetes.
FIRST_BACKOFF_S = 10.0
LONGEST_BACKOFF_S = 300.0
BACKOFF_FORGOTTEN_S = 600.0
AUTOSCALER_TOLERANCE = 0.1
AUTOSCALER_TICKS = 4


@entry_point
def edit_spec(world: World, target: int, field: int, value: float) -> None:
    """Set one field of a service's spec, and bring its pods into line."""
    service = world.services[target]
    service.spec[field] = value
    service.edited_s[field] = world.clock[0].tick * TICK_S
    if field == Spec.REPLICAS:
        _resize(world, service, int(value))
        return
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        if group.running[field] != value:
            group.running[field] = value
            if field <= Spec.MEMORY_MB:
                _replace(service, group)
                _hang_up(world, target)
            elif field == Spec.QUERIES:
                group.backlog = group.leaked_threads = 0.0
            elif field == Spec.DISK:  # it doubles
                group.filled_disk = 0.5 * (group.filled_disk - service.base_disk)
            elif field == Spec.CONTENTS:
                group.coldness = 1.0


@inlined
def _hang_up(world: World, client: int) -> None:
    """A store gets back the connections that a client's old pods held."""
    for fault in world.faults:
        if fault.service == client and fault.host != client and fault.lever == Lever.THREAD_LEAK:
            store = world.services[fault.host]
            for index in range(store.first_group, store.end_group):
                world.groups[index].leaked_threads = 0.0


@kernel
def _resize(world: World, service: Service, replicas: int) -> None:
    """New pods join the first group; surplus ones leave it first."""
    service.spec[Spec.REPLICAS] = replicas
    change = replicas
    for index in range(service.first_group, service.end_group):
        change -= world.groups[index].count
    if change > 0:
        group = world.groups[service.first_group]
        group.count += change
        group.starting += change
        group.starting_s = max(group.starting_s, service.start_s)
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        leaving = min(max(-change, 0), group.count)
        group.count -= leaving
        group.starting = max(group.starting - leaving, 0)
        change += leaving


@inlined
def _replace(service: Service, group: Group) -> None:
    """A rolling update: a third of the pods, and at least one, are missing until the new ones are ready."""
    _start_afresh(service, group)
    group.starting = min(max(group.starting, group.count // 3, 1), group.count)
    group.starting_s = service.start_s
    group.generation += 1
    group.backoff_s = 0.0
    group.restarts = 0
    group.last_exit = Exit.NEVER.value


@inlined
def _kill(service: Service, group: Group, exit: int) -> None:
    _start_afresh(service, group)
    group.backoff_s = min(max(2.0 * group.backoff_s, FIRST_BACKOFF_S), LONGEST_BACKOFF_S)
    group.starting = group.count
    group.starting_s = service.start_s + group.backoff_s
    group.restarts += 1
    group.last_exit = exit


@inlined
def _start_afresh(service: Service, group: Group) -> None:
    """All that lived in the process is gone. The disk stays, and so does a consumer's queue."""
    group.leaked_mb = group.leaked_threads = group.leaked_connections = 0.0
    group.memory = group.uptime_s = group.unrouted = 0.0
    group.coldness = 1.0
    if service.queue_limit == 0.0:
        group.backlog = 0.0


@inlined
def _live(world: World, index: int) -> None:
    clock, group = world.clock[0], world.groups[index]
    service = world.services[group.service]
    if group.starting_s <= 0.0:
        group.starting = 0
    if group.levers[Lever.NODE_DOWN] >= 1.0:
        _start_afresh(service, group)
        group.starting, group.last_exit = group.count, Exit.NODE_LOST.value
    elif group.starting < group.count:
        group.uptime_s += TICK_S
        if group.uptime_s > BACKOFF_FORGOTTEN_S:
            group.backoff_s = 0.0
        crash = group.levers[Lever.CRASH]
        if group.memory >= 1.0:
            _kill(service, group, Exit.OUT_OF_MEMORY.value)
        elif crash > 0.0 and uniform(clock.key, CRASH_STREAMS + index, clock.tick) < crash:
            _kill(service, group, Exit.ERROR.value)
    group.starting_s = max(group.starting_s - TICK_S, 0.0)


@inlined
def run_pods(world: World) -> None:
    """Pods come up, die, and are added or taken away by the autoscaler."""
    for index in range(len(world.groups)):
        _live(world, index)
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
