"""A frame is what one tick leaves behind. Counters, percentiles and text are derived when they are read."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.calls import own_time, own_view
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import NONE, Group, Service, World
from incident_env.engine.stocks import success
from incident_env.engine.tables import Grid, Short, Single


@dataclass(slots=True)
class GroupFrame:
    count: Short
    ready: Short
    generation: Short
    revision: Short
    restarts: Short
    last_exit: Short
    failures: int
    rate: Single
    refused: Single
    error: Single
    latency_s: Single
    spread_s: Single
    cpu: Single
    work: Single
    idle_work: Single
    memory: Single
    heap: Single
    threads: Single
    leaked_threads: Single
    pool: Single
    leaked_connections: Single
    backlog: Single
    disk: Single
    hit_rate: Single
    lock_wait_s: Single
    clock_offset_s: Single


@dataclass(slots=True)
class OperationFrame:
    rate: Single
    error: Single
    latency_s: Single
    spread_s: Single


@dataclass(slots=True)
class CallFrame:
    rate: Single
    error: Single
    timeouts: Single
    latency_s: Single
    sent: Single  # attempts a second that reach the callee, retries included
    request_size: Single  # in multiples of the usual; 0 unless the caller burdens its peer through it


class Frames(NamedTuple):
    """A ring that the caller owns: tick `t` lands in row `t % rows`, so one row keeps only the latest."""

    groups: Grid[GroupFrame]
    operations: Grid[OperationFrame]
    calls: Grid[CallFrame]


@kernel
def write_frame(world: World, frames: Frames) -> None:
    row = world.clock[0].tick % len(frames.groups)
    for index in range(len(world.groups)):
        group = world.groups[index]
        _write_traffic(world.services[group.service], group, frames.groups[row, index])
        _write_state(world.services[group.service], group, frames.groups[row, index])
    for index in range(len(world.operations)):
        operation = world.operations[index]
        frame = frames.operations[row, index]
        frame.rate = operation.offered
        frame.error, frame.latency_s, variance = own_view(world, operation)
        frame.spread_s = math.sqrt(variance)
        for call_index in range(operation.first_call, operation.end_call):
            call = world.calls[call_index]
            call_frame = frames.calls[row, call_index]
            extra = 0.0 if call.burdened == NONE else world.services[call.burdened].direct_rate
            call_frame.rate = operation.admitted * call.tried + extra
            call_frame.sent = operation.admitted * call.fanout + extra
            call_frame.request_size = 0.0 if call.burdened == NONE else call.request_size
            call_frame.error = call.error
            call_frame.timeouts = call.timeouts
            call_frame.latency_s = call.latency_s


@inlined
def _write_traffic(service: Service, group: Group, frame: GroupFrame) -> None:
    """The group's requests, over all of its service's operations."""
    mean_s, variance = own_time(service, group, service.cpu_s, 0.0)
    if service.finished > 0.0:
        off_cpu_s = service.finished_s / service.finished
        mean_s += off_cpu_s
        variance += max(service.finished_square / service.finished - off_cpu_s**2, 0.0)
    taken = 1.0 - group.refused
    frame.rate = service.offered * group.share
    frame.refused = group.refused
    frame.error = 1.0 - taken * (1.0 - group.dropped) * success(service, group)
    frame.latency_s = taken * mean_s
    frame.spread_s = math.sqrt(taken * (variance + group.refused * mean_s**2))
    frame.failures = group.failures


@inlined
def _write_state(service: Service, group: Group, frame: GroupFrame) -> None:
    frame.count = group.count
    frame.ready = group.count - group.starting
    frame.generation = group.generation
    frame.revision = int(group.running[Spec.REVISION])
    frame.restarts = group.restarts
    frame.last_exit = group.last_exit
    frame.cpu = group.cpu
    frame.work = group.work
    frame.idle_work = group.levers[Lever.IDLE_WORK]
    frame.memory = min(group.memory, 1.0)
    frame.heap = min(group.heap, 1.0)
    frame.threads = group.threads
    frame.leaked_threads = group.leaked_threads
    frame.pool = group.pool
    frame.leaked_connections = group.leaked_connections
    frame.backlog = group.backlog
    frame.disk = min(service.base_disk + group.filled_disk, 1.0)
    frame.hit_rate = group.hit_rate
    frame.lock_wait_s = group.levers[Lever.LOCK_WAIT]
    frame.clock_offset_s = group.levers[Lever.CLOCK_OFFSET]
