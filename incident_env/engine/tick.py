"""A tick, as the ordered list of its phases."""

import math

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.calls import flow_latency_up, own_view
from incident_env.engine.faults import set_levers
from incident_env.engine.frames import Frames, write_frame
from incident_env.engine.harm import LATE_OBJECTIVE, add_up_harm, slow_above_s
from incident_env.engine.jit import entry_point, kernel
from incident_env.engine.latency import quantile_s
from incident_env.engine.load import flow_load_down
from incident_env.engine.pods import run_pods
from incident_env.engine.queues import serve_load
from incident_env.engine.state import World
from incident_env.engine.stocks import move_stocks
from incident_env.engine.strays import size_strays
from incident_env.engine.weather import change_weather

SETTLING_TICKS = 3  # fanout, then load, then holding times


@kernel
def tick(world: World) -> None:
    change_weather(world)
    set_levers(world)
    run_pods(world)
    flow_load_down(world)
    serve_load(world)
    flow_latency_up(world)
    move_stocks(world)
    add_up_harm(world)


@entry_point
def advance(world: World, ticks: int, frames: Frames) -> None:
    for left in range(ticks, 0, -1):
        world.clock[0].tick += 1
        tick(world)
        if left <= len(frames.groups):  # a shorter ring would only lose it again
            write_frame(world, frames)


@entry_point
def advance_until_hurt(world: World, hurt_ticks: int, frames: Frames) -> bool:
    """Until users have been hurt for some ticks in a row. False if the frames ran out first."""
    clock = world.clock[0]
    while clock.hurt_ticks < hurt_ticks and clock.tick + 1 < len(frames.groups):
        advance(world, 1, frames)
    return clock.hurt_ticks >= hurt_ticks


@entry_point
def settle(world: World, frames: Frames) -> None:
    """Bring a new world to its steady state, take that as usual, and write it as frame 0."""
    clock = world.clock[0]
    noise, clock.noise = clock.noise, 0.0
    for _ in range(SETTLING_TICKS):
        tick(world)
    clock.noise, clock.harm, clock.hurt_ticks = noise, 0.0, 0
    for service in world.services:
        service.usual_pod_rate = service.offered / max(service.spec[Spec.REPLICAS], 1.0)
        service.usual_replicas = service.spec[Spec.REPLICAS]
        service.usual_cores = service.usual_replicas * service.spec[Spec.CPU_CORES]
        size_strays(clock, service)
    for call in world.calls:
        call.usual_s = call.latency_s
    for operation in world.operations:
        _, mean_s, variance = own_view(world, operation)
        operation.usual_s = mean_s
        if operation.entry:
            usual_s = quantile_s(mean_s, math.sqrt(variance), 1.0 - LATE_OBJECTIVE)
            operation.latency_objective_s = slow_above_s(usual_s, clock.latency_factor)
    write_frame(world, frames)
