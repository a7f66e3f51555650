"""Log records: what one pod writes in one tick.

They are drawn from the frames, so any window can be asked for. A record is a condition with its figures.
`wording` puts it into the words of the pod's software.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from incident_env.catalog.conditions import EFFECTS, OWN_CONDITIONS, STATUSES, Condition, Effect
from incident_env.engine.conditions import has
from incident_env.engine.frames import Frames, GroupFrame
from incident_env.engine.harm import slow_above_s
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.latency import quantile_s
from incident_env.engine.noise import LOG_STREAMS, SLOTS, subkey, uniform
from incident_env.engine.pods import DIES_AFTER_S
from incident_env.engine.queues import CLOCK_LEEWAY_S, LONGEST_PAUSE_S
from incident_env.engine.rounding import double, whole, wide
from incident_env.engine.state import NONE, TICK_S, Service, Wiring
from incident_env.engine.strays import stray_delay_s
from incident_env.engine.tables import Table
from incident_env.telemetry.outcomes import (
    Moment,
    call_trouble,
    failure_of,
    group_of,
    moment_at,
    outcome,
    own_failure,
)
from incident_env.telemetry.steps import write_steps

# Lines that a pod writes in a tick. A logger drops repeats beyond the first two figures.
MOST_ERRORS, MOST_WARNINGS, CHRONIC_LINES = 2.0, 1.0, 0.2
SAMPLED_REQUESTS = 3.5
SAMPLED = -1.0  # as the share of requests to log: as many as `SAMPLED_REQUESTS`
HEAVY = 3.0  # times the usual size of a request, from which its sender says so
STANDING_LIMIT = 2.0  # of a healthy service, in multiples of its usual traffic
STARTS_AFTER_S = 0.5  # from when its pod was made

_REQUEST_STREAMS, _CALL_STREAMS = 1 << 32, 1 << 16  # within a pod's tick; the lowest are the conditions'
_FIRST_CALL_CONDITION = Condition.CALL_DENIED.value


@dataclass(slots=True)
class Record:
    at_s: float  # by the collector's clock
    clock_offset_s: float  # of the process's own
    service: int
    slot: int
    revision: int
    condition: int
    operation: int  # its own, or the one that it calls
    peer: int  # or NONE
    reply: int  # the condition with which that peer answered, or NONE
    status: int
    id: int
    ms: int
    used: int
    limit: int
    pct: int
    seconds: int


@dataclass(slots=True)
class PodSlot:
    service: int
    slot: int


class Pen(NamedTuple):
    """What all the records of one pod's tick have in common."""

    key: int
    tick: int
    service: int
    slot: int
    revision: int
    clock_offset_s: float
    operation: int  # that a record is about, unless it names another


@entry_point
def write_logs(
    wiring: Wiring,
    frames: Frames,
    ticks: tuple[int, int],
    pods: Table[PodSlot],
    request_share: float,
    out: Table[Record],
) -> int:
    """The records of some pods, from the first of `ticks` up to the second, in no order within a tick.

    Returns how many there are, which may be more than `out` has kept. A slot's log is that of whichever pod
    had it, so one pod's own is what lies between its making and its deletion.
    """
    count = 0
    for tick in range(ticks[0], ticks[1]):
        now = moment_at(frames, tick)
        for pod in pods:
            count = write_notices(wiring, now, tick, pod.service, pod.slot, out, count)
            count = write_requests(wiring, now, tick, pod.service, pod.slot, request_share, out, count)
    return count


@inlined
def _key(wiring: Wiring, tick: int, service: int, slot: int) -> int:
    return subkey(wiring.clock[0].key, LOG_STREAMS + service * SLOTS + slot, tick)


@inlined
def _lines(expected: float, key: int, stream: int) -> int:
    return math.floor(expected + uniform(key, stream, -1)) if expected > 0.0 else 0


