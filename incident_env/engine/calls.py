"""Latency and errors flow up the call graph. A time travels as its first two moments."""

from typing import Protocol

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.exits import checks_answer, exit_call
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.latency import cut_off
from incident_env.engine.state import NONE, Call, Group, Operation, Service, World

NETWORK_S = 0.0004  # a healthy round trip
RETRANSMIT_S = 0.2  # TCP's shortest wait for a lost packet; it doubles with each further loss
PACKETS = 4  # in a request and its response
WORST_LOSS = 0.45  # at a half, those waits would have no mean
POOL_WAIT_S = 3.0  # before a call that gets no connection gives up
WAIT_VARIABILITY = 0.25  # of time off the CPU: its spread over its mean
WAIT_NOISE = 0.2  # standard deviation of that mean in a tick, as a share of it
SMOOTHING = 0.4  # share of the way to its new level that a holding time or a fanout moves in a tick


class Queue(Protocol):
    """A group, or its frame."""

    slowdown: float
    stretch: float
    wait_s: float


@inlined
def flow_latency_up(world: World) -> None:
    for service in world.services:
        service.finished = service.finished_ok = service.finished_s = service.finished_square = 0.0
        service.pool_wanted = 0.0
        service.refill = 1.0
    for index in range(len(world.operations) - 1, -1, -1):
        operation = world.operations[index]
        service = world.services[operation.service]
        _make_calls(world, service, operation, index)
        operation.work_s = _work_s(service, operation, index)
        operation.wait_s = operation.usual_wait_s * (1.0 + WAIT_NOISE * service.jitter)
        off_cpu_s = operation.wait_s + operation.calls_s
        service.finished += operation.offered
        service.finished_ok += operation.offered * operation.calls_ok
        service.finished_s += operation.offered * off_cpu_s
        service.finished_square += operation.offered * (off_cpu_s * off_cpu_s + operation.calls_variance)
    for service in world.services:
        if service.finished > 0.0:
            service.held_s = _damp(service.held_s, service.finished_s / service.finished)
        service.pool_demand = _damp(service.pool_demand, service.pool_wanted)


@inlined
def _damp(before: float, now: float) -> float:
    """A caller reacts to its callee a tick late. Undamped, the two would fill and empty by turns."""
    return before + SMOOTHING * (now - before) if before > 0.0 else now


@inlined
def _work_s(service: Service, operation: Operation, index: int) -> float:
    """A pod's slowdown is that of its average request. Where one operation is costly, it pays for that."""
    if service.burdened_operation == NONE:
        return operation.cpu_s
    costly = index == service.burdened_operation and operation.offered > 0.0
    extra_s = service.burden * service.cpu_demand / operation.offered if costly else 0.0
    return (operation.cpu_s + extra_s) / (1.0 + service.burden)


@inlined
def own_time(service: Service, group: Queue, cpu_s: float, wait_s: float) -> tuple[float, float]:
    """Mean and variance of the time that a request spends in a group, but for its calls."""
    alone_s = cpu_s * group.slowdown
    cpu_spread_s = alone_s * (service.variability + group.stretch - 1.0)
    wait_s += group.wait_s
    return alone_s * group.stretch + wait_s, cpu_spread_s**2 + (WAIT_VARIABILITY * wait_s) ** 2


@inlined
def in_group(service: Service, group: Group, operation: Operation) -> tuple[float, float, float]:
    """For a request that a group takes on: its chance of success, and its time's mean and variance."""
    mean_s, variance = own_time(service, group, operation.work_s, operation.wait_s)
    ok = (1.0 - group.failed) * (1.0 - group.failed_writes * operation.writes) * operation.calls_ok
    return ok, mean_s + operation.calls_s, variance + operation.calls_variance


