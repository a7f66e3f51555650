"""A tick of a world whose pods a cluster starts and stops, and what that cluster has to hear of it."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.frames import Frames
from incident_env.engine.harm import is_behind
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.state import NONE, TICK_S, Service, World
from incident_env.engine.tables import Vector
from incident_env.engine.tick import advance
from incident_env.engine.weather import CALM_FROM, SPELL_TICKS, change_weather

DEGRADED = 0.25  # what an answer that lacks an optional part counts for, beside one that fails
OWN_LUCK = 0.2  # how much of its own draw a pod with CPU to spare adds to the luck that it shares


class Sign(IntEnum):
    """A bit for each thing that a kubelet notices about a group."""

    DIED = 1
    SLOW = 2  # Its requests wait for longer than its probes do.
    NODE_DOWN = 4


@entry_point
def driven_tick(
    world: World,
    frames: Frames,
    patience_s: Vector,
    signs: NDArray[np.int8],
    losses: Vector,
    shares_luck: bool,
) -> bool:
    """Gives whether any group's `signs` have changed. `losses` gets the requests harmed at each operation."""
    clock = world.clock[0]
    weather = clock.weather
    if shares_luck and (clock.tick + 1) % SPELL_TICKS == 1 and weather > 0.0:
        _draw_luck_ahead(world)
        clock.weather = 0.0  # so that the tick does not draw it again
    advance(world, 1, frames)
    clock.weather = weather
    changed = False
    for index in range(len(world.groups)):
        group = world.groups[index]
        now = Sign.DIED.value * (group.died_with != NONE)
        now |= Sign.SLOW.value * (group.count > group.starting and group.wait_s > patience_s[index])
        now |= Sign.NODE_DOWN.value * (group.count > 0 and group.levers[Lever.NODE_DOWN] >= 1.0)
        changed |= now != signs[index]
        signs[index] = now
    _count_losses(world, losses)
    return changed


@inlined
def _draw_luck_ahead(world: World) -> None:
    world.clock[0].tick += 1
    change_weather(world)
    world.clock[0].tick -= 1
    for service in world.services:
        _share_luck(world, service)


@inlined
def _share_luck(world: World, service: Service) -> None:
    """Give a service's pods the luck that they have as one group, which is how an incident is rehearsed.

    Luck of its own would now and then overload one busy pod, and a remedy that is just enough would fail.
    """
    first, evened = world.groups[service.first_group], math.sqrt(max(service.spec[Spec.REPLICAS], 1.0))
    extra_work, disturbed = first.extra_work / evened, first.disturbed
    stall_s = first.stall_s if disturbed else first.stall_s / evened
    for group in world.groups[service.first_group : service.end_group]:
        own = OWN_LUCK * group.extra_work if group.first_slot > 0 and group.cpu < CALM_FROM else 0.0
        group.extra_work, group.disturbed, group.stall_s = extra_work + own, disturbed, stall_s


@inlined
def _count_losses(world: World, losses: Vector) -> None:
    for index in range(len(world.operations)):
        operation, rate = world.operations[index], 0.0
        service = world.services[operation.service]
        if operation.entry:
            rate = operation.offered * (operation.error + (1.0 - operation.error) * operation.late)
        elif service.queue_limit > 0.0 and is_behind(world, service):
            rate = operation.offered
        for call in world.calls[operation.first_call : operation.end_call]:
            if call.soft:
                rate += DEGRADED * operation.admitted * min(call.tried, 1.0) * call.error
        losses[index] = rate * TICK_S