@kernel
def _begin(out: Table[Record], count: int, pen: Pen, condition: int, stream: int, line: int) -> Record:
    """The next record, with what all have in common. The last row takes whatever does not fit."""
    record, (key, tick, service, slot, revision, offset_s, operation) = out[min(count, len(out) - 1)], pen
    record.at_s, record.clock_offset_s = (tick - 1 + uniform(key, stream, 8 * line)) * TICK_S, offset_s
    record.service, record.slot, record.revision = service, slot, revision
    record.condition, record.operation, record.status = condition, operation, STATUSES[condition]
    record.id = 10_000 + subkey(key, stream, 8 * line + 1) % 90_000
    record.peer = record.reply = NONE
    record.ms = record.used = record.limit = record.pct = record.seconds = 0
    return record


@inlined
def _pen(wiring: Wiring, group: GroupFrame, tick: int, service: int, slot: int) -> Pen:
    operation = wide(wiring.services[service].stray_operation)
    key, offset_s = _key(wiring, tick, service, slot), double(group.clock_offset_s)
    return Pen(key, wide(tick), wide(service), wide(slot), wide(group.revision), offset_s, operation)


@kernel
def write_notices(
    wiring: Wiring, now: Moment, tick: int, number: int, slot: int, out: Table[Record], count: int
) -> int:
    """All but its requests. Returns the count that `out` has come to."""
    service = wiring.services[number]
    index = group_of(service, now, slot)
    if index == NONE:
        return count
    group = now.groups[index]
    pen = _pen(wiring, group, tick, number, slot)
    count = _write_life(group, pen, out, count)
    if slot - group.first_slot >= group.ready:
        return count
    for line in range(_lines(CHRONIC_LINES, pen.key, Condition.CHRONIC.value)):
        _begin(out, count, pen, Condition.CHRONIC.value, Condition.CHRONIC.value, line)
        count += 1
    if group.conditions:
        count = _write_conditions(wiring, now, service, group, pen, out, count)
    operation = service.first_operation
    while operation != NONE:
        for call in range(wiring.operations[operation].first_call, wiring.operations[operation].end_call):
            count = _write_call(wiring, now, group, wide(call), pen, out, count)
        operation = wiring.operations[operation].next_operation
    return count


@inlined
def _write_life(group: GroupFrame, pen: Pen, out: Table[Record], count: int) -> int:
    began_s, slot = (pen.tick - 1) * TICK_S, pen.slot
    added = slot >= group.first_slot + group.count - group.added
    born = began_s <= group.born_s < began_s + TICK_S
    if born and group.generation > 0:
        count = _write_event(out, count, pen, Condition.STOPPED.value, group.born_s)
    if added or born:
        started_s = max(group.born_s, began_s) + STARTS_AFTER_S
        count = _write_event(out, count, pen, Condition.STARTED.value, started_s)
    if group.died_with != NONE:
        count = _write_event(out, count, pen, wide(group.died_with), began_s + DIES_AFTER_S)
    if group.launched_s > 0.0:
        count = _write_event(out, count, pen, Condition.STARTED.value, began_s + group.launched_s)
    return count


@kernel
def _write_event(out: Table[Record], count: int, pen: Pen, condition: int, at_s: float) -> int:
    _begin(out, count, pen, condition, condition, 0).at_s = at_s
    return count + 1


@kernel
def _write_conditions(
    wiring: Wiring, now: Moment, service: Service, group: GroupFrame, pen: Pen, out: Table[Record], count: int
) -> int:
    requests = group.rate / group.ready * TICK_S
    strays = now.operations[service.stray_operation].stray_rate * group.share / group.ready * TICK_S
    for condition in range(OWN_CONDITIONS):
        told_by_calls = condition == Condition.BAD_PAYLOAD or condition == Condition.POOL_EMPTY
        if told_by_calls or not has(group, condition):
            continue
        chronic = service.chronic >> condition & 1 != 0
        if condition >= _FIRST_CALL_CONDITION:  # Its other calls' troubles are told call by call.
            expected = strays * chronic
        elif EFFECTS[condition] >= Effect.REFUSES.value:
            expected = min(requests * group.shares[condition], MOST_ERRORS)
        else:  # A process notices these even while it has no requests.
            expected = min(max(requests, 1.0) * group.shares[condition], MOST_WARNINGS)
        for line in range(_lines(expected, pen.key, condition)):
            record = _begin(out, count, pen, condition, condition, line)
            stray = chronic and group.shares[condition] <= 2.0 * service.stray_share
            _add_figures(wiring, now, service, group, record, stray)
            count += 1
    return count


