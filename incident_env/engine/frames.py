"""A frame is all that can be observed of one tick. Counters, percentiles and text are derived when read."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.calls import egress, network, own_time, own_view
from incident_env.engine.conditions import note, note_levels
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.state import NONE, Call, Group, Operation, Service, Shares, Slots, World
from incident_env.engine.stocks import success
from incident_env.engine.strays import stray_delay_s, stray_rate
from incident_env.engine.tables import Grid, Short, Single, grid


@dataclass(slots=True)
class GroupFrame:
    """Most fields are those of `Group`. A group that did not exist yet has all zeros."""

    first_slot: Short
    count: Short
    ready: Short  # These are its first pods.
    added: Short  # These are its last.
    node: Short
    rollout: Short
    generation: Short
    revision: Short
    restarts: Short
    old_restarts: Short
    last_exit: Short
    died_with: Short
    born_s: float
    launched_s: Single
    cores: Single  # the limits of each pod
    memory_mb: Single
    # Its requests, over all of its service's operations.
    share: Single
    rate: Single
    served: Single
    error: Single
    latency_s: Single
    spread_s: Single
    # What becomes of any one of them.
    refused: Single
    dropped: Single
    failed: Single
    failed_writes: Single
    early_return: Single
    slowdown: Single
    stretch: Single
    wait_s: Single
    network_s: Single  # the round trip to it, and what its own network adds to its calls
    network_variance: Single
    egress_s: Single
    egress_variance: Single
    # Its resources.
    cpu: Single
    work: Single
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
    # What Kafka's tools report of it.
    extra_topics: Single
    replicas_behind: Single  # share of a broker's partitions
    unread_partitions: Single  # share of a consumer's
    poll_size: Single  # as a share of the usual
    conditions: int
    shares: Shares


@dataclass(slots=True)
class OperationFrame:
    rate: Single
    error: Single
    latency_s: Single
    spread_s: Single
    from_outside: Single  # of its rate: from users or a schedule, and strays for each chronic condition
    stray_rate: Single
    work_s: Single
    wait_s: Single
    # What becomes of a request whichever pod takes it: in its calls, or for being a stray.
    empty: Single
    rest_ok: Single
    rest_s: Single
    rest_variance: Single


@dataclass(slots=True)
class CallFrame:
    rate: Single
    error: Single
    latency_s: Single
    sent: Single  # attempts a second that reach the callee, retries included
    request_size: Single  # in multiples of the usual; 0 unless the caller burdens its peer through it
    # What becomes of any one call that no stray makes.
    wanted: Single
    limit_s: Single
    failed: Single
    unsent: Single
    timeouts: Single
    garbled: Single
    empty: Single
    lost_as: Short
    lost_by: Slots


class Frames(NamedTuple):
    """A ring that the caller owns: tick `t` lands in row `t % rows`, so one row keeps only the latest."""

    groups: Grid[GroupFrame]
    operations: Grid[OperationFrame]
    calls: Grid[CallFrame]


def ring_of(ticks: int, groups: int, operations: int, calls: int) -> Frames:
    return Frames(
        grid(GroupFrame, ticks, groups),
        grid(OperationFrame, ticks, operations),
        grid(CallFrame, ticks, calls),
    )


def ring_for(world: World, ticks: int) -> Frames:
    return ring_of(ticks, len(world.groups), len(world.operations), len(world.calls))


@kernel
def write_frame(world: World, frames: Frames) -> None:
    row = world.clock[0].tick % len(frames.groups)
    for service in world.services:
        _write_service(world, service, frames, row)


@kernel
def write_part(world: World, frames: Frames, target: int) -> None:
    """Write only what one service's own views read: its rows, and those of the clients that pool to it."""
    row = world.clock[0].tick % len(frames.groups)
    for index in range(len(world.services)):
        if index == target or world.services[index].pool_peer == target:
            _write_service(world, world.services[index], frames, row)


@inlined
def _write_service(world: World, service: Service, frames: Frames, row: int) -> None:
    strays = stray_rate(service)
    for index in range(service.first_group, service.end_group):
        group, frame = world.groups[index], frames.groups[row, index]
        _write_pods(group, frame)
        _write_traffic(service, group, frame)
        _write_resources(service, group, frame)
        if strays > 0.0 and frame.ready:
            _add_strays(service, world.operations[service.stray_operation], strays, frame)
    index = service.first_operation
    while index != NONE:
        operation = world.operations[index]
        own_strays = strays if index == service.stray_operation else 0.0
        _write_operation(world, service, operation, own_strays, frames.operations[row, index])
        for call in range(operation.first_call, operation.end_call):
            _write_call(world, operation, world.calls[call], frames.calls[row, call])
        index = operation.next_operation
    if strays > 0.0 and service.stray_call != NONE:
        _add_stray_calls(service, strays, frames.calls[row, service.stray_call])


@inlined
def _write_pods(group: Group, frame: GroupFrame) -> None:
    frame.first_slot, frame.count, frame.ready = group.first_slot, group.count, group.count - group.starting
    frame.node, frame.rollout, frame.generation = group.node, group.rollout, group.generation
    frame.revision = int(group.running[Spec.REVISION])
    frame.cores, frame.memory_mb = group.running[Spec.CPU_CORES], group.running[Spec.MEMORY_MB]
    frame.restarts, frame.old_restarts, frame.last_exit = group.restarts, group.old_restarts, group.last_exit
    frame.born_s, frame.died_with, frame.launched_s = group.born_s, group.died_with, group.launched_s
    frame.added, group.added = group.added, 0