@inlined
def own_view(world: World, operation: Operation) -> tuple[float, float, float]:
    """Errors, mean time and variance as the service itself sees them: with no network, and no timeout."""
    service = world.services[operation.service]
    succeeded = mean_s = square = 0.0
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        ok, group_s, variance = in_group(service, group, operation)
        taken = group.share * (1.0 - group.refused)
        succeeded += taken * (1.0 - group.dropped) * ok
        mean_s += taken * group_s
        square += taken * (group_s * group_s + variance)
    return max(1.0 - succeeded, 0.0), mean_s, max(square - mean_s * mean_s, 0.0)


@inlined
def network(group: Group) -> tuple[float, float]:
    """Mean and variance of the round trip to a group."""
    return _trip(NETWORK_S + group.levers[Lever.NETWORK_DELAY], group.levers[Lever.NETWORK_LOSS])


@inlined
def egress(group: Group) -> tuple[float, float]:
    """Mean and variance of what a group's own network adds to the calls that it makes."""
    return _trip(group.levers[Lever.EGRESS_DELAY], group.levers[Lever.EGRESS_LOSS])


@inlined
def _trip(delay_s: float, loss: float) -> tuple[float, float]:
    if loss == 0.0:
        return delay_s, 0.0
    loss = min(loss, WORST_LOSS)
    resend_s = RETRANSMIT_S / (1.0 - 2.0 * loss)
    return delay_s + PACKETS * loss * resend_s, 2.0 * PACKETS * loss * resend_s**2


@inlined
def _attempt(
    world: World, caller: Service, callee: Operation, timeout_s: float
) -> tuple[float, float, float, float]:
    """One try at an operation, as its caller sees it: failures, timeouts, mean time and mean square."""
    service = world.services[callee.service]
    succeeded = timeouts = mean_s = square = 0.0
    for index in range(service.first_group, service.end_group):
        group = world.groups[index]
        network_s, network_variance = network(group)
        network_s += caller.egress_s
        network_variance += max(caller.egress_square - caller.egress_s**2, 0.0)
        ok, group_s, variance = (
            (1.0, 0.0, 0.0) if service.queue_limit > 0.0 else in_group(service, group, callee)
        )
        late, waited_s, waited_square = cut_off(group_s + network_s, variance + network_variance, timeout_s)
        refused = group.share * group.refused
        dropped = (group.share - refused) * group.dropped
        taken = group.share - refused - dropped
        refusal_s = min(network_s, timeout_s)
        succeeded += taken * (1.0 - late) * ok
        timeouts += taken * late + dropped
        mean_s += taken * waited_s + dropped * timeout_s + refused * refusal_s
        square += taken * waited_square + dropped * timeout_s**2 + refused * refusal_s**2
    return max(1.0 - succeeded, 0.0), timeouts, mean_s, square


@inlined
def _call(world: World, service: Service, call: Call) -> tuple[float, float, float]:
    """Set the caller's view of a call, retries included. Returns attempts, time connected and variance."""
    call.limit_s = call.timeout_s
    if service.timeout_cut > 0.0:
        call.limit_s = min(call.timeout_s, max(2.0 * call.usual_s * (1.0 - service.timeout_cut), NETWORK_S))
    failure, timeouts, mean_s, square = _attempt(world, service, world.operations[call.callee], call.limit_s)
    attempts = all_failed = 1.0
    for _ in range(call.retries):
        all_failed *= failure
        attempts += all_failed
    connected_s = attempts * mean_s
    square = connected_s**2 + attempts * max(square - mean_s * mean_s, 0.0)
    starved = service.starved if call.pooled else 0.0
    sent = (1.0 - starved) * (1.0 - service.denied) * (1.0 - service.fenced * call.produces)
    call.unsent = 1.0 - sent
    call.error = call.unsent + sent * all_failed * failure
    call.timeouts = sent * all_failed * timeouts
    call.latency_s = starved * POOL_WAIT_S + sent * connected_s
    square = starved * POOL_WAIT_S**2 + sent * square
    if call.lost_as:
        arriving, square = _lose(call, square)
        sent, connected_s = sent * arriving, connected_s * arriving
    return attempts * sent, connected_s, max(square - call.latency_s**2, 0.0)


