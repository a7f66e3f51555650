"""A service's figures at one tick, over all its replica groups, rounded as a dashboard shows them.

These are compiled because most steps of an episode read them.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Status
from incident_env.engine.conditions import share_of
from incident_env.engine.frames import CallFrame, GroupFrame
from incident_env.engine.harm import LATE_OBJECTIVE, slow_above_s
from incident_env.engine.history import USUAL
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.latency import quantile_s
from incident_env.engine.rounding import double, rounded, whole
from incident_env.engine.state import Clock, Service
from incident_env.engine.tables import Grid, Table

QUIET_RATE = 0.05  # below this many requests a second, there are too few to measure
THROTTLED_CPU = 0.99  # the kernel stops a container just short of its limit
STATUSES: tuple[Status, ...] = ("healthy", "degraded", "down")


@dataclass(slots=True)
class Gauges:
    status: int  # an index of STATUSES
    ready: int
    replicas: int
    restarts: int
    conditions: int  # a bit for each that some pod is in
    request_rate: float
    error_rate: float
    latency_p99_ms: float
    throttled_rate: float
    tls_error_rate: float
    cpu_pct: float
    cpu_per_request: float  # in multiples of the usual
    memory_pct: float
    heap_pct: float
    disk_pct: float
    threads_active: int  # for each pod
    threads_max: int
    pool_active: int  # these and the rest are for all pods together
    pool_max: int
    pool_leaked: int
    clients_active: int  # connections to a store
    clients_max: int
    clients_stale: int
    queued_messages: int
    cache_miss_rate: float
    lock_wait_ms: float
    clock_offset_s: float


@dataclass(slots=True)
class CallGauges:
    """A service's calls to another, as it sees them."""

    request_rate: float
    error_rate: float
    latency_ms: float


@entry_point
def read_gauges(
    clock: Table[Clock],
    services: Table[Service],
    groups: Grid[GroupFrame],
    index: int,
    tick: int,
    out: Table[Gauges],
) -> None:
    """Fill two zeroed rows: the figures at `tick`, and the usual ones."""
    now, usual = out[0], out[1]
    read_service(services, groups, index, tick, now)
    read_service(services, groups, index, USUAL, usual)
    now.status = status_of(clock[0], now, usual)


@entry_point
def read_statuses(
    clock: Table[Clock], services: Table[Service], groups: Grid[GroupFrame], tick: int, out: Table[Gauges]
) -> None:
    """Each service has two zeroed rows, now and usual, which get no more than its status needs."""
    for index in range(len(services)):
        now, usual = out[2 * index], out[2 * index + 1]
        _read_pods(services[index], groups, tick, now)
        _read_traffic(services[index], groups, tick, now)
        _read_pods(services[index], groups, USUAL, usual)
        _read_traffic(services[index], groups, USUAL, usual)
        now.status = status_of(clock[0], now, usual)


@inlined
def status_of(clock: Clock, now: Gauges, usual: Gauges) -> int:
    failing = now.error_rate > clock.error_objective
    slow = now.latency_p99_ms / 1000 > slow_above_s(usual.latency_p99_ms / 1000, clock.latency_factor)
    return 2 if now.ready == 0 else int(now.ready < now.replicas or failing or slow)


@kernel
def read_service(
    services: Table[Service], groups: Grid[GroupFrame], index: int, tick: int, out: Gauges
) -> None:
    service = services[index]
    _read_pods(service, groups, tick, out)
    _read_traffic(service, groups, tick, out)
    _read_resources(service, groups, tick, out)
    leaked = pooled = 0  # a store's connections, as its clients count them
    for client in services:
        if client.pool_peer == index:
            for group in range(client.first_group, client.end_group):
                leaked += _leaked_connections(client, groups[tick, group])
                pooled += _busy_connections(client, groups[tick, group])
    out.clients_active = min(max(out.clients_active + leaked, pooled), int(service.threads) * out.ready)


@inlined
def _busy_connections(service: Service, frame: GroupFrame) -> int:
    return math.ceil(frame.pool * service.pool * frame.ready)


@inlined
def _leaked_connections(service: Service, frame: GroupFrame) -> int:
    return whole(frame.leaked_connections * service.pool * frame.ready)


@inlined
def _read_pods(service: Service, groups: Grid[GroupFrame], tick: int, out: Gauges) -> None:
    for group in range(service.first_group, service.end_group):
        frame = groups[tick, group]
        out.ready += frame.ready
        out.replicas += frame.count
        out.restarts += frame.restarts * frame.count + frame.old_restarts * (frame.count > 0)


