"""What becomes of the requests and the calls of one group, read from the frames of one tick.

Logs, spans and series all ask here, so they give the same reasons and the same statuses.
"""

from typing import NamedTuple

from incident_env.catalog.conditions import EFFECTS, OWN_CONDITIONS, TOLD, Condition, Effect
from incident_env.engine.calls import POOL_WAIT_S, own_time
from incident_env.engine.conditions import has
from incident_env.engine.frames import CallFrame, Frames, GroupFrame, OperationFrame
from incident_env.engine.harm import slow_above_s
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.rounding import double, wide
from incident_env.engine.state import NONE, Service, Wiring
from incident_env.engine.tables import Table

TIMEOUTS_SHOW = 0.25  # share of a call's failures from which its caller speaks of timeouts


class Moment(NamedTuple):
    """The frames of one tick."""

    groups: Table[GroupFrame]
    operations: Table[OperationFrame]
    calls: Table[CallFrame]


@inlined
def moment_at(frames: Frames, tick: int) -> Moment:
    row = tick % len(frames.groups)
    return Moment(frames.groups[row], frames.operations[row], frames.calls[row])


@inlined
def group_of(service: Service, now: Moment, slot: int) -> int:
    """The group that has the pod in a slot, or NONE if there is no such pod."""
    for index in range(service.first_group, service.end_group):
        if 0 <= slot - now.groups[index].first_slot < now.groups[index].count:
            return wide(index)
    return NONE


@inlined
def outcome(wiring: Wiring, now: Moment, group: GroupFrame, index: int) -> tuple[float, float, float]:
    """Of one operation in one group: the share that fails, and the mean and variance of the time it takes."""
    operation, frame = wiring.operations[index], now.operations[index]
    mean_s, variance = own_time(wiring.services[operation.service], group, frame.work_s, frame.wait_s)
    ok = (1.0 - group.failed) * (1.0 - group.failed_writes * operation.writes) * frame.rest_ok
    rest_s = max(frame.rest_s + _own_egress_s(wiring, now, group, index), 0.0)
    spared = rest_s / frame.rest_s if rest_s < frame.rest_s else 1.0
    return (
        1.0 - (1.0 - group.refused) * (1.0 - group.dropped) * ok,
        mean_s + rest_s,
        variance + frame.rest_variance * spared * spared,
    )


@kernel
def _own_egress_s(wiring: Wiring, now: Moment, group: GroupFrame, index: int) -> float:
    """How much longer a group's calls take than its service's: a bad network delays only its own pod."""
    operation, mean_s = wiring.operations[index], 0.0
    service = wiring.services[operation.service]
    for sibling in now.groups[service.first_group : service.end_group]:
        mean_s += double(sibling.share) * sibling.egress_s
    if mean_s == 0.0 or now.operations[index].rate == 0.0:
        return 0.0
    delayed_s = 0.0
    for call in range(operation.first_call, operation.end_call):
        frame, usual_s = now.calls[call], wiring.calls[call].usual_s
        if not wiring.calls[call].background:
            delayed_s += frame.rate * min(max(frame.latency_s - usual_s, 0.0), mean_s)
    return delayed_s / now.operations[index].rate * (group.egress_s / mean_s - 1.0)


@kernel
def own_failure(group: GroupFrame, writes: bool, only: int) -> tuple[int, float]:
    """The condition that fails most of a group's requests, with their share. `only` is an Effect, or NONE."""
    worst, largest = Condition.QUEUE_FULL.value, double(group.dropped) if only == NONE else 0.0
    for condition in range(OWN_CONDITIONS if group.conditions else 0):
        effect = EFFECTS[condition]
        if has(group, condition) and effect >= Effect.REFUSES.value and only in (NONE, effect):
            share = double(group.shares[condition])
            if effect == Effect.FAILS_WRITES:
                share = max(share, double(group.failed_writes)) * writes
            if share > largest:
                worst, largest = condition, share
    return worst, largest


@kernel
def failure_of(wiring: Wiring, now: Moment, group: GroupFrame, index: int) -> int:
    """The condition that most often fails an operation in a group: its own, or what its calls run into."""
    operation = wiring.operations[index]
    worst, largest = own_failure(group, operation.writes, NONE)
    for call in range(operation.first_call, operation.end_call):
        condition, share, _ = call_trouble(wiring, now, group, call)
        share *= min(now.calls[call].wanted, 1.0)
        if EFFECTS[condition] == Effect.FAILS and not wiring.calls[call].soft and share > largest:
            worst, largest = condition, share
    return worst if largest > 0.0 else Condition.CALL_FAILED.value


@inlined
def call_trouble(wiring: Wiring, now: Moment, caller: GroupFrame, index: int) -> tuple[int, float, int]:
    """What a caller notices about a call, in what share of them, and the condition behind the reply."""
    call, frame = wiring.calls[index], now.calls[index]
    if frame.unsent > 0.0 or frame.garbled > 0.0 or frame.failed > 1e-6:
        return _call_failure(wiring, now, caller, index)
    slow = frame.latency_s > slow_above_s(call.usual_s, wiring.clock[0].latency_factor)
    return Condition.CALL_SLOW.value, 1.0 if slow else 0.0, NONE


@kernel
def _call_failure(wiring: Wiring, now: Moment, caller: GroupFrame, index: int) -> tuple[int, float, int]:
    call, frame = wiring.calls[index], now.calls[index]
    failed = frame.failed - frame.unsent  # of those that were sent
    if frame.lost_as and frame.lost_by >> caller.first_slot % 32 & 1:
        return wide(frame.lost_as), double(frame.unsent), wide(frame.lost_as)
    if frame.unsent > max(failed, frame.garbled):
        refused = Condition.CALL_FENCED.value if call.produces else Condition.CALL_DENIED.value
        refused = refused if has(caller, refused) else Condition.CALL_DENIED.value
        waited = frame.latency_s >= frame.unsent * POOL_WAIT_S  # A refusal comes at once.
        if call.pooled and has(caller, Condition.POOL_EMPTY.value) and (waited or not has(caller, refused)):
            return Condition.POOL_EMPTY.value, double(frame.unsent), NONE
        return refused, double(frame.unsent) * has(caller, refused), refused
    if frame.garbled > failed:
        return Condition.CALL_GARBLED.value, double(frame.garbled), NONE
    if frame.timeouts > TIMEOUTS_SHOW * failed:
        slow = frame.latency_s > slow_above_s(call.usual_s, wiring.clock[0].latency_factor)
        if slow and frame.timeouts < 0.01:
            return Condition.CALL_SLOW.value, 1.0, NONE
        return Condition.CALL_TIMEOUT.value, double(frame.timeouts), NONE
    callee = wiring.operations[call.callee]
    service, reason, largest = wiring.services[callee.service], Condition.CALL_FAILED.value, 0.5 * failed
    for group in now.groups[service.first_group : service.end_group]:
        condition, share = own_failure(group, callee.writes, NONE)
        if share * group.share > largest:
            reason, largest = condition, share * group.share
    return TOLD[reason], double(failed), reason
