"""Each look, written into the features. It reads the frames and the world that the text is made from."""

import numpy as np

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.calls import garbled, own_view
from incident_env.engine.harm import lag_s
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.noise import TRACE_STREAMS
from incident_env.engine.queues import PRESSURE_FROM
from incident_env.engine.state import NONE, TICK_S, Failure, Operation, World
from incident_env.engine.tables import Table
from incident_env.rules.moves import Look
from incident_env.telemetry.gauges import QUIET_RATE, Gauges, read_service, status_of
from incident_env.telemetry.spans import Span, follow_request
from incident_env.telemetry.thresholds import BUSY_WORK, GARBLED_SIZE, MANY_LEAKED
from incident_env.views.arrays.features import (
    KINDS,
    LIMIT,
    LOGGED,
    LOGGED_FAILURES,
    Instruments,
    Seen,
    ServiceFeatures,
    freshness,
    ratio,
)

TRACED_REQUESTS = 4

_FAILURE_BITS = tuple(failure.value for failure in LOGGED_FAILURES)
_LOGGED = len(LOGGED)
_DATABASE, _CACHE = map(KINDS.index, ("database", "cache"))
_AUDITED = (Spec.CREDENTIAL.value, Spec.PIN.value, Spec.CONTENTS.value, Spec.HOSTS.value)
_AUDITED_KINDS = tuple(map(KINDS.index, ("secret", "action", "cache", "runner")))


@inlined
def needs_a_frame(look: int) -> bool:
    return look == Look.METRICS or look == Look.HEALTH


@kernel
def take_look(world: World, tools: Instruments, seen: Seen, look: int, target: int) -> None:
    """A target of NONE is every service."""
    everywhere = target == NONE or look == Look.SCHEMAS
    for index in range(len(world.services)) if everywhere else range(target, target + 1):
        row = seen.services[index]
        row.looked[look] = 1.0
        if look == Look.METRICS:
            _metrics(world, tools, seen, index)
        elif look == Look.HEALTH:
            _health(world, tools, row, index)
        elif look == Look.LOGS:
            _logs(world, tools, row, index)
        elif look == Look.TRACES:
            _traces(world, tools, seen, index)
        elif look == Look.CLIENTS or look == Look.DEAD_LETTERS:
            _clients(world, tools, seen, index)
        elif look == Look.CHANGES or look == Look.SCHEMAS or look == Look.AUDIT:
            _changes(world, tools, row, index, look)
        else:
            _inside(world, tools, seen, index, look)


@inlined
def _calls_of(world: World, operation: Operation, service: int) -> range:
    """The operation's calls, if it is the service's."""
    first = np.int64(operation.first_call)
    return range(first, np.int64(operation.end_call) if operation.service == service else first)


@inlined
def _gauges(world: World, tools: Instruments, index: int) -> Gauges:
    tools.gauges[0] = tools.gauges[1]  # type: ignore[index]
    read_service(world.services, tools.frames.groups, index, 0, tools.gauges[0])
    return tools.gauges[0]


@inlined
def _metrics(world: World, tools: Instruments, seen: Seen, index: int) -> None:
    now, usual, row = _gauges(world, tools, index), tools.usual[index], seen.services[index]
    service, shows = world.services[index], tools.profiles[index]
    per_request = 1.0 / max(now.request_rate, QUIET_RATE)
    row.rate_ratio, row.error_rate = ratio(now.request_rate, usual.request_rate), now.error_rate
    row.latency_ratio = ratio(now.latency_p99_ms, usual.latency_p99_ms)
    row.cpu, row.work_ratio = now.cpu_pct / 100, ratio(now.cpu_per_request, 1.0)
    row.memory_up, row.restarts = (now.memory_pct - usual.memory_pct) / 50, min(now.restarts / 4, 1.0)
    if shows.kind in (_DATABASE, _CACHE):
        row.connections = now.clients_active / max(now.clients_max, 1)
    else:
        row.connections = now.pool_active / max(now.pool_max, 1)
    row.heap_up = shows.heap_pct * (now.heap_pct - usual.heap_pct) / 50
    row.threads = shows.threads_active * now.threads_active / now.threads_max
    row.throttled = shows.throttled_rate * now.throttled_rate * per_request
    row.tls_errors = shows.tls_error_rate * now.tls_error_rate * per_request
    row.clock_off = shows.clock_offset_s * min(abs(now.clock_offset_s) / 600, LIMIT)
    row.disk = shows.disk_pct * now.disk_pct / 100
    row.lock_wait = shows.lock_wait_ms * min(now.lock_wait_ms / 1000, LIMIT)
    row.misses_up = shows.cache_miss_rate * (now.cache_miss_rate - usual.cache_miss_rate)
    row.queued = _queued(world, index)
    first, last = world.groups[service.first_group], world.groups[service.end_group - 1]
    row.versions = last.running[Spec.REVISION] - first.running[Spec.REVISION]
    if not tools.profiles[index].calls_unmeasured:
        _calls(world, tools, seen, index)


