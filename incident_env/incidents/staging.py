"""Draws the sizes and times of an incident's faults, and its changes. It is compiled for quick resets."""

from dataclasses import dataclass
from enum import IntEnum

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.noise import FAULT_STREAMS, ONSET_STREAM, RELEASE_STREAMS, uniform
from incident_env.engine.state import NONE, Fault, World
from incident_env.engine.tables import Table

ONSET_S = (60.0, 150.0)  # of health before the causes start
INNOCENT_CHANGES = 0.3  # share of other services with a recent release, and likewise each other change
# From such a change to the onset: as with the guilty ones, moments for half of them and longer for the rest.
INNOCENT_LEADS_S = ((15.0, 60.0), (30.0, 1500.0))
OLD_CHANGE_S = (3 * 3600.0, 30 * 86_400.0)  # any service may have one within the day, a cause too

_UNDONE = (Spec.REVISION.value, Spec.CONFIG.value)  # a remedy steps these back, and the others forward
_LOGGED = (
    *_UNDONE,
    *(field.value for field in (Spec.CREDENTIAL, Spec.SCHEMA, Spec.PIN, Spec.CONTENTS, Spec.HOSTS)),
)


class Pods(IntEnum):
    """Which of a service's pods a fault is on."""

    ALL = 0
    CANARY = 1  # the one that runs the new release
    STRAGGLER = 2  # the one that has missed it


@dataclass(slots=True)
class Spot:
    """Where a fault lands."""

    cause: bool  # or a decoy
    service: int
    seat: int
    peer: int
    call: int
    pods: int
    levers: int  # how many rows of ranges are its own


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


@inlined
def _old_lead_s(share: float) -> float:
    return _within(OLD_CHANGE_S, share * share * share)


@entry_point
def stage(world: World, spots: Table[Spot], ranges: Table[ParameterRange], key: int, traffic: float) -> None:
    """Fill in the world's faults, which has a row for each allowed."""
    world.clock[0].key, world.clock[0].traffic = key, traffic
    onset_s = _within(ONSET_S, uniform(key, ONSET_STREAM, 0))
    for index in range(len(world.services)):
        for field in _LOGGED:
            luck = uniform(key, RELEASE_STREAMS + index, 2 * field) / INNOCENT_CHANGES
            recent = luck < 1.0
            share = uniform(key, RELEASE_STREAMS + index, 2 * field + 1)
            lead_s = _within(INNOCENT_LEADS_S[int(2.0 * luck)], share) if recent else _old_lead_s(share)
            _change(world, index, field, onset_s - lead_s, recent)
    row = 0
    for index in range(len(spots)):
        spot, stream = spots[index], FAULT_STREAMS + index
        start_s = onset_s if spot.cause else onset_s * uniform(key, stream, 0)
        _change_for(world, spot, ranges[row], start_s, key, stream)
        for _ in range(spot.levers):
            world.faults[row].start_s = start_s
            _place(world, world.faults[row], spot, ranges[row])
            _size(world.faults[row], ranges[row], key, stream)
            row += 1


@inlined
def _change_for(
    world: World, spot: Spot, allowed: ParameterRange, start_s: float, key: int, stream: int
) -> None:
    """The change that brings a fault. Any other is old, since undoing it might mend the fault by luck."""
    for field in _LOGGED:
        guilty = spot.seat == field
        share = uniform(key, stream, -1 - field)
        lead_s = (
            _within((allowed.shortest_lead_s, allowed.longest_lead_s), share)
            if guilty
            else _old_lead_s(share)
        )
        _change(world, spot.service, field, start_s - lead_s, guilty)
    service = world.services[spot.service]
    if spot.pods == Pods.CANARY:
        world.groups[service.first_group].running[Spec.REVISION] = 0.0
    elif spot.pods == Pods.STRAGGLER:
        released_s = start_s - _within(INNOCENT_LEADS_S[0], uniform(key, stream, 1))
        _change(world, spot.service, Spec.REVISION.value, released_s, True)
        world.groups[service.end_group - 1].running[Spec.REVISION] = 0.0


@inlined
def _place(world: World, fault: Fault, spot: Spot, allowed: ParameterRange) -> None:
    service = world.services[spot.service]
    fault.service, fault.seat, fault.seat_value = spot.service, spot.seat, service.spec[spot.seat]
    fault.group = service.end_group - 1 if spot.pods == Pods.CANARY else NONE
    fault.old_code_only = spot.pods == Pods.STRAGGLER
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


@inlined
def _change(world: World, index: int, field: int, at_s: float, recent: bool) -> None:
    """A recent release or config is number 1, and can be undone."""
    service = world.services[index]
    service.edited_s[field] = at_s
    if field in _UNDONE:
        service.spec[field] = 1.0 if recent else 0.0
        for group in range(service.first_group, service.end_group):
            world.groups[group].running[field] = service.spec[field]
