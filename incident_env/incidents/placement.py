"""Faults at their places, and the scene that they make."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from incident_env.catalog.mechanism import Form, Seat
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import direct
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import NONE, TICK_S, Fault, World
from incident_env.engine.tables import array, join, table, table_of
from incident_env.incidents.givens import set_up
from incident_env.incidents.reach import host_of
from incident_env.incidents.staging import ParameterRange, Pods, Spot, stage
from incident_env.world.draws import Draws
from incident_env.world.scene import FULL_SIGHT, Scene, Sight
from incident_env.world.system import Component, System

PAGE_AFTER_S = (60.0, 150.0)  # of hurt before the on-call agent arrives
PERIOD_S = (150.0, 200.0)  # of a fault that comes and goes: its lull is shorter than a wait

_stage = direct(stage)


class Shape:
    """A form of a mechanism, at its full or its partial size, steady or not, as rows for staging."""

    def __init__(self, fault_type: str, form: Form, *, partial: bool = False, flaps: bool = False) -> None:
        self.fault_type, self.form = fault_type, form
        self.flaps = flaps or form.comes_and_goes == "always"
        self.pods = Pods[form.pods.upper()]
        milder = form.partial if partial else {}
        pulls = [(lever, False, sizes) for lever, sizes in form.levers.items()]
        pulls += [(lever, True, sizes) for lever, sizes in form.peer.levers.items()] if form.peer else []
        alike = (
            *(form.peer.request_size if form.peer else (1.0, 1.0)),
            *form.ramp_s,
            *form.lead_s,
            *(form.lasts_s or (math.inf, math.inf)),
            *(PERIOD_S if self.flaps else (0.0, 0.0)),
        )
        rows = [(lever, on_peer, *milder.get(lever, sizes), *alike) for lever, on_peer, sizes in pulls]
        self.ranges = table_of(ParameterRange, rows)


class Placement(NamedTuple):
    shape: Shape
    service: Component
    seat: Seat
    peer: Component | None = None
    call: int = NONE  # by which it reaches that peer

    @property
    def host(self) -> Component:
        return host_of(self.shape.form, self.service, self.peer)


def set_scene(
    system: System,
    causes: Sequence[Placement],
    decoys: Sequence[Placement],
    key: int,
    traffic: float,
    sight: Sight = FULL_SIGHT,
) -> Scene:
    """A healthy world at tick 0, with its faults still to come. The causes' rows come first."""
    placements = [*causes, *decoys]
    spots = [
        (
            place < len(causes),
            service.index,
            seat,
            peer.index if peer else NONE,
            call,
            shape.pods,
            len(shape.ranges),
        )
        for place, (shape, service, seat, peer, call) in enumerate(placements)
    ]
    ranges = join(ParameterRange, [placement.shape.ranges for placement in placements])
    world = system.new_world(table(Fault, len(ranges)))
    _stage(world, table_of(Spot, spots), ranges, key, traffic)
    return settled(system, world, causes, sight)


def settled(system: System, world: World, causes: Sequence[Placement], sight: Sight) -> Scene:
    """The scene of a new world, with the standing weaknesses that its causes need."""
    scene = Scene(system, world, sight)
    for shape, service, _, peer, _ in causes:
        for given, component in (
            (shape.form.given, service),
            (shape.form.peer and shape.form.peer.given, peer),
        ):
            if given and component:
                set_up(world, system.components[component.name], given)
                scene = Scene(system, world, sight)  # which finds what is usual anew
    return scene


def page(scene: Scene, causes: Sequence[Placement], draws: Draws, latest_s: float) -> bool:
    """Run on until the agent is paged. False if users have not been hurt for long enough by `latest_s`."""
    hurt_s = draws.between(*PAGE_AFTER_S)
    for cause in causes:
        hurt_s = PAGE_AFTER_S[0] if cause.shape.flaps else hurt_s
        if cause.shape.form.begins_with:
            onset_tick = int(array(scene.world.faults)["start_s"][0] / TICK_S)
            scene.advance(onset_tick - scene.tick)
            edit_spec(
                scene.world, cause.service.index, Spec.REPLICAS.value, 2.0 * cause.service.spec.replicas
            )
    return scene.advance_until_hurt(int(hurt_s / TICK_S), latest_s)
