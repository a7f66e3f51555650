"""A tick, as the ordered list of its phases."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.calls import flow_latency_up
from incident_env.engine.faults import set_levers
from incident_env.engine.frames import Frames, write_frame
from incident_env.engine.harm import add_up_harm
from incident_env.engine.jit import entry_point, kernel
from incident_env.engine.latency import quantile_s
from incident_env.engine.load import flow_load_down
from incident_env.engine.pods import run_pods
from incident_env.engine.queues import serve_load
from incident_env.engine.state import World
from incident_env.engine.stocks import move_stocks

SETTLING_TICKS = 3  # fanout, then load, then holding times
LATENCY_SLACK_S = 0.1  # no user notices less


@kernel
def tick(world: World) -> None:
    set_levers(world)
    run_pods(world)
    flow_load_down(world)
    serve_load(world)
    flow_latency_up(world)
    move_stocks(world)
    add_up_harm(world)


@entry_point
def advance(world: World, ticks: int, frames: Frames) -> None:
    for _ in range(ticks):
        world.clock[0].tick += 1
        tick(world)
        write_frame(world, frames)


@entry_point
def settle(world: World, latency_factor: float, frames: Frames) -> None:
    """Bring a new world to its steady state, take that as usual, and write it as frame 0."""
    clock = world.clock[0]
    noise, clock.noise = clock.noise, 0.0
    for _ in range(SETTLING_TICKS):
        tick(world)
    write_frame(world, frames)
    clock.noise, clock.harm, clock.hurt_ticks = noise, 0.0, 0
    for service in world.services:
        service.usual_pod_rate = service.offered / max(service.spec[Spec.REPLICAS], 1.0)
    for operation in world.operations:
        if operation.outside_rate > 0.0:
            usual_s = quantile_s(operation.latency_s, operation.spread_s, 0.99)
            operation.latency_objective_s = max(usual_s * latency_factor, usual_s + LATENCY_SLACK_S)
