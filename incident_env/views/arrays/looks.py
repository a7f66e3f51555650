"""Each look, written into the features. It reads the frames that the text is made from."""

from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import KINDS
from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.conditions import share_of
from incident_env.engine.frames import GroupFrame
from incident_env.engine.harm import lag_s
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.rounding import wide
from incident_env.engine.state import NONE, TICK_S, Service, Wiring
from incident_env.engine.tables import Table
from incident_env.telemetry.alerts import Alert, Rule
from incident_env.telemetry.gauges import QUIET_RATE, Gauges, read_service, status_of
from incident_env.telemetry.sampler import sample_tail
from incident_env.telemetry.spans import Span
from incident_env.views.arrays.features import (
    LIMIT,
    LOGGED,
    Instruments,
    Seen,
    ServiceFeatures,
    freshness,
    ratio,
)
from incident_env.views.changes import SURVEY_S
from incident_env.views.clients import GARBLED_SIZE, UNEXPLAINED

TRACED_REQUESTS = 4

_LOGGED = tuple(condition.value for condition in LOGGED)
_POOL_EMPTY = 1 << Condition.POOL_EMPTY.value
_DATABASE, _CACHE = map(KINDS.index, ("database", "cache"))
_AUDITED = (Spec.CREDENTIAL.value, Spec.PIN.value, Spec.CONTENTS.value, Spec.HOSTS.value)
_AUDITED_KINDS = tuple(map(KINDS.index, ("secret", "action", "cache", "runner")))


@inlined
def reads_no_frame(look: int) -> bool:
    return look == Look.CHANGES or look == Look.SCHEMAS or look == Look.AUDIT


@inlined
def reads_the_whole_frame(look: int, target: int) -> bool:
    """Any other look reads only the part of the frame that is its service's."""
    of_others = look == Look.TRACES or look == Look.CLIENTS or look == Look.DEAD_LETTERS or look == Look.QUERY
    return of_others or target == NONE


@kernel
def take_look(wiring: Wiring, tools: Instruments, seen: Seen, look: int, target: int) -> None:
    """A target of NONE is every service."""
    everywhere = target == NONE or look == Look.SCHEMAS
    for index in range(len(wiring.services)) if everywhere else range(target, target + 1):
        row = seen.services[index]
        row.looked[look] = 1.0
        if look == Look.METRICS:
            _metrics(wiring, tools, seen, index)
        elif look == Look.HEALTH:
            _health(wiring, tools, row, index)
        elif look == Look.LOGS:
            _logs(wiring, tools, row, index)
        elif look == Look.TRACES:
            _traces(wiring, tools, seen, index)
        elif look == Look.CLIENTS or look == Look.DEAD_LETTERS:
            _clients(wiring, tools, seen, index)
        elif reads_no_frame(look):
            _changes(wiring, row, index, look, target == NONE)
        else:
            _inside(wiring, tools, seen, index, look)


@entry_point
def note_alerts(seen: Seen, services: int, alerts: Table[Alert]) -> None:
    episode = seen.episode[0]
    episode.failing = episode.latency = episode.work_is_late = 0.0
    for row in seen.services[:services]:
        row.alerting = 0.0
    for alert in alerts:
        seen.services[alert.service].alerting = 1.0
        if alert.rule == Rule.LATE_WORK:
            episode.work_is_late = 1.0
        elif alert.rule >= Rule.BY_ROUTE.value:
            episode.failing = max(episode.failing, alert.share)
            episode.latency = max(episode.latency, min(alert.slowest_s / 4, LIMIT))


@inlined
def _groups_of(service: Service) -> slice:
    return slice(service.first_group, service.end_group)


@inlined
def _gauges(wiring: Wiring, tools: Instruments, index: int) -> Gauges:
    tools.gauges[0] = tools.gauges[1]  # type: ignore[index]
    read_service(wiring.services, tools.frames.groups, index, 0, tools.gauges[0])
    return tools.gauges[0]


