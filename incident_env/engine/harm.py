"""What users feel, and whether their objectives hold."""

from incident_env.engine.calls import own_view
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.latency import cut_off
from incident_env.engine.state import NONE, TICK_S, Service, Wiring, World

LATE_OBJECTIVE = 0.01  # the latency objective is on the 99th percentile
LATENCY_SLACK_S = 0.1  # no user notices less
BROKEN_PIPELINE = 0.25  # share of its runs that fail


@entry_point
def slow_above_s(usual_s: float, factor: float) -> float:
    return max(usual_s * factor, usual_s + LATENCY_SLACK_S)


@inlined
def lag_s(service: Service, backlog: float, rate: float) -> float:
    """The age of the oldest message in a consumer's queue."""
    rate = max(rate, service.usual_pod_rate * service.usual_replicas)  # at which it piled up
    return backlog / rate if rate > 0.0 else 0.0


@inlined
def is_behind(world: World, service: Service) -> bool:
    backlog = 0.0
    for index in range(service.first_group, service.end_group):
        backlog += world.groups[index].backlog
    return lag_s(service, backlog, service.offered) > service.lag_objective_s


@inlined
def add_up_harm(world: World) -> None:
    """Users see the entry points, and notice when what they asked for lies too long in a queue."""
    clock = world.clock[0]
    failing = clock.work_is_late = False
    clock.severity = 0.0
    for operation in world.operations:
        if operation.entry or operation.ships:
            operation.error, operation.latency_s, operation.variance = own_view(world, operation)
        if operation.entry:
            objective_s = operation.latency_objective_s
            operation.late = cut_off(operation.latency_s, operation.variance, objective_s)[0]
            harmed = operation.error + (1.0 - operation.error) * operation.late
            clock.harm += operation.offered * harmed * TICK_S
            clock.failures += operation.offered * operation.error * TICK_S
            clock.severity = max(clock.severity, harmed)
            failing |= operation.error > clock.error_objective or operation.late > LATE_OBJECTIVE
    for service in world.services:
        if service.queue_limit > 0.0 and is_behind(world, service):
            clock.harm += service.offered * TICK_S
            clock.work_is_late, clock.severity = True, 1.0
    clock.hurt_ticks = clock.hurt_ticks + 1 if failing or clock.work_is_late else 0
    if clock.hurt_ticks:
        clock.last_hurt_tick = clock.tick
    if failing:
        clock.last_failing_tick = clock.tick


@entry_point
def cannot_ship(wiring: Wiring | World, target: int) -> bool:
    """Whether the pipeline that would carry out a service's rollback is broken."""
    if wiring.services[target].deployed_by == NONE:
        return False
    run = wiring.operations[wiring.services[target].deployed_by]
    slow = run.latency_s > slow_above_s(run.usual_s, wiring.clock[0].latency_factor)
    return run.error > BROKEN_PIPELINE or slow
