"""What users feel, and whether their objectives hold."""

from incident_env.engine.calls import own_view
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.latency import cut_off
from incident_env.engine.state import TICK_S, Service, World

LATE_OBJECTIVE = 0.01  # the latency objective is on the 99th percentile
LATENCY_SLACK_S = 0.1  # no user notices less


@entry_point
def slow_above_s(usual_s: float, factor: float) -> float:
    return max(usual_s * factor, usual_s + LATENCY_SLACK_S)


@inlined
def lag_s(world: World, service: Service) -> float:
    """The age of the oldest message in a consumer's queue."""
    backlog = 0.0
    for index in range(service.first_group, service.end_group):
        backlog += world.groups[index].backlog
    rate = max(service.offered, service.usual_pod_rate * service.usual_replicas)  # at which it piled up
    return backlog / rate if rate > 0.0 else 0.0


@inlined
def add_up_harm(world: World) -> None:
    """Users see the entry points, and notice when what they asked for lies too long in a queue."""
    clock = world.clock[0]
    hurt, clock.severity = False, 0.0
    for operation in world.operations:
        if operation.entry:
            error, mean_s, variance = own_view(world, operation)
            operation.late = cut_off(mean_s, variance, operation.latency_objective_s)[0]
            harmed = error + (1.0 - error) * operation.late
            clock.harm += operation.offered * harmed * TICK_S
            clock.failures += operation.offered * error * TICK_S
            clock.severity = max(clock.severity, harmed)
            hurt |= error > clock.error_objective or operation.late > LATE_OBJECTIVE
    for service in world.services:
        if service.queue_limit > 0.0 and lag_s(world, service) > service.lag_objective_s:
            clock.harm += service.offered * TICK_S
            hurt, clock.severity = True, 1.0
    clock.hurt_ticks = clock.hurt_ticks + 1 if hurt else 0
    if hurt:
        clock.last_hurt_tick = clock.tick