@inlined
def _metrics(wiring: Wiring, tools: Instruments, seen: Seen, index: int) -> None:
    now, usual, row = _gauges(wiring, tools, index), tools.usual[index], seen.services[index]
    service, shows = wiring.services[index], tools.profiles[index]
    per_request = 1.0 / max(now.request_rate, QUIET_RATE)
    row.rate_ratio, row.error_rate = ratio(now.request_rate, usual.request_rate), now.error_rate
    row.latency_ratio = ratio(now.latency_p99_ms, usual.latency_p99_ms)
    row.cpu, row.work_ratio = now.cpu_pct / 100, ratio(now.cpu_per_request, 1.0)
    row.memory_up, row.restarts = (now.memory_pct - usual.memory_pct) / 50, _new_restarts(now, usual)
    if service.kind in (_DATABASE, _CACHE):
        row.connections = now.clients_active / max(now.clients_max, 1)
    else:
        row.connections = now.pool_active / max(now.pool_max, 1)
    row.heap_up = shows.heap_pct * (now.heap_pct - usual.heap_pct) / 50
    row.threads = shows.threads_active * now.threads_active / now.threads_max
    row.throttled = shows.throttled_rate * min(now.throttled_rate * per_request, LIMIT)
    row.tls_errors = shows.tls_error_rate * min(now.tls_error_rate * per_request, LIMIT)
    row.clock_off = shows.clock_offset_s * min(abs(now.clock_offset_s) / 600, LIMIT)
    row.disk = shows.disk_pct * now.disk_pct / 100
    row.lock_wait = shows.lock_wait_ms * min(now.lock_wait_ms / 1000, LIMIT)
    row.misses_up = shows.cache_miss_rate * (now.cache_miss_rate - usual.cache_miss_rate)
    row.queued = _queued(tools, service)
    groups = tools.frames.groups[0][_groups_of(service)]
    row.versions = (groups[0].revision - groups[-1].revision) * (groups[-1].count > 0)  # -1 for a straggler
    if not shows.calls_unmeasured:
        _calls(wiring, tools, seen, index)


@inlined
def _new_restarts(now: Gauges, usual: Gauges) -> float:
    return min(max(now.restarts - usual.restarts, 0) / 4, 1.0)


@inlined
def _calls(wiring: Wiring, tools: Instruments, seen: Seen, caller: int) -> None:
    for callee in range(len(wiring.services)):
        edge = seen.calls[caller, callee]
        if edge.calls == 0.0:
            continue
        rate = errors = seconds = usual_rate = usual_seconds = 0.0
        own = wiring.services[caller].first_operation
        while own != NONE:
            for index in range(wiring.operations[own].first_call, wiring.operations[own].end_call):
                if wiring.operations[wiring.calls[index].callee].service == callee:
                    now, usual = tools.frames.calls[0, index], tools.usual_calls[index]
                    rate, errors = rate + now.rate, errors + now.rate * now.error
                    seconds, usual_rate = seconds + now.rate * now.latency_s, usual_rate + usual.rate
                    usual_seconds += usual.rate * usual.latency_s
            own = wiring.operations[own].next_operation
        measured = rate >= QUIET_RATE and usual_rate > 0.0
        edge.rate_ratio, edge.error_rate = ratio(rate, usual_rate), errors / rate if measured else 0.0
        edge.latency_ratio = (
            ratio(1000 * seconds / rate, 1000 * usual_seconds / usual_rate) if measured else 0.0
        )


@inlined
def _queued(tools: Instruments, service: Service) -> float:
    backlog = 0.0
    for group in tools.frames.groups[0][_groups_of(service)]:
        backlog += group.backlog
    return min(lag_s(service, backlog, service.offered) / 120, LIMIT) if service.queue_limit else 0.0


@inlined
def _freshness(wiring: Wiring, index: int, field: int, surveyed: bool) -> float:
    age_s = wiring.clock[0].tick * TICK_S - wiring.services[index].edited_s[field]
    return 0.0 if surveyed and age_s >= SURVEY_S else freshness(age_s)


