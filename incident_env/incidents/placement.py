"""Faults at their places, and the simulation that they make."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from incident_env.catalog.mechanism import Form, Seat
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import direct
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import NONE, TICK_S, Fault, World
from incident_env.engine.tables import array, join, table, table_of
from incident_env.incidents.change_notes import DESCRIBED, NO_NOTES, ChangeNotes
from incident_env.incidents.givens import set_up
from incident_env.incidents.reach import host_of
from incident_env.incidents.staging import ParameterRange, Pods, Spot, stage
from incident_env.world.draws import Draws
from incident_env.world.scene import FULL_SIGHT, Sight, groups_of
from incident_env.world.simulation import Simulation, isolated
from incident_env.world.system import Component, System

PAGE_AFTER_S = (60.0, 150.0)  # of hurt before the on-call agent arrives
PERIOD_S = (150.0, 200.0)  # of a fault that comes and goes: its lull is shorter than a wait
FRESH_LEAD_S = (30.0, 1500.0)  # from a guilty change that is not latent to its onset, unless its form says

_stage = direct(stage)


class Shape:
    """A form of a mechanism, at its full or its partial size, steady or not, as rows for staging."""

    def __init__(self, fault_type: str, form: Form, *, partial: bool = False, flaps: bool = False) -> None:
        self.fault_type, self.form = fault_type, form
        self.flaps = flaps or form.comes_and_goes == "always"
        self.pods = Pods[form.pods.upper()]
        neighbourly = form.peer and form.peer.side == "neighbour"
        self.seats_on_a_node = frozenset(Seat if neighbourly else [Seat.NODE])
        milder = form.partial if partial else {}
        pulls = [(lever, False, sizes) for lever, sizes in form.levers.items()]
        pulls += [(lever, True, sizes) for lever, sizes in form.peer.levers.items()] if form.peer else []
        alike = (
            *(form.peer.request_size if form.peer else (1.0, 1.0)),
            *form.ramp_s,
            *(form.lead_s or FRESH_LEAD_S),
            *(form.lasts_s or (math.inf, math.inf)),
            *(PERIOD_S if self.flaps else (0.0, 0.0)),
        )
        rows = [(lever, on_peer, *milder.get(lever, sizes), *alike) for lever, on_peer, sizes in pulls]
        self.ranges, self.lever_bits = table_of(ParameterRange, rows), form.lever_bits


class Placement(NamedTuple):
    shape: Shape
    service: Component
    seat: Seat
    peer: Component | None = None
    call: int = NONE  # by which it reaches that peer
    bystanders: Sequence[Component] = ()  # that have a pod on its node

    @property
    def host(self) -> Component:
        return host_of(self.shape.form, self.service, self.peer)

    @property
    def is_on_a_node(self) -> bool:
        return self.seat in self.shape.seats_on_a_node


class Setting(NamedTuple):
    """What all the incidents of a task have in common."""

    sight: Sight = FULL_SIGHT
    notes: ChangeNotes = NO_NOTES
    quirks: float = 0.0
    scripted: bool = True


def simulate(
    system: System,
    causes: Sequence[Placement],
    decoys: Sequence[Placement],
    key: int,
    traffic: float,
    setting: Setting = Setting(),  # noqa: B008
) -> Simulation:
    """A healthy world at tick 0, with its faults still to come. The causes' rows come first."""
    placements = [*causes, *decoys]
    ranges = join(ParameterRange, [placement.shape.ranges for placement in placements])
    world, nodes = system.new_world(table(Fault, len(ranges))), count()
    spots: list[tuple[int, ...]] = []
    for place, each in enumerate(placements):
        shape, node = each.shape, next(nodes) if each.is_on_a_node else NONE
        note = setting.notes.of_guilty(shape.fault_type, shape.form, each.seat, key + place)
        described = note != NONE or each.seat not in DESCRIBED
        latent = described and not (setting.scripted or shape.form.lead_s)
        peer = each.peer.index if each.peer else NONE
        where = each.service.index, each.seat, peer, each.call, shape.pods, node
        spots.append(
            (place < len(causes), setting.scripted, *where, note, latent, len(shape.ranges), shape.lever_bits)
        )
        world = _with_lone_pod(world, each.service, extra=shape.pods != Pods.ONE) if shape.pods else world
        for bystander in each.bystanders:
            spots.append((0, 0, bystander.index, Seat.NODE, NONE, NONE, Pods.ONE, node, NONE, 0, 0, 0))
            world = _with_lone_pod(world, bystander, extra=False)
    _stage(
        world, table_of(Spot, spots), ranges, setting.notes.table, key, system.key, traffic, setting.quirks
    )
    return settled(system, world, causes, setting.sight)


def _with_lone_pod(world: World, component: Component, *, extra: bool) -> World:
    if extra:
        array(world.services)["spec"][component.index, Spec.REPLICAS] += 1
        array(world.groups)["count"][groups_of(world.services, component.index).stop - 1] += 1
    return isolated(world, component.index, 0)[0]


def settled(system: System, world: World, causes: Sequence[Placement], sight: Sight) -> Simulation:
    """A new world at its usual state, with the standing weaknesses that its causes need."""
    simulation = Simulation(system, world, sight)
    for each in causes:
        form = each.shape.form
        for given, component in ((form.given, each.service), (form.peer and form.peer.given, each.peer)):
            if given and component:
                set_up(world, component, given)
                simulation = Simulation(system, world, sight)  # which finds what is usual anew
    return simulation


def page(simulation: Simulation, causes: Sequence[Placement], draws: Draws, latest_s: float) -> bool:
    """Run on until the agent is paged. False if users have not been hurt for long enough by `latest_s`."""
    hurt_s = draws.between(*PAGE_AFTER_S)
    for cause in causes:
        hurt_s = PAGE_AFTER_S[0] if cause.shape.flaps else hurt_s
        if cause.shape.form.begins_with:
            onset_tick = int(array(simulation.world.faults)["start_s"][0] / TICK_S)
            simulation.advance(onset_tick - simulation.scene.tick)
            doubled = 2.0 * cause.service.spec.replicas
            edit_spec(simulation.world, cause.service.index, Spec.REPLICAS.value, doubled)
    return simulation.advance_until_hurt(int(hurt_s / TICK_S), latest_s)
