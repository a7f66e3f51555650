"""Load flows down the call graph."""

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.jit import inlined
from incident_env.engine.noise import TRAFFIC_STREAMS, jitter
from incident_env.engine.state import World

TRAFFIC_NOISE = 0.10  # standard deviation in a tick, as a share of the rate


@inlined
def flow_load_down(world: World) -> None:
    """A callee is offered its callers' admitted load times their fanout.

    Admission and fanout (calls per request, cache misses, retries) are those of the tick before. That delay
    is what lets a retry storm feed itself.
    """
    clock = world.clock[0]
    for service in world.services:
        service.offered = service.cpu_demand = service.writes = 0.0
    for operation in world.operations:
        operation.offered = 0.0
    for index in range(len(world.operations)):
        operation = world.operations[index]
        service = world.services[operation.service]
        if operation.outside_rate > 0.0:
            surge = 1.0 + world.groups[service.first_group].levers[Lever.TRAFFIC]
            noise = 1.0 + clock.noise * TRAFFIC_NOISE * jitter(clock.key, TRAFFIC_STREAMS + index, clock.tick)
            operation.from_outside = operation.outside_rate * clock.traffic * clock.day_level * surge * noise
            operation.offered += operation.from_outside
        # A consumer that drains its queue starts more than it is offered, but no more than it can serve.
        operation.admitted = min(operation.offered * service.admit, max(operation.offered, service.served))
        service.offered += operation.offered
        service.cpu_demand += operation.offered * operation.cpu_s
        service.writes += operation.offered * operation.writes
        for call_index in range(operation.first_call, operation.end_call):
            call = world.calls[call_index]
            world.operations[call.callee].offered += operation.admitted * call.fanout
    for service in world.services:
        direct = world.groups[service.first_group].levers[Lever.DIRECT_LOAD] * service.usual_cores
        service.direct_rate = direct / service.cpu_s if direct > 0.0 else 0.0
        service.offered += service.direct_rate
        service.cpu_demand += direct