@inlined
def _write_traffic(service: Service, group: Group, frame: GroupFrame) -> None:
    mean_s, variance = own_time(service, group, service.cpu_s, 0.0)
    if service.finished > 0.0:
        off_cpu_s = service.finished_s / service.finished
        mean_s += off_cpu_s
        variance += max(service.finished_square / service.finished - off_cpu_s**2, 0.0)
    taken = 1.0 - group.refused
    frame.share, frame.rate, frame.served = group.share, service.offered * group.share, group.served
    frame.error = 1.0 - taken * (1.0 - group.dropped) * success(service, group)
    frame.latency_s = taken * mean_s
    frame.spread_s = math.sqrt(taken * (variance + group.refused * mean_s**2))
    frame.refused, frame.dropped = group.refused, group.dropped
    frame.failed, frame.failed_writes = group.failed, group.failed_writes
    frame.early_return = group.levers[Lever.EARLY_RETURN]
    frame.slowdown, frame.stretch, frame.wait_s = group.slowdown, group.stretch, group.wait_s
    frame.network_s, frame.network_variance = network(group)
    frame.egress_s, frame.egress_variance = egress(group)


@inlined
def _write_resources(service: Service, group: Group, frame: GroupFrame) -> None:
    frame.cpu, frame.work, frame.disk = group.cpu, group.work, group.disk
    frame.memory, frame.heap = min(group.memory, 1.0), min(group.heap, 1.0)
    frame.threads, frame.leaked_threads = group.threads, group.leaked_threads
    frame.pool, frame.leaked_connections = group.pool, group.leaked_connections
    frame.backlog, frame.hit_rate = group.backlog, group.hit_rate
    frame.lock_wait_s = group.levers[Lever.LOCK_WAIT]
    frame.clock_offset_s = service.clock_offset_s + group.levers[Lever.CLOCK_OFFSET]
    frame.extra_topics, frame.replicas_behind = group.levers[Lever.TOPICS], group.levers[Lever.REPLICA_LAG]
    frame.unread_partitions = group.levers[Lever.IDLE_MEMBERS]
    frame.poll_size = max(1.0 - group.levers[Lever.FETCH_CUT], 0.0)
    frame.conditions = group.conditions
    condition = 0
    while group.conditions >> condition:
        frame.shares[condition] = group.shares[condition]
        condition += 1
    if frame.ready:
        note_levels(service, group, frame)


@inlined
def _add_strays(service: Service, operation: Operation, strays: float, frame: GroupFrame) -> None:
    rate = service.offered + strays * (service.failing_strays + service.slow_strays)
    share, delay_s = strays / rate, stray_delay_s(operation)
    frame.rate = rate * frame.share
    frame.error += (1.0 - frame.error) * share * service.failing_strays
    frame.latency_s += share * service.slow_strays * delay_s
    frame.spread_s = math.sqrt(frame.spread_s**2 + share * service.slow_strays * delay_s**2)
    left, condition = service.chronic, 0
    while left:
        if left & 1:
            note(frame, condition, share)
        left, condition = left >> 1, condition + 1
    if service.chronic >> Condition.LOCK_WAIT.value & 1:
        frame.lock_wait_s += share * delay_s
    if service.chronic >> Condition.STUCK_THREADS.value & 1:  # one in each pod
        frame.leaked_threads = min(frame.leaked_threads + 1.0 / service.threads, 1.0)
        frame.threads = min(frame.threads + 1.0 / service.threads, 1.0)
    if service.chronic >> Condition.CONNECTION_HELD.value & 1:
        frame.leaked_connections = min(frame.leaked_connections + 1.0 / service.pool, 1.0)
        frame.pool = min(frame.pool + 1.0 / service.pool, 1.0)


@inlined
def _write_operation(
    world: World, service: Service, operation: Operation, strays: float, frame: OperationFrame
) -> None:
    error, mean_s, variance = own_view(world, operation)
    rate, failing, late_s, late_square = operation.offered, 0.0, 0.0, 0.0
    if strays > 0.0:
        rate += strays * (service.failing_strays + service.slow_strays)
        failing = strays * service.failing_strays / rate
        late_s = strays * service.slow_strays / rate * stray_delay_s(operation)
        late_square = late_s * stray_delay_s(operation)
    frame.rate, frame.error = rate, error + (1.0 - error) * failing
    frame.latency_s, frame.spread_s = mean_s + late_s, math.sqrt(variance + late_square)
    frame.from_outside, frame.stray_rate = operation.from_outside, strays
    frame.work_s, frame.wait_s = operation.work_s, operation.wait_s
    frame.empty, frame.rest_ok = operation.empty, operation.calls_ok * (1.0 - failing)
    frame.rest_s, frame.rest_variance = operation.calls_s + late_s, operation.calls_variance + late_square


@inlined
def _write_call(world: World, operation: Operation, call: Call, frame: CallFrame) -> None:
    extra = 0.0 if call.burdened == NONE else world.services[call.burdened].direct_rate
    frame.rate, frame.sent = operation.admitted * call.tried + extra, operation.admitted * call.fanout + extra
    frame.request_size = 0.0 if call.burdened == NONE else call.request_size
    frame.error, frame.latency_s = call.error, call.latency_s
    frame.wanted, frame.limit_s = call.wanted, call.limit_s
    frame.failed, frame.unsent = call.error, call.unsent
    frame.timeouts, frame.garbled, frame.empty = call.timeouts, call.garbled, call.empty
    frame.lost_as, frame.lost_by = call.lost_as, call.lost_by


@inlined
def _add_stray_calls(service: Service, strays: float, frame: CallFrame) -> None:
    denied = service.chronic >> Condition.CALL_DENIED.value & 1
    refused = strays * (denied + (service.chronic >> Condition.CALL_FENCED.value & 1))
    if refused > 0.0:
        frame.rate += refused
        frame.error += (1.0 - frame.error) * refused / frame.rate