@inlined
def _calls(world: World, tools: Instruments, seen: Seen, caller: int) -> None:
    for callee in range(len(world.services)):
        edge = seen.calls[caller, callee]
        if edge.calls == 0.0:
            continue
        rate = errors = seconds = usual_rate = usual_seconds = 0.0
        for operation in world.operations:
            for index in _calls_of(world, operation, caller):
                if world.operations[world.calls[index].callee].service == callee:
                    now, usual = tools.frames.calls[0, index], tools.usual_calls[index]
                    rate, errors = rate + now.rate, errors + now.rate * now.error
                    seconds, usual_rate = seconds + now.rate * now.latency_s, usual_rate + usual.rate
                    usual_seconds += usual.rate * usual.latency_s
        measured = rate >= QUIET_RATE
        edge.rate_ratio, edge.error_rate = ratio(rate, usual_rate), errors / rate if measured else 0.0
        edge.latency_ratio = (
            ratio(1000 * seconds / rate, 1000 * usual_seconds / usual_rate) if measured else 0.0
        )


@inlined
def _queued(world: World, index: int) -> float:
    return min(lag_s(world, world.services[index]) / 120, LIMIT) if world.services[index].queue_limit else 0.0


@inlined
def _age_s(world: World, index: int, field: int) -> float:
    return float(world.clock[0].tick * TICK_S - world.services[index].edited_s[field])


@inlined
def _health(world: World, tools: Instruments, row: ServiceFeatures, index: int) -> None:
    now = _gauges(world, tools, index)
    row.status = status_of(world.clock[0], now, tools.usual[index]) / 2
    row.ready, row.restarts = now.ready / max(now.replicas, 1), min(now.restarts / 4, 1.0)
    row.replicas_ratio = ratio(now.replicas, world.services[index].usual_replicas)
    row.release = freshness(_age_s(world, index, Spec.REVISION.value))


@inlined
def _changes(world: World, tools: Instruments, row: ServiceFeatures, index: int, look: int) -> None:
    if look == Look.CHANGES:
        row.release = freshness(_age_s(world, index, Spec.REVISION.value))
        row.config = freshness(_age_s(world, index, Spec.CONFIG.value))
    elif look == Look.SCHEMAS:
        row.other_change = freshness(_age_s(world, index, Spec.SCHEMA.value))
    for place in range(len(_AUDITED)) if look == Look.AUDIT else range(0):
        if tools.profiles[index].kind == _AUDITED_KINDS[place]:
            row.other_change = freshness(_age_s(world, index, _AUDITED[place]))


@kernel
def _logs(world: World, tools: Instruments, row: ServiceFeatures, index: int) -> None:
    service, profile = world.services[index], tools.profiles[index]
    said = 0
    for group in world.groups[service.first_group : service.end_group]:
        if group.starting < group.count:
            said |= profile.quirks
            for place in range(len(_FAILURE_BITS)):
                said |= (group.failures & _FAILURE_BITS[place] != 0) << place
            strained = (group.work > BUSY_WORK) | (group.leaked_threads > MANY_LEAKED) << 1
            strained |= (group.memory > PRESSURE_FROM) << 2 | (group.levers[Lever.LOCK_WAIT] > 0.0) << 3
            strained |= _gets_garbage(world, index) << 4
            said |= strained << len(_FAILURE_BITS)
    for place in range(_LOGGED):
        row.logged[place] = (said & profile.words) >> place & 1


@inlined
def _gets_garbage(world: World, caller: int) -> bool:
    gets = False
    for operation in world.operations:
        for index in _calls_of(world, operation, caller):
            gets |= garbled(world, world.operations[world.calls[index].callee]) > 0.0
    return gets


@kernel
def _traces(world: World, tools: Instruments, seen: Seen, target: int) -> None:
    """A few requests from the source that is worst off. As in the text, only the way to the service shows."""
    wanted, entry, worst = tools.traced[target], NONE, -1.0
    for index in range(len(world.operations)):
        operation = world.operations[index]
        if operation.outside_rate > 0.0 and wanted[index]:
            error, mean_s, _ = own_view(world, operation)
            trouble = operation.entry + error + max(1.0 - 2.0 * operation.usual_s / max(mean_s, 1e-6), 0.0)
            entry, worst = (index, trouble) if trouble > worst else (entry, worst)
    key, shown = world.clock[0].key + world.clock[0].tick, 0
    for number in range(TRACED_REQUESTS if entry != NONE else 0):
        spans = tools.spans[: follow_request(world, entry, wanted, key, TRACE_STREAMS + number, tools.spans)]
        reached = False
        for span in spans:
            reached |= world.operations[span.operation].service == target
        if reached:
            shown = _note_spans(world, tools, seen, spans, shown)