@inlined
def _health(wiring: Wiring, tools: Instruments, row: ServiceFeatures, index: int) -> None:
    now = _gauges(wiring, tools, index)
    row.status = status_of(wiring.clock[0], now, tools.usual[index]) / 2
    row.ready, row.restarts = now.ready / max(now.replicas, 1), _new_restarts(now, tools.usual[index])
    row.replicas_ratio = ratio(now.replicas, wiring.services[index].usual_replicas)
    row.release = _freshness(wiring, index, Spec.REVISION.value, False)


@inlined
def _changes(wiring: Wiring, row: ServiceFeatures, index: int, look: int, surveyed: bool) -> None:
    if look == Look.CHANGES:
        row.release = _freshness(wiring, index, Spec.REVISION.value, surveyed)
        row.config = _freshness(wiring, index, Spec.CONFIG.value, surveyed)
    elif look == Look.SCHEMAS:
        row.other_change = _freshness(wiring, index, Spec.SCHEMA.value, False)
    for place in range(len(_AUDITED)) if look == Look.AUDIT else range(0):
        if wiring.services[index].kind == _AUDITED_KINDS[place]:
            row.other_change = _freshness(wiring, index, _AUDITED[place], surveyed)


@kernel
def _logs(wiring: Wiring, tools: Instruments, row: ServiceFeatures, index: int) -> None:
    """A bit for each condition that its pods are in, and so write lines about."""
    service, said, ready = wiring.services[index], 0, False
    for group in tools.frames.groups[0][_groups_of(service)]:
        said, ready = said | group.conditions * (group.ready > 0), ready or group.ready > 0
    starved, said = said & _POOL_EMPTY, said & ~_POOL_EMPTY
    own = service.first_operation if ready else NONE
    while own != NONE:
        for call in range(wiring.operations[own].first_call, wiring.operations[own].end_call):
            frame = tools.frames.calls[0, call]  # A log tells only of a call's main trouble.
            failed = frame.failed - frame.unsent
            if frame.unsent > max(failed, frame.garbled):
                said |= starved
            elif frame.garbled > failed:
                said |= 1 << Condition.CALL_GARBLED.value
        own = wiring.operations[own].next_operation
    for place in range(len(_LOGGED)):
        row.logged[place] = (said & tools.profiles[index].words) >> _LOGGED[place] & 1


@kernel
def _traces(wiring: Wiring, tools: Instruments, seen: Seen, target: int) -> None:
    """As in the text, but chosen from fewer requests."""
    found = sample_tail(
        wiring, tools.frames, target, tools.traced[target], TRACED_REQUESTS, tools.traces, tools.spans
    )
    shown = 0
    for trace in tools.traces[:found]:
        shown = _note_spans(wiring, tools, seen, tools.spans[trace.first : trace.first + trace.count], shown)


@inlined
def _note_spans(wiring: Wiring, tools: Instruments, seen: Seen, spans: Table[Span], shown: int) -> int:
    """`shown` has a bit for each service that this look has come across. It is returned with these."""
    lost = 0  # a bit for each span that is not traced, or lies beneath such a one
    for place in range(len(spans)):
        span = spans[place]
        operation = wiring.operations[span.operation]
        index = wide(operation.service)
        if tools.profiles[index].untraced or (span.parent != NONE and lost >> span.parent & 1):
            lost |= 1 << place
            continue
        row, again, own_s = seen.services[index], shown >> index & 1, span.duration_s * span.arrived
        gap = ratio(1000 * max(span.caller_s - own_s, 0.0) + 1.0, 1.0)
        row.span_gap_spread = max(row.span_gap_spread, abs(gap - row.span_gap)) * again
        row.span_errors = max(row.span_errors * again, span.error * (1.0 if span.arrived else 0.5))
        row.span_ratio = max(row.span_ratio * again, ratio(1000 * own_s, 1000 * operation.usual_s))
        row.span_gap, row.span_timeouts = gap, max(row.span_timeouts * again, 1.0 * span.timed_out)
        shown |= 1 << index
    return shown