@kernel
def _add_figures(
    wiring: Wiring, now: Moment, service: Service, group: GroupFrame, record: Record, stray: bool
) -> None:
    condition = record.condition
    if not stray and condition < _FIRST_CALL_CONDITION:
        record.operation = _busiest(wiring, now, service, EFFECTS[condition] == Effect.FAILS_WRITES)
    usual, frame = wiring.operations[record.operation], now.operations[record.operation]
    took_s = stray_delay_s(usual) if stray else frame.latency_s
    if condition == Condition.LOCK_WAIT and not stray:
        took_s = group.lock_wait_s
    took_s = min(took_s, LONGEST_PAUSE_S) if condition == Condition.MEMORY_PRESSURE else took_s
    record.ms = whole(1000 * took_s)
    record.pct = whole(100 * group.memory)
    record.used = record.limit = int(service.threads)
    if condition == Condition.STUCK_THREADS:
        record.used = max(whole(group.leaked_threads * service.threads), 1)
    elif condition == Condition.MANY_TOPICS:
        record.used = whole(group.extra_topics)
    elif condition == Condition.THROTTLED:  # A stray's burst has passed a limit that users stay well under.
        standing = 100 * math.ceil(STANDING_LIMIT * service.usual_pod_rate * service.usual_replicas / 100)
        record.limit = standing if stray else whole(group.rate / group.share * (1.0 - group.refused))
    elif condition == Condition.BAD_TIMESTAMP:  # A stray's own clock is wrong, by however much.
        record.seconds = 1 + record.id % 900 if stray else whole(abs(group.clock_offset_s) - CLOCK_LEEWAY_S)
    elif condition == Condition.BACKGROUND_WORK:
        record.pct = min(5 + max(int(record.at_s / (2 * TICK_S)), 0), 99)
    elif condition == Condition.CONNECTION_HELD:
        record.peer = service.pool_peer
    elif condition >= _FIRST_CALL_CONDITION:
        record.operation, record.reply = wiring.calls[service.stray_call].callee, condition
        record.peer = wiring.operations[record.operation].service


@inlined
def _busiest(wiring: Wiring, now: Moment, service: Service, writes: bool) -> int:
    """The operation that takes most of its CPU, among those that write if `writes`."""
    busiest, most, index = service.first_operation, -1.0, service.first_operation
    while index != NONE:
        cores = now.operations[index].rate * now.operations[index].work_s
        if cores > most and (wiring.operations[index].writes or not writes):
            busiest, most = index, cores
        index = wiring.operations[index].next_operation
    return busiest


@inlined
def _write_call(
    wiring: Wiring, now: Moment, group: GroupFrame, index: int, pen: Pen, out: Table[Record], count: int
) -> int:
    call, frame = wiring.calls[index], now.calls[index]
    calls = frame.rate * group.share / group.ready * TICK_S
    condition, share, reply = call_trouble(wiring, now, group, index)
    if share > 0.0:
        most = MOST_ERRORS if EFFECTS[condition] == Effect.FAILS else MOST_WARNINGS
        count = _write_about(
            wiring, now, group, index, pen, (condition, reply), min(calls * share, most), out, count
        )
    if frame.empty > 0.0:
        empty, lines = (Condition.CALL_EMPTY.value, NONE), min(calls * frame.empty, MOST_WARNINGS)
        count = _write_about(wiring, now, group, index, pen, empty, lines, out, count)
    if frame.request_size > HEAVY:
        heavy = Condition.CALL_HEAVY.value, NONE
        count = _write_about(wiring, now, group, index, pen, heavy, min(calls, MOST_WARNINGS), out, count)
    if call.after_miss != NONE:
        cache = wiring.services[wiring.operations[wiring.calls[call.after_miss].callee].service]
        held = now.groups[cache.first_group]
        if held.ready and held.hit_rate < cache.best_hit_rate / 2:
            missed = Condition.CACHE_MISSES.value, NONE
            count = _write_about(
                wiring, now, group, wide(call.after_miss), pen, missed, min(calls, MOST_WARNINGS), out, count
            )
    return count


