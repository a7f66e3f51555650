"""Spans: single requests, followed through the frames of one tick with luck drawn from their rates."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import EFFECTS, OWN_CONDITIONS, Condition, Effect
from incident_env.engine.calls import POOL_WAIT_S, own_time
from incident_env.engine.exits import checks_answer, exit_call
from incident_env.engine.frames import CallFrame
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.latency import quantile_s
from incident_env.engine.noise import TRACE_STREAMS, subkey, uniform
from incident_env.engine.rounding import double, wide
from incident_env.engine.state import NONE, TICK_S, Call, Wiring
from incident_env.engine.strays import stray_delay_s
from incident_env.engine.tables import Table
from incident_env.telemetry.outcomes import Moment, call_trouble, own_failure

# The streams of a span's key.
_OWN, _COUNT, _UNSEEN, _CHILDREN = 0, 1, 2, 3


@dataclass(slots=True)
class Span:
    """A request to one pod. In a folded trace it stands for all its parent's calls along one edge."""

    parent: int
    call: int
    operation: int
    slot: int  # of the pod
    calls: int  # that it stands for
    arrived: bool  # If not, only its caller has anything to tell.
    error: bool
    timed_out: bool
    condition: int  # that it failed with or was delayed by, or NONE
    sent_s: float  # These two count from the start of its tick.
    arrived_s: float
    duration_s: float
    caller_s: float
    # The follower's own.
    key: Annotated[int, "i8"]
    group: int
    own_s: float
    next_call: int
    calls_left: int  # along the edge that it is at
    exit_call: int  # before which it will return, or NONE
    empty: bool  # It has returned early.


@inlined
def trace_key(wiring: Wiring, tick: int, entry: int, number: int) -> int:
    """Of one of the requests that an operation gets from outside in a tick. It names the trace too."""
    return subkey(subkey(wiring.clock[0].key, TRACE_STREAMS + entry, tick), 0, number)


@kernel
def follow_request(
    wiring: Wiring, now: Moment, entry: int, key: int, folded_to: NDArray[np.bool_], spans: Table[Span]
) -> int:
    """Fill in one request's spans, parents first, and return how many.

    If `folded_to` is not empty, the trace is folded, and has the calls only of the operations that it marks.
    """
    _open(wiring, now, spans[0], NONE, entry, key)
    spans[0].sent_s = TICK_S * uniform(key, _OWN, 9)
    count, current, folded = 1, 0, len(folded_to) > 0
    while current != NONE:
        span = spans[current]
        finished = span.calls_left == 0 and span.next_call == wiring.operations[span.operation].end_call
        if span.calls_left == 0 and span.next_call == span.exit_call:
            span.empty = True
        if span.error or span.empty or finished:
            _close(wiring, now, spans, current)
            current = span.parent
        elif span.calls_left == 0:
            luck = uniform(span.key, _COUNT, span.next_call)
            span.calls_left = math.floor(now.calls[span.next_call].wanted + luck)
            span.next_call += 1
        elif count == len(spans) or (folded and not folded_to[span.operation]):
            _call_unseen(wiring, now, span, span.next_call - 1, wide(span.calls_left))
            span.calls_left = 0
        else:
            call, child = span.next_call - 1, spans[count]
            child_key = subkey(span.key, _CHILDREN + call, span.calls_left)
            _open(wiring, now, child, call, wide(wiring.calls[call].callee), child_key)
            child.parent, child.calls = current, span.calls_left if folded else 1
            child.sent_s = span.duration_s - 0.5 * span.own_s  # Half of its own work comes first.
            span.calls_left -= child.calls
            count, current = count + 1, count
    spans[0].arrived_s = spans[0].sent_s
    for span in spans[1:count]:  # Only now is it known how long each was on its way.
        span.sent_s += spans[span.parent].arrived_s
        span.arrived_s = span.sent_s + 0.5 * max(span.caller_s - span.duration_s, 0.0)
    return count


@kernel
def follow_stray(wiring: Wiring, now: Moment, number: int, key: int, span: Span) -> None:
    """The one span of a stray request to a service."""
    service = wiring.services[number]
    _open(wiring, now, span, NONE, wide(service.stray_operation), key)
    turn = subkey(key, _OWN, 10) % (service.failing_strays + service.slow_strays)
    for condition in range(OWN_CONDITIONS):
        if service.chronic >> condition & 1:
            span.condition = condition if turn == 0 else span.condition
            turn -= 1
    span.sent_s = span.arrived_s = TICK_S * uniform(key, _OWN, 9)
    span.error = EFFECTS[span.condition] != Effect.DELAYS
    span.duration_s += 0.0 if span.error else stray_delay_s(wiring.operations[span.operation])


