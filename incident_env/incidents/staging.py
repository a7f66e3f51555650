"""Draws the sizes and times of an incident's faults, and its releases. It is compiled for quick resets."""

from dataclasses import dataclass

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.noise import FAULT_STREAMS, ONSET_STREAM, RELEASE_STREAMS, uniform
from incident_env.engine.state import Levers, World
from incident_env.engine.tables import Table

ONSET_S = (60.0, 150.0)  # of health before the causes start
INNOCENT_RELEASES = 0.3  # share of the other services that have a recent release
INNOCENT_LEAD_S = (15.0, 1500.0)  # from such a release to the onset
OLD_RELEASE_S = (2 * 86_400.0, 30 * 86_400.0)

_LEVERS = len(Lever)


@dataclass(slots=True)
class Latitude:
    """What the seed may choose about one fault."""

    cause: bool  # or a decoy
    smallest: Levers
    largest: Levers
    shortest_ramp_s: float
    longest_ramp_s: float
    shortest_lead_s: float
    longest_lead_s: float


@inlined
def _within(span: tuple[float, float], share: float) -> float:
    return span[0] + (span[1] - span[0]) * share


@entry_point
def stage(world: World, latitudes: Table[Latitude], key: int, traffic: float) -> None:
    """The world's faults have their places and seats already."""
    world.clock[0].key, world.clock[0].traffic = key, traffic
    onset_s = _within(ONSET_S, uniform(key, ONSET_STREAM, 0))
    for index in range(len(world.services)):
        recent = uniform(key, RELEASE_STREAMS + index, 0) < INNOCENT_RELEASES
        lead_s = _within(
            INNOCENT_LEAD_S if recent else OLD_RELEASE_S, uniform(key, RELEASE_STREAMS + index, 1)
        )
        _release(world, index, onset_s - lead_s, recent)
    for index in range(len(latitudes)):
        fault, latitude, stream = world.faults[index], latitudes[index], FAULT_STREAMS + index
        fault.start_s = onset_s if latitude.cause else onset_s * uniform(key, stream, 0)
        fault.ramp_s = _within((latitude.shortest_ramp_s, latitude.longest_ramp_s), uniform(key, stream, 1))
        for lever in range(_LEVERS):
            sizes = latitude.smallest[lever], latitude.largest[lever]
            fault.sizes[lever] = _within(sizes, uniform(key, stream, 3 + lever))
        if latitude.cause:
            guilty = fault.seat == Spec.REVISION
            leads_s = (latitude.shortest_lead_s, latitude.longest_lead_s) if guilty else OLD_RELEASE_S
            _release(world, fault.service, onset_s - _within(leads_s, uniform(key, stream, 2)), guilty)
            fault.seat_value = 1.0 if guilty else 0.0


@inlined
def _release(world: World, index: int, at_s: float, recent: bool) -> None:
    """A recent release is revision 1, and can be rolled back. It runs on the service's last group."""
    service = world.services[index]
    service.edited_s[Spec.REVISION] = at_s
    service.spec[Spec.REVISION] = 1.0 if recent else 0.0
    world.groups[service.end_group - 1].running[Spec.REVISION] = service.spec[Spec.REVISION]