@kernel
def _write_about(
    wiring: Wiring,
    now: Moment,
    group: GroupFrame,
    index: int,
    pen: Pen,
    trouble: tuple[int, int],
    expected: float,
    out: Table[Record],
    count: int,
) -> int:
    """`trouble` is the condition of a call, and that of the reply to it."""
    stream, callee = _CALL_STREAMS * (1 + trouble[0]) + index, wiring.calls[index].callee
    for line in range(_lines(expected, pen.key, stream)):
        record, frame = _begin(out, count, pen, trouble[0], stream, line), now.calls[index]
        record.operation, record.peer, record.reply = callee, wiring.operations[callee].service, trouble[1]
        record.ms = whole(1000 * (frame.limit_s if trouble[0] == Condition.CALL_TIMEOUT else frame.latency_s))
        record.used = record.limit = int(wiring.services[record.service].pool)
        record.pct = whole(100 - 100 * now.groups[wiring.services[record.peer].first_group].hit_rate)
        count += 1
    return count


@kernel
def write_requests(
    wiring: Wiring,
    now: Moment,
    tick: int,
    number: int,
    slot: int,
    share: float,
    out: Table[Record],
    count: int,
) -> int:
    """A share of its requests, drawn from the distributions that its metrics describe."""
    service = wiring.services[number]
    index = group_of(service, now, slot)
    if index == NONE or slot - now.groups[index].first_slot >= now.groups[index].ready:
        return count
    group = now.groups[index]
    pen, per_pod = _pen(wiring, group, tick, number, slot), group.share / group.ready * TICK_S
    if share == SAMPLED:
        share = min(SAMPLED_REQUESTS * group.ready / max(group.rate * TICK_S, 1e-9), 1.0)
    operation = service.first_operation
    while operation != NONE:
        stream = _REQUEST_STREAMS + operation
        for line in range(_lines(now.operations[operation].rate * per_pod * share, pen.key, stream)):
            record = _begin(out, count, pen, Condition.REQUEST.value, stream, line)
            record.operation = operation
            luck = uniform(pen.key, stream, 8 * line + 2), uniform(pen.key, stream, 8 * line + 3)
            if _serve(wiring, now, group, record, luck):
                count += 1
                if service.logs_steps and luck[0] >= group.refused:
                    count = write_steps(wiring, now, group, subkey(pen.key, stream, 8 * line + 4), out, count)
        operation = wiring.operations[operation].next_operation
    return count


@inlined
def _shortest_timeout_s(wiring: Wiring, now: Moment, operation: int) -> float:
    """Of its calls that time out. A request that fails so has waited at least this long."""
    shortest_s = math.inf
    for call in range(wiring.operations[operation].first_call, wiring.operations[operation].end_call):
        if now.calls[call].timeouts > 1e-6 and not wiring.calls[call].soft:
            shortest_s = min(shortest_s, double(now.calls[call].limit_s))
    return shortest_s if shortest_s < math.inf else 0.0


@inlined
def _serve(wiring: Wiring, now: Moment, group: GroupFrame, record: Record, luck: tuple[float, float]) -> bool:
    """Fill in how a request went. Returns whether it got as far as the process."""
    if luck[0] < group.refused:
        refusal = own_failure(group, False, Effect.REFUSES.value)[0]
        record.condition, record.status = Condition.REQUEST_FAILED.value, STATUSES[refusal]
        return bool(refusal != Condition.HANDSHAKE)
    error, mean_s, variance = outcome(wiring, now, group, record.operation)
    took_s = quantile_s(mean_s, math.sqrt(variance), luck[1])
    record.ms, record.status = whole(1000 * took_s), 200
    if luck[0] < error:
        record.condition = Condition.REQUEST_FAILED.value
        failure = failure_of(wiring, now, group, record.operation)
        record.status = STATUSES[failure]
        if failure == Condition.CALL_TIMEOUT:
            record.ms = max(record.ms, whole(1000 * _shortest_timeout_s(wiring, now, record.operation)))
    elif took_s > slow_above_s(wiring.operations[record.operation].usual_s, wiring.clock[0].latency_factor):
        record.condition = Condition.REQUEST_SLOW.value
    return True
