"""What users feel, and whether their objectives hold."""

from incident_env.engine.jit import inlined
from incident_env.engine.latency import cut_off
from incident_env.engine.state import TICK_S, Service, World

LATE_OBJECTIVE = 0.01  # the latency objective is on the 99th percentile


@inlined
def lag_s(world: World, service: Service) -> float:
    """The age of the oldest message in a consumer's queue."""
    backlog = 0.0
    for index in range(service.first_group, service.end_group):
        backlog += world.groups[index].backlog
    return backlog / service.offered if service.offered > 0.0 else 0.0


@inlined
def add_up_harm(world: World) -> None:
    """Users see the entry points, and notice when what they asked for lies too long in a queue."""
    clock = world.clock[0]
    hurt = False
    for operation in world.operations:
        if operation.outside_rate > 0.0:
            operation.late = cut_off(
                operation.latency_s, operation.spread_s**2, operation.latency_objective_s
            )[0]
            bad = operation.error + (1.0 - operation.error) * operation.late
            clock.harm += operation.offered * bad * TICK_S
            hurt |= operation.error > clock.error_objective or operation.late > LATE_OBJECTIVE
    for service in world.services:
        if service.queue_limit > 0.0 and lag_s(world, service) > service.lag_objective_s:
            clock.harm += service.offered * TICK_S
            hurt = True
    clock.hurt_ticks = clock.hurt_ticks + 1 if hurt else 0
