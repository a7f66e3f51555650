"""Compiled: what one pod or one service sees of a timeline's frames."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from incident_env.backends.prometheus.flows import OK, Flow
from incident_env.engine.frames import Frames, GroupFrame
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.latency import cut_off
from incident_env.engine.queues import NOTICEABLE
from incident_env.engine.state import NONE, UNREACHABLE, Failure, Service, World
from incident_env.engine.tables import Grid, Table, Vector
from incident_env.telemetry.gauges import Gauges, read_service

_Indices = NDArray[np.int64]

_NO_ERROR = 1e-6  # a smaller share is the frames' rounding


class Outcome(IntEnum):
    SUCCESS = OK
    ERROR = 1
    TIMEOUT = 2
    UNAUTHORIZED = 3
    THROTTLED = 4
    UNREACHABLE = 5
    UNAVAILABLE = 6


@dataclass(slots=True)
class Tap:
    """A pod's requests of one operation, or its calls to one peer."""

    group: int
    ordinal: int
    first_tick: int
    last_tick: int
    operation: int  # NONE for calls
    first_member: int  # its stretch of the members: all its service's operations, or the calls
    end_member: int
    detailed: bool  # whether it tells the ways in which requests fail
    outcomes: int  # filled in: a bit for each that occurs


@entry_point
def read_flows(
    world: World,
    now: Frames,
    past: Frames,
    ticks: _Indices,
    rows: _Indices,
    taps: Table[Tap],
    members: _Indices,
    flows: Grid[Flow],
) -> None:
    for column in range(len(rows)):
        frames, row = now if rows[column] >= 0 else past, abs(rows[column])
        for index in range(len(taps)):
            tap, flow = taps[index], flows[index, column]
            group = frames.groups[row, tap.group]
            flow.alive = tap.first_tick <= ticks[column] <= tap.last_tick and tap.ordinal < group.ready
            if not flow.alive and column > 0:
                continue
            if tap.operation == NONE:
                _calls(world, frames, row, tap, members, flow)
            else:
                _requests(frames, row, tap, members, flow)
            if flow.error < _NO_ERROR:
                flow.error, flow.failure = 0.0, OK
            elif tap.detailed:
                flow.failure = _own_failure(group) or _failure_of_calls(world, frames, row, tap.operation)
            tap.outcomes |= 1 << flow.failure


@inlined
def _requests(frames: Frames, row: int, tap: Tap, members: _Indices, flow: Flow) -> None:
    """Frames have figures by group and by operation. An operation's are scaled to add up to the group's."""
    group, operation = frames.groups[row, tap.group], frames.operations[row, tap.operation]
    rate = errors = seconds = 0.0
    for member in range(tap.first_member, tap.end_member):
        sibling = frames.operations[row, members[member]]
        rate += sibling.rate
        errors += sibling.rate * sibling.error
        seconds += sibling.rate * sibling.latency_s
    share = operation.rate / rate if rate > 0.0 else 1.0 / (tap.end_member - tap.first_member)
    slowness = group.latency_s * rate / seconds if seconds > 0.0 else 1.0
    flow.rate = share * group.rate / max(group.ready, 1)
    flow.error = min(operation.error * group.error * rate / errors, 1.0) if errors > 0.0 else group.error
    flow.latency_s, flow.spread_s = operation.latency_s * slowness, operation.spread_s * slowness
    flow.failure = Outcome.ERROR.value


@inlined
def _calls(world: World, frames: Frames, row: int, tap: Tap, members: _Indices, flow: Flow) -> None:
    service, pods = world.services[world.groups[tap.group].service], 0
    for group in range(service.first_group, service.end_group):
        pods += frames.groups[row, group].ready
    rate = errors = timeouts = seconds = 0.0
    for member in range(tap.first_member, tap.end_member):
        call = frames.calls[row, members[member]]
        rate += call.rate
        errors += call.rate * call.error
        timeouts += call.rate * call.timeouts
        seconds += call.rate * call.latency_s
    if rate > 0.0:
        flow.rate, flow.error, flow.latency_s = rate / max(pods, 1), min(errors / rate, 1.0), seconds / rate
        flow.failure = Outcome.TIMEOUT.value if 2.0 * timeouts > errors else Outcome.ERROR.value


@inlined
def _own_failure(group: GroupFrame) -> int:
    """These and the next are the statuses that its logs give."""
    if group.failures & Failure.SHED.value:
        return Outcome.UNAVAILABLE.value
    if group.failures & Failure.THROTTLED.value:
        return Outcome.THROTTLED.value
    if group.failures & (Failure.BAD_TIMESTAMP.value | Failure.DENIED.value):
        return Outcome.UNAUTHORIZED.value
    return Outcome.UNAVAILABLE.value if group.failures & Failure.QUEUE_FULL.value else OK


@inlined
def _failure_of_calls(world: World, frames: Frames, row: int, operation: int) -> int:
    for index in range(world.operations[operation].first_call, world.operations[operation].end_call):
        call = frames.calls[row, index]
        if world.calls[index].soft or call.error <= NOTICEABLE:
            continue
        if call.timeouts > call.error / 4:
            return Outcome.TIMEOUT.value
        callee = world.services[world.operations[world.calls[index].callee].service]
        failures = frames.groups[row, callee.first_group].failures
        if failures & UNREACHABLE:
            return Outcome.UNREACHABLE.value
        if failures & Failure.THROTTLED.value:
            return Outcome.THROTTLED.value
    return Outcome.ERROR.value


@entry_point
def read_services(
    services: Table[Service], now: Frames, past: Frames, rows: _Indices, indices: _Indices, out: Grid[Gauges]
) -> None:
    """Each service's dashboard, in zeroed rows."""
    for column in range(len(rows)):
        groups = now.groups if rows[column] >= 0 else past.groups
        for place in range(len(indices)):
            read_service(services, groups, indices[place], abs(rows[column]), out[place, column])


@entry_point
def read_lateness(latencies_s: Vector, spreads_s: Vector, limits_s: Vector, out: Vector) -> None:
    """The share of each row's requests that take longer than its limit."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            mean_s, spread_s = latencies_s[row, column], spreads_s[row, column]
            out[row, column] = cut_off(mean_s, spread_s**2, limits_s[row])[0]