@inlined
def _read_traffic(service: Service, groups: Grid[GroupFrame], tick: int, out: Gauges) -> None:
    rate = errors = seconds = square = throttled = handshakes = 0.0
    for group in range(service.first_group, service.end_group):
        frame = groups[tick, group]
        group_rate = float(frame.rate)
        rate += group_rate
        errors += group_rate * frame.error
        seconds += group_rate * frame.latency_s
        square += group_rate * (frame.latency_s**2 + frame.spread_s**2)
        throttled += group_rate * share_of(frame, Condition.THROTTLED.value)
        handshakes += group_rate * share_of(frame, Condition.HANDSHAKE.value)
        out.conditions |= frame.conditions if frame.ready or not out.ready else 0
    out.request_rate = rounded(rate, 10)
    out.throttled_rate = rounded(throttled, 1000)
    out.tls_error_rate = rounded(handshakes, 1000)
    if rate >= QUIET_RATE:
        out.error_rate = rounded(errors / rate, 10_000)
    if rate >= QUIET_RATE and out.ready:
        mean_s = seconds / rate
        spread_s = math.sqrt(max(square / rate - mean_s**2, 0.0))
        p99_s = quantile_s(mean_s, spread_s, 1.0 - LATE_OBJECTIVE)
        # The fit of a mixture can pass that of its worst part.
        if service.end_group - service.first_group > 1:
            p99_s = min(p99_s, _worst_p99_s(service, groups, tick))
        out.latency_p99_ms = rounded(1000 * p99_s, 10)


@inlined
def _worst_p99_s(service: Service, groups: Grid[GroupFrame], tick: int) -> float:
    worst_s = 0.0
    for group in range(service.first_group, service.end_group):
        frame = groups[tick, group]
        p99_s = quantile_s(double(frame.latency_s), double(frame.spread_s), 1.0 - LATE_OBJECTIVE)
        worst_s = max(worst_s, p99_s)
    return worst_s


@inlined
def _read_resources(service: Service, groups: Grid[GroupFrame], tick: int, out: Gauges) -> None:
    cpu = work = memory = heap = threads = hits = lock_wait_s = offset_s = disk = 0.0
    for group in range(service.first_group, service.end_group):
        frame = groups[tick, group]
        weight = frame.ready / max(out.ready, 1)
        cpu += weight * min(float(frame.cpu), THROTTLED_CPU)
        work += weight * frame.work
        memory += weight * frame.memory
        heap += weight * frame.heap
        threads += weight * frame.threads
        hits += weight * frame.hit_rate
        lock_wait_s += weight * frame.lock_wait_s
        offset_s += weight * frame.clock_offset_s
        disk = max(disk, frame.disk)
        out.pool_active += _busy_connections(service, frame)
        out.pool_leaked += _leaked_connections(service, frame)
        out.clients_stale += whole(frame.leaked_threads * service.threads * frame.ready)
        out.queued_messages += whole(frame.backlog)
    out.cpu_pct = rounded(100 * cpu, 10)
    out.cpu_per_request = rounded(work, 100)
    out.memory_pct = rounded(100 * memory, 10)
    out.heap_pct = rounded(100 * heap, 10)
    out.disk_pct = rounded(100 * disk, 10)
    out.threads_max = int(service.threads)
    out.threads_active = min(math.ceil(threads * service.threads), out.threads_max)
    out.pool_max = int(service.pool) * out.replicas
    out.clients_active = math.ceil(threads * service.threads * out.ready)
    out.clients_max = out.threads_max * out.replicas
    out.cache_miss_rate = rounded(1.0 - hits, 1000)
    out.lock_wait_ms = rounded(1000 * lock_wait_s, 1000)
    out.clock_offset_s = rounded(offset_s, 100)


@entry_point
def read_call_gauges(
    calls: Grid[CallFrame], wiring: NDArray[np.int32], tick: int, out: Table[CallGauges]
) -> None:
    """`wiring` pairs each call with its peer. A peer has two zeroed rows to fill: now and usual."""
    for wire in range(len(wiring)):
        for usual in range(2):
            frame, row = calls[USUAL if usual else tick, wiring[wire, 0]], out[2 * wiring[wire, 1] + usual]
            row.request_rate += frame.rate
            row.error_rate += frame.rate * frame.error
            row.latency_ms += frame.rate * frame.latency_s * 1000
    for row in out:
        per_request = 1.0 / row.request_rate if row.request_rate >= QUIET_RATE else 0.0
        row.request_rate = rounded(row.request_rate, 10)
        row.error_rate = rounded(row.error_rate * per_request, 10_000)
        row.latency_ms = rounded(row.latency_ms * per_request, 10)