@kernel
def _open(wiring: Wiring, now: Moment, span: Span, call: int, callee: int, key: int) -> None:
    """The request is sent, lands on a pod, and is let in or not."""
    operation, frame = wiring.operations[callee], now.operations[callee]
    service = wiring.services[operation.service]
    span.parent, span.call, span.operation, span.key = NONE, call, callee, key
    span.calls, span.calls_left, span.next_call = 1, 0, operation.first_call
    span.group, place = service.first_group, uniform(key, _OWN, 0)
    while span.group + 1 < service.end_group and place >= now.groups[span.group].share:
        place -= now.groups[span.group].share
        span.group += 1
    group = now.groups[span.group]
    span.slot = group.first_slot + int(min(place / max(group.share, 1e-9), 0.999) * group.ready)
    span.exit_call, span.empty = NONE, False
    if group.early_return > 0.0 and uniform(key, _OWN, 11) < group.early_return:
        span.exit_call = exit_call(wiring.clock[0].key, service, operation, callee)
    unsent = call != NONE and uniform(key, _OWN, 1) < now.calls[call].unsent
    refused = uniform(key, _OWN, 2) < group.refused
    dropped = not refused and uniform(key, _OWN, 3) < group.dropped
    unwritten = operation.writes and uniform(key, _OWN, 8) < group.failed_writes  # Nothing follows that.
    span.error, span.timed_out = unsent or refused or dropped or unwritten, dropped and not unsent
    span.condition = Condition.QUEUE_FULL.value if dropped else NONE
    if refused or (unwritten and not dropped):
        effect = Effect.REFUSES.value if refused else Effect.FAILS_WRITES.value
        span.condition = own_failure(group, True, effect)[0]
    span.arrived = not unsent and span.condition != Condition.DOWN and span.condition != Condition.HANDSHAKE
    span.duration_s = span.caller_s = 0.0
    if unsent and now.calls[call].lost_as:
        span.condition = now.calls[call].lost_as
        span.timed_out = span.condition == Condition.CALL_TIMEOUT
    elif unsent:
        denied_at_once = now.calls[call].latency_s < now.calls[call].unsent * POOL_WAIT_S
        span.caller_s = 0.0 if denied_at_once else POOL_WAIT_S
        span.condition = Condition.CALL_DENIED.value if denied_at_once else Condition.POOL_EMPTY.value
    elif not refused:
        mean_s, variance = own_time(service, group, frame.work_s, frame.wait_s)
        span.duration_s = quantile_s(mean_s, math.sqrt(variance), uniform(key, _OWN, 4))
    span.own_s = span.duration_s


@kernel
def _close(wiring: Wiring, now: Moment, spans: Table[Span], index: int) -> None:
    """The request is answered, and its caller takes the time and the outcome."""
    span = spans[index]
    group = now.groups[span.group]
    if not span.error and uniform(span.key, _OWN, 5) < group.failed:
        span.error, span.condition = True, own_failure(group, False, Effect.FAILS.value)[0]
    if span.parent == NONE:
        return
    call, frame, parent = wiring.calls[span.call], now.calls[span.call], spans[span.parent]
    callee = wiring.services[wiring.operations[span.operation].service]
    handed_over = callee.queue_limit > 0.0 and span.arrived
    if span.caller_s == 0.0:
        caller = now.groups[parent.group]
        spread_s = math.sqrt(double(group.network_variance) + caller.egress_variance)
        trip_s = double(group.network_s) + caller.egress_s
        span.caller_s = quantile_s(trip_s, spread_s, uniform(span.key, _OWN, 6))
        span.caller_s += 0.0 if handed_over else span.duration_s
        span.timed_out |= span.caller_s > frame.limit_s
        span.caller_s = frame.limit_s if span.timed_out else span.caller_s
    failed = span.timed_out or (span.error and not handed_over)
    if not failed:
        failed = _is_garbled(wiring, now, parent, span, handed_over)
    parent.duration_s += 0.0 if call.background else span.caller_s
    if failed and not call.soft:
        _fail(wiring, now, parent, span.call)
    elif not parent.empty:
        _call_unseen(wiring, now, parent, wide(span.call), span.calls - 1)


@inlined
def _is_garbled(wiring: Wiring, now: Moment, parent: Span, span: Span, handed_over: bool) -> bool:
    """The caller reads an answer. If it tests for an empty one and finds it, it returns early too."""
    garbled = double(now.calls[span.call].garbled)
    empty = 0.0 if handed_over else double(now.operations[span.operation].empty)
    if empty > 0.0:
        if not checks_answer(wiring.clock[0].key, wiring.operations[parent.operation], span.call):
            if span.empty:
                return True
            garbled = (garbled - empty) / max(1.0 - empty, 1e-6)  # The frame counts the empty ones too.
        elif span.empty and not wiring.calls[span.call].soft:
            parent.empty = True
    return uniform(span.key, _OWN, 7) < garbled


@inlined
def _fail(wiring: Wiring, now: Moment, span: Span, call: int) -> None:
    condition = call_trouble(wiring, now, now.groups[span.group], wide(call))[0]
    span.error = True
    span.condition = condition if EFFECTS[condition] == Effect.FAILS else Condition.CALL_TIMEOUT.value


@kernel
def _call_unseen(wiring: Wiring, now: Moment, span: Span, index: int, calls: int) -> None:
    """Make calls that get no span, until one of them ends the request."""
    call, frame = wiring.calls[index], now.calls[index]
    survives, luck = 1.0, uniform(span.key, _UNSEEN, index)
    for made in range(0 if call.background else calls):
        span.duration_s += frame.latency_s
        survives *= _goes_on(call, frame)
        if luck >= survives:
            _fail(wiring, now, span, index)
            return
        if frame.empty > 0.0 and not call.soft and uniform(span.key, -1 - made, index) < frame.empty:
            span.empty = True
            return


@inlined
def _goes_on(call: Call, frame: CallFrame) -> float:
    return 1.0 if call.soft else (1.0 - frame.failed) * (1.0 - frame.garbled)
