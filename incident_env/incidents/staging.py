"""Draws the sizes and times of an incident's faults, and its releases. It is compiled for quick resets."""

from dataclasses import dataclass

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.noise import FAULT_STREAMS, ONSET_STREAM, RELEASE_STREAMS, uniform
from incident_env.engine.state import Levers, World
from incident_env.engine.tables import Table

ONSET_S = (60.0, 150.0)  # of health before the causes start
INNOCENT_RELEASES = 0.3  # share of other services with a recent release, and likewise a config change
# From such a change to the onset: as with the guilty ones, moments for half of them and longer for the rest.
INNOCENT_LEADS_S = ((15.0, 60.0), (30.0, 1500.0))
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
        for field, draw in ((Spec.REVISION.value, 0), (Spec.CONFIG.value, 2)):
            luck = uniform(key, RELEASE_STREAMS + index, draw) / INNOCENT_RELEASES
            recent = luck < 1.0
            leads_s = INNOCENT_LEADS_S[int(2.0 * luck)] if recent else OLD_RELEASE_S
            lead_s = _within(leads_s, uniform(key, RELEASE_STREAMS + index, draw + 1))
            _change(world, index, field, onset_s - lead_s, recent)
    for index in range(len(latitudes)):
        fault, latitude, stream = world.faults[index], latitudes[index], FAULT_STREAMS + index
        fault.start_s = onset_s if latitude.cause else onset_s * uniform(key, stream, 0)
        fault.ramp_s = _within((latitude.shortest_ramp_s, latitude.longest_ramp_s), uniform(key, stream, 1))
        for lever in range(_LEVERS):
            sizes = latitude.smallest[lever], latitude.largest[lever]
            fault.sizes[lever] = _within(sizes, uniform(key, stream, 3 + lever))
        # A cause's service has no innocent change: undoing one would replace its pods, and might mend it.
        if latitude.cause:
            for field in (Spec.REVISION.value, Spec.CONFIG.value):
                guilty = fault.seat == field
                leads_s = (latitude.shortest_lead_s, latitude.longest_lead_s) if guilty else OLD_RELEASE_S
                lead_s = _within(leads_s, uniform(key, stream, 2))
                _change(world, fault.service, field, onset_s - lead_s, guilty)
                fault.seat_value += guilty


@inlined
def _change(world: World, index: int, field: int, at_s: float, recent: bool) -> None:
    """A recent release or config is number 1, and can be undone. It runs on the service's last group."""
    service = world.services[index]
    service.edited_s[field] = at_s
    service.spec[field] = 1.0 if recent else 0.0
    world.groups[service.end_group - 1].running[field] = service.spec[field]