@inlined
def _note_spans(world: World, tools: Instruments, seen: Seen, spans: Table[Span], shown: int) -> int:
    """`shown` has a bit for each service that this look has come across. It is returned with these."""
    lost = 0  # a bit for each span that is not traced, or lies beneath such a one
    for place in range(len(spans)):
        span = spans[place]
        index = int(np.int64(world.operations[span.operation].service))
        if tools.profiles[index].untraced or (span.parent != NONE and lost >> span.parent & 1):
            lost |= 1 << place
            continue
        row, again, own_s = seen.services[index], shown >> index & 1, span.duration_s * span.arrived
        gap = ratio(1000 * max(span.caller_s - own_s, 0.0) + 1.0, 1.0)
        row.span_gap_spread = max(row.span_gap_spread, abs(gap - row.span_gap)) * again
        row.span_errors = max(row.span_errors * again, span.error * (1.0 if span.arrived else 0.5))
        row.span_ratio = max(row.span_ratio * again, ratio(1000 * own_s, 1000 * span.usual_s))
        row.span_gap, row.span_timeouts = gap, max(row.span_timeouts * again, 1.0 * span.timed_out)
        shown |= 1 << index
    return shown


@kernel
def _clients(world: World, tools: Instruments, seen: Seen, target: int) -> None:
    service, row, attributed = world.services[target], seen.services[target], False
    for client in range(len(world.services)):
        sent = usual = size = 0.0
        for operation in world.operations:
            for index in _calls_of(world, operation, client):
                call = world.calls[index]
                if _leads_to(world, call.callee, target):
                    sent += operation.admitted * call.fanout
                    usual += tools.usual_calls[index].sent
                    useless = garbled(world, world.operations[call.callee])
                    row.response_ratio = ratio(1.0 + (GARBLED_SIZE - 1.0) * useless, 1.0)
                if call.burdened == target:
                    sent, size, attributed = sent + service.direct_rate, call.request_size, True
        if usual > 0.0:
            edge = seen.calls[client, target]
            edge.sent_ratio, edge.size_ratio = ratio(sent, usual), ratio(max(size, 1.0), 1.0)
            edge.holds = size > 0.0 and _is_held(world, tools, target)
    row.unattributed = 0.0 if attributed else service.direct_rate / max(service.offered, QUIET_RATE)


@inlined
def _is_held(world: World, tools: Instruments, store: int) -> bool:
    """Whether a store has sessions that lie idle or wait for a lock."""
    group, kind = world.groups[world.services[store].first_group], tools.profiles[store].kind
    locked = kind == _DATABASE and group.levers[Lever.LOCK_WAIT] > 0.0
    return locked or (kind in (_DATABASE, _CACHE) and group.leaked_threads > 0.0)


@kernel
def _sessions(world: World, tools: Instruments, seen: Seen, store: int) -> None:
    """Which clients a query finds holding on to the store."""
    for client in range(len(world.services)):
        service, holds = world.services[client], False
        for group in world.groups[service.first_group : service.end_group]:
            holds |= service.pool_peer == store and group.leaked_connections > 0.0
        for operation in world.operations:
            for index in _calls_of(world, operation, client):
                holds |= world.calls[index].burdened == store and _is_held(world, tools, store)
        seen.calls[client, store].holds = holds


@inlined
def _leads_to(world: World, callee: int, target: int) -> bool:
    """A consumer's clients are those who write to its topic."""
    operation = world.operations[callee]
    leads = operation.service == target
    for index in range(operation.first_call, operation.end_call):
        leads |= operation.writes and world.operations[world.calls[index].callee].service == target
    return leads


@inlined
def _inside(world: World, tools: Instruments, seen: Seen, index: int, look: int) -> None:
    service, row = world.services[index], seen.services[index]
    group = world.groups[service.first_group]
    levers, signs = group.levers, row.signs
    if look == Look.LAG:
        row.queued = _queued(world, index)
        row.lateness = min(row.queued * 120 / service.lag_objective_s, LIMIT)
    elif look == Look.QUERY and group.starting < group.count:
        signs[0], signs[1] = group.failures & Failure.DEADLOCK.value != 0, levers[Lever.LOCK_WAIT] > 0.0
        signs[2], signs[3] = group.leaked_threads, ratio(group.work, 1.0)
        _sessions(world, tools, seen, index)
    elif look == Look.PARTITIONS:
        signs[0], signs[1] = levers[Lever.REPLICA_LAG], ratio(levers[Lever.TOPICS] + 3.0, 3.0)
    elif look == Look.GROUP:
        signs[0], signs[1] = levers[Lever.REBALANCING], levers[Lever.IDLE_MEMBERS]
        signs[2], signs[3] = levers[Lever.STUCK], levers[Lever.FETCH_CUT]
    elif look == Look.RUNS:
        signs[0], signs[1] = levers[Lever.DENIED], levers[Lever.BAD_SETTING]
        signs[2], signs[3] = levers[Lever.EXCEPTION], levers[Lever.LOCK_WAIT] > 0.0
