"""Draws the sizes and times of an incident's faults, and its changes. It is compiled for quick resets."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.noise import FAULT_STREAMS, ONSET_STREAM, RELEASE_STREAMS, subkey, uniform
from incident_env.engine.state import NONE, Clock, Fault, World
from incident_env.engine.tables import Table
from incident_env.engine.weather import DAY_S, daily_wave
from incident_env.world import wear
from incident_env.world.wear import ChangeNote

ONSET_S = (60.0, 150.0)  # of health before the causes start
# Incidents come near the daily peak, which a healthy system can take.
START_OF_DAY_S = (12 * 3600, 18 * 3600)
DAILY_SWING = 0.25
OPEN_NODES = 3  # at least, besides those that faults reserve
LATENT = 0.55  # share of the guilty changes that have waited as long as any change, for the input that bites
ALSO_CHANGED = 0.25  # chance that a struck service has a fresh change of a field that is not to blame
STRAGGLER_MISSED_S = (15.0, 60.0)  # from the release that it has missed to the onset


class Pods(IntEnum):
    """Which of a service's pods a fault is on. A lone pod is the one in slot 0."""

    ALL = 0
    CANARY = 1  # the one that runs the new release
    STRAGGLER = 2  # the one that has missed it
    ONE = 3  # any one


@dataclass(slots=True)
class Spot:
    """Where a fault lands. One with no levers is a bystander, whose first pod runs on a struck node."""

    cause: bool  # or a decoy
    scripted: bool  # If so, its guilty change is fresh and its service's other changes cannot be undone.
    service: int
    seat: int
    peer: int
    call: int
    pods: int
    node: int
    note: int  # of its guilty change
    may_be_latent: bool
    levers: int  # how many rows of ranges are its own
    lever_bits: Annotated[int, "i8"]


@dataclass(slots=True)
class ParameterRange:
    """What the seed may choose about one lever of a fault."""

    lever: int
    on_peer: bool
    smallest: float
    largest: float
    smallest_request: float
    largest_request: float
    shortest_ramp_s: float
    longest_ramp_s: float
    shortest_lead_s: float
    longest_lead_s: float
    shortest_s: float
    longest_s: float
    shortest_period_s: float
    longest_period_s: float


@inlined
def _within(span: tuple[float, float], share: float) -> float:
    return span[0] if span[0] == span[1] else span[0] + (span[1] - span[0]) * share


@entry_point
def stage(
    world: World,
    spots: Table[Spot],
    ranges: Table[ParameterRange],
    notes: Table[ChangeNote],
    key: int,
    site_key: int,
    traffic: float,
    quirks: float,
) -> None:
    """Fill in a new world's past, and its faults, which have a row for each of the ranges."""
    _set_clock(world.clock[0], spots, key, traffic)
    onset_s = _within(ONSET_S, uniform(key, ONSET_STREAM, 0))
    wear.wear_in(world, site_key, quirks)
    _describe_changes(world, spots, notes, key)
    row = 0
    for index in range(len(spots)):
        spot, stream = spots[index], FAULT_STREAMS + index
        start_s = onset_s if spot.cause else onset_s * uniform(key, stream, 0)
        _put_on_node(world, spot)
        if spot.levers:
            _change_for(world, spot, ranges[row], start_s, subkey(key, stream, -1), site_key)
        for _ in range(spot.levers):
            world.faults[row].start_s = start_s
            _place(world, world.faults[row], spot, ranges[row])
            _size(world.faults[row], ranges[row], key, stream)
            row += 1
    wear.date_pods(world)


@inlined
def _set_clock(clock: Clock, spots: Table[Spot], key: int, traffic: float) -> None:
    clock.key, clock.traffic, clock.daily_swing = key, traffic, DAILY_SWING
    clock.start_unix_s += key % 365 * DAY_S + int(_within(START_OF_DAY_S, uniform(key, ONSET_STREAM, 1)))
    clock.usual_wave = daily_wave(key, clock.start_unix_s)
    for spot in spots:
        clock.reserved_nodes = max(clock.reserved_nodes, spot.node + 1)
    clock.nodes = max(clock.nodes, clock.reserved_nodes + OPEN_NODES)