@kernel
def _clients(wiring: Wiring, tools: Instruments, seen: Seen, target: int) -> None:
    service, row, known = wiring.services[target], seen.services[target], 0.0
    for client in range(len(wiring.services)):
        sent = usual = size = 0.0
        own = wiring.services[client].first_operation
        while own != NONE:
            for index in range(wiring.operations[own].first_call, wiring.operations[own].end_call):
                if _leads_to(wiring, wiring.calls[index].callee, target):
                    call = tools.frames.calls[0, index]
                    sent, usual = sent + call.sent, usual + tools.usual_calls[index].sent
                    size = max(size, call.request_size)
                    row.response_ratio = ratio(1.0 + (GARBLED_SIZE - 1.0) * call.garbled, 1.0)
            own = wiring.operations[own].next_operation
        if usual > 0.0:
            edge, known = seen.calls[client, target], known + sent
            edge.sent_ratio, edge.size_ratio = ratio(sent, usual), ratio(max(size, 1.0), 1.0)
            edge.holds = size > 0.0 and _is_held(tools, service)
    unknown = service.offered - known if service.offered > UNEXPLAINED * known else 0.0
    row.unattributed = unknown / max(service.offered, QUIET_RATE)


@inlined
def _is_held(tools: Instruments, store: Service) -> bool:
    """Whether a store has sessions that lie idle or wait for a lock."""
    group = tools.frames.groups[0, store.first_group]
    locked = store.kind == _DATABASE and _waits_for_locks(group)
    return locked or (store.kind in (_DATABASE, _CACHE) and group.leaked_threads * store.threads > 1.5)


@inlined
def _waits_for_locks(group: GroupFrame) -> bool:
    """Whether most requests do, and not only strays."""
    return share_of(group, Condition.LOCK_WAIT.value) > 0.5


@kernel
def _sessions(wiring: Wiring, tools: Instruments, seen: Seen, store: int) -> None:
    """Which clients a query finds holding on to the store. One connection to a pod may be a stray's."""
    for client in range(len(wiring.services)):
        service, holds = wiring.services[client], False
        for group in tools.frames.groups[0][_groups_of(service)]:
            holds |= service.pool_peer == store and group.leaked_connections * service.pool > 1.5
        seen.calls[client, store].holds = holds
    for operation in wiring.operations if _is_held(tools, wiring.services[store]) else wiring.operations[:0]:
        for index in range(operation.first_call, operation.end_call):
            if tools.frames.calls[0, index].request_size > 0.0 and _leads_to(
                wiring, wiring.calls[index].callee, store
            ):
                seen.calls[operation.service, store].holds = 1.0


@inlined
def _leads_to(wiring: Wiring, callee: int, target: int) -> bool:
    """A consumer's clients are those who write to its topic."""
    operation = wiring.operations[callee]
    leads = operation.service == target
    for index in range(operation.first_call, operation.end_call):
        leads |= operation.writes and wiring.operations[wiring.calls[index].callee].service == target
    return leads


@inlined
def _inside(wiring: Wiring, tools: Instruments, seen: Seen, index: int, look: int) -> None:
    service, row = wiring.services[index], seen.services[index]
    group, signs = tools.frames.groups[0, service.first_group], row.signs
    if look == Look.LAG:
        row.queued = _queued(tools, service)
        row.lateness = min(row.queued * 120 / service.lag_objective_s, LIMIT)
    elif look == Look.QUERY and group.ready:
        signs[0] = share_of(group, Condition.DEADLOCK.value) > 0.0 < group.failed_writes
        signs[1] = _waits_for_locks(group)
        signs[2], signs[3] = group.leaked_threads, ratio(group.work, 1.0)
        _sessions(wiring, tools, seen, index)
    elif look == Look.PARTITIONS:
        signs[0], signs[1] = group.replicas_behind, ratio(group.extra_topics + 3.0, 3.0)
    elif look == Look.GROUP:
        signs[0], signs[1] = share_of(group, Condition.REBALANCING.value), group.unread_partitions
        signs[2], signs[3] = share_of(group, Condition.STUCK_MESSAGE.value), 1.0 - group.poll_size
    elif look == Look.RUNS:
        signs[0] = share_of(group, Condition.CALL_DENIED.value)
        signs[1] = share_of(group, Condition.BAD_SETTING.value)
        signs[2], signs[3] = share_of(group, Condition.EXCEPTION.value), _waits_for_locks(group)
