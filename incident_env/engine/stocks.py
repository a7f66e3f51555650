"""Stocks move: memory, threads, connections, disk, a cache's contents and a consumer's lag."""

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.jit import inlined
from incident_env.engine.queues import memory_pressure
from incident_env.engine.state import TICK_S, Group, Service, World

TICK_MIN = TICK_S / 60.0
REFILL = 0.7  # share of a cache's empty room that a tick of fetched misses fills
RECYCLED = 0.3  # share of a disk's logs and temporary files that a tick frees, once nothing holds it
THREAD_MEMORY = 0.1  # share of the base memory that a full set of busy threads adds


@inlined
def success(service: Service, group: Group) -> float:
    """The share of the requests that a group starts which end well."""
    if service.finished == 0.0:
        return 1.0 - group.failed
    writes = service.writes / service.finished
    survived = (1.0 - group.failed) * (1.0 - writes * group.failed_writes)
    return survived * service.finished_ok / service.finished


@inlined
def move_stocks(world: World) -> None:
    for group in world.groups:
        service = world.services[group.service]
        _fill_disk(service, group)
        pods = group.count - group.starting
        if pods == 0:
            group.memory = group.heap = 0.0
            continue
        limit_mb = group.running[Spec.MEMORY_MB]
        leaks = group.levers[Lever.MEMORY_LEAK] + group.levers[Lever.THREAD_LEAK]
        if leaks + group.levers[Lever.CONNECTION_LEAK] > 0.0:
            _leak(service, group, group.served * success(service, group) / pods)
        base_mb = service.base_memory_mb * (1.0 + THREAD_MEMORY * group.threads + group.drift)
        group.heap = (base_mb + group.leaked_mb) / limit_mb
        group.memory = group.heap + max(1.0 - group.heap, 0.0) * group.levers[Lever.MEMORY_HELD]
        group.coldness = max(group.coldness * (1.0 - REFILL * service.refill), group.levers[Lever.FLUSH])
        if service.queue_limit > 0.0:  # a message that fails is delivered again
            failed = group.served * (1.0 - success(service, group)) * TICK_S
            group.backlog = min(group.backlog + failed, service.queue_limit)


@inlined
def _leak(service: Service, group: Group, completed_per_pod: float) -> None:
    """A leak grows with the requests that complete, so a service that cannot work hardly leaks."""
    minutes = TICK_MIN * completed_per_pod / service.usual_pod_rate if service.usual_pod_rate > 0.0 else 0.0
    allocating = (1.0 - memory_pressure(service, group)) ** 2  # a full heap is slow to take more
    group.leaked_mb += group.levers[Lever.MEMORY_LEAK] * group.running[Spec.MEMORY_MB] * minutes * allocating
    group.leaked_threads = min(group.leaked_threads + group.levers[Lever.THREAD_LEAK] * minutes, 1.0)
    lost = group.levers[Lever.CONNECTION_LEAK] * minutes
    group.leaked_connections = min(group.leaked_connections + lost, 1.0)


@inlined
def _fill_disk(service: Service, group: Group) -> None:
    growth = group.levers[Lever.DISK_GROWTH]
    if growth > 0.0:
        group.filled_disk = min(group.filled_disk + growth * TICK_MIN, 1.0 - service.base_disk + 1e-9)
    else:
        group.filled_disk -= RECYCLED * (group.filled_disk - group.kept_disk)