@inlined
def _describe_changes(world: World, spots: Table[Spot], notes: Table[ChangeNote], key: int) -> None:
    """As harmless ones. None of a struck service's hints at what has struck it, or two would fit alike."""
    for index in range(len(world.services)):
        service, ruled_out, own_key = world.services[index], 0, subkey(key, RELEASE_STREAMS + index, 0)
        for spot in spots:
            ruled_out |= spot.lever_bits if spot.service == index or spot.peer == index else 0
        service.release_note = wear.harmless_note(notes, service, Spec.REVISION.value, ruled_out, own_key)
        service.config_note = wear.harmless_note(notes, service, Spec.CONFIG.value, ruled_out, own_key)


@inlined
def _put_on_node(world: World, spot: Spot) -> None:
    """A fault on a node strikes one pod of a service, or else a service that is pinned there."""
    if spot.node == NONE:
        return
    service = world.services[spot.service]
    wear.pin(world, service, spot.node if spot.pods == Pods.ALL else NONE)
    world.groups[service.first_group].node = spot.node
    if spot.peer != NONE and spot.seat != Spec.NODE:  # They are neighbours.
        wear.pin(world, world.services[spot.peer], spot.node)


@inlined
def _change_for(
    world: World, spot: Spot, allowed: ParameterRange, start_s: float, key: int, site_key: int
) -> None:
    """The change that brings a fault, and its service's other changes."""
    service = world.services[spot.service]
    for field in wear.LOGGED:
        luck, age = uniform(key, 0, field), uniform(key, 1, field)
        if field == spot.seat and spot.may_be_latent and luck < LATENT:
            age_s = wear.usual_age_s(site_key, spot.service, field, age)
            wear.set_change(world, spot.service, field, -(age_s % wear.KEPT_FOR_UNDO_S), True)
        elif field == spot.seat:
            lead_s = _within((allowed.shortest_lead_s, allowed.longest_lead_s), age)
            wear.set_change(world, spot.service, field, start_s - lead_s, True)
        elif spot.scripted:
            wear.set_change(world, spot.service, field, -(1.0 + age) * wear.KEPT_FOR_UNDO_S, False)
        elif luck < ALSO_CHANGED:
            wear.set_change(world, spot.service, field, start_s - wear.fresh_age_s(age), True)
    if spot.seat == Spec.REVISION:
        service.release_note = spot.note
    elif spot.seat == Spec.CONFIG:
        service.config_note = spot.note
    _hold_back(world, spot, start_s, key)


@inlined
def _hold_back(world: World, spot: Spot, start_s: float, key: int) -> None:
    """Leave some pods on the previous release: all but a canary, or a straggler alone."""
    service = world.services[spot.service]
    if spot.pods == Pods.CANARY:
        for group in range(service.first_group + 1, service.end_group):
            world.groups[group].running[Spec.REVISION] = 0.0
    elif spot.pods == Pods.STRAGGLER:
        released_s = start_s - _within(STRAGGLER_MISSED_S, uniform(key, 2, 0))
        wear.set_change(world, spot.service, Spec.REVISION.value, released_s, True)
        world.groups[service.first_group].running[Spec.REVISION] = 0.0


@inlined
def _place(world: World, fault: Fault, spot: Spot, allowed: ParameterRange) -> None:
    service = world.services[spot.service]
    fault.service, fault.seat, fault.seat_value = spot.service, spot.seat, service.spec[spot.seat]
    fault.slot = 0 if spot.pods == Pods.CANARY or spot.pods == Pods.ONE else NONE
    fault.node, fault.old_code_only = spot.node, spot.pods == Pods.STRAGGLER
    fault.host, fault.call = (spot.peer, spot.call) if allowed.on_peer else (spot.service, NONE)


@inlined
def _size(fault: Fault, allowed: ParameterRange, key: int, stream: int) -> None:
    """All but the lever's size is drawn alike for each row of a fault."""
    fault.lever = allowed.lever
    fault.size = _within((allowed.smallest, allowed.largest), uniform(key, stream, 6 + allowed.lever))
    fault.request_size = _within((allowed.smallest_request, allowed.largest_request), uniform(key, stream, 2))
    fault.ramp_s = _within((allowed.shortest_ramp_s, allowed.longest_ramp_s), uniform(key, stream, 3))
    fault.end_s = fault.start_s + _within((allowed.shortest_s, allowed.longest_s), uniform(key, stream, 4))
    fault.period_s = _within((allowed.shortest_period_s, allowed.longest_period_s), uniform(key, stream, 5))