@kernel
def _lose(call: Call, square: float) -> tuple[float, float]:
    """Take out the calls whose route fails, which a retry takes too. Gives the rest, and the mean square."""
    arriving, waited_s = 1.0 - call.lost - call.hung, call.limit_s * (1 + call.retries)
    call.unsent, call.error = 1.0 - arriving * (1.0 - call.unsent), 1.0 - arriving * (1.0 - call.error)
    call.timeouts = arriving * call.timeouts + call.hung
    call.latency_s = arriving * call.latency_s + call.lost * NETWORK_S + call.hung * waited_s
    return arriving, arriving * square + call.lost * NETWORK_S**2 + call.hung * waited_s**2


@inlined
def _garbled(world: World, callee: Operation) -> float:
    """The share of an operation's successful answers that its caller cannot use."""
    service, share = world.services[callee.service], 0.0
    for index in range(service.first_group, service.end_group):
        share += world.groups[index].share * world.groups[index].levers[Lever.BAD_PAYLOAD]
    return min(share, 1.0)


@inlined
def _read_answer(world: World, caller: Operation, call: Call, index: int) -> None:
    callee = world.operations[call.callee]
    call.garbled, call.empty = _garbled(world, callee), 0.0
    if callee.empty > 0.0 and world.services[callee.service].queue_limit == 0.0:
        if checks_answer(world.clock[0].key, caller, index):
            call.empty = callee.empty
        else:
            call.garbled += (1.0 - call.garbled) * callee.empty


@inlined
def _until_failure(count: float, error: float) -> float:
    """How many of `count` calls in a row are made, if the first failure ends the request."""
    made, reached = 0.0, 1.0
    while count > 1.0:
        made += reached
        reached *= 1.0 - error
        count -= 1.0
    return made + reached * count


@inlined
def _make_calls(world: World, service: Service, operation: Operation, number: int) -> None:
    reached, returned = 1.0, 0.0  # shares of requests that are still on their way, and that returned early
    flaw = exit_call(world.clock[0].key, service, operation, number) if service.early_return > 0.0 else NONE
    operation.calls_s = operation.calls_variance = 0.0
    for index in range(operation.first_call, operation.end_call):
        if index == flaw:
            reached, returned = (
                reached * (1.0 - service.early_return),
                returned + reached * service.early_return,
            )
        call = world.calls[index]
        attempts, connected_s, variance = _call(world, service, call)
        _read_answer(world, operation, call, index)
        useless = call.error + (1.0 - call.error) * call.garbled
        empty = (1.0 - useless) * call.empty
        call.wanted = call.per_request * (1.0 + service.call_volume + service.resends * call.produces)
        if call.after_miss != NONE:
            lookup = world.calls[call.after_miss]
            cache = world.services[world.operations[lookup.callee].service]
            call.wanted *= 1.0 - cache.hit_rate * (1.0 - lookup.error if lookup.soft else 1.0)
            cache.refill = min(cache.refill, 1.0 - call.error)
        call.tried = reached * (call.wanted if call.soft else _until_failure(call.wanted, useless + empty))
        call.fanout = _damp(call.fanout, call.tried * attempts)
        if call.pooled:
            service.pool_wanted += operation.admitted * call.tried * connected_s
        if call.background:
            continue
        operation.calls_s += call.tried * call.latency_s
        operation.calls_variance += call.tried * (variance + max(1.0 - call.tried, 0.0) * call.latency_s**2)
        if not call.soft:
            reached = max(reached - call.tried * (useless + empty), 0.0)
            returned += call.tried * empty
    operation.calls_ok = reached + returned
    returned += reached * service.early_return if flaw == operation.end_call else 0.0
    operation.empty = min(returned / operation.calls_ok, 1.0) if returned > 0.0 else 0.0
