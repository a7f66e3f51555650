"""What a system has been through before any incident: its changes, old restarts and chronic conditions."""

from dataclasses import dataclass
from typing import Annotated

from incident_env.catalog.conditions import OWN_CONDITIONS
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.latency import decay, log
from incident_env.engine.nodes import open_node
from incident_env.engine.noise import RELEASE_STREAMS, WEAR_STREAMS, subkey, uniform
from incident_env.engine.state import NONE, Service, World
from incident_env.engine.tables import Table
from incident_env.engine.weather import DAY_S
from incident_env.world.past import RETAINED_DAYS

# The mean time between a service's releases lies anywhere from 6 hours to a month, on a logarithmic scale.
RAREST_RELEASES_S, RELEASE_RATES_SPAN = 30.0 * DAY_S, 4.8
OTHER_CHANGES_APART = 2.0  # times that
OLDEST_CHANGE_S = 90.0 * DAY_S
KEPT_FOR_UNDO_S = 30.0 * DAY_S  # The release or config before an older change is gone.
FRESH_S = (15.0, 2400.0)  # the age of a fresh change
TRAINS, ON_A_TRAIN = 0.4, 0.3  # How often a release train has just run, and the share of services on it.
TELLING_NOTES = 0.5  # share of harmless changes that are described as a harmful one might be
NOTE_TRIES = 12

PINNED = 0.2  # share of the services
RESTARTED, MOST_OLD_RESTARTS = 0.4, 4  # of those whose pods are old enough
LARGEST_OFFSET_S = 2.0

# The fields of a spec whose changes are logged. A remedy steps the first two back, and the others forward.
UNDONE = (Spec.REVISION.value, Spec.CONFIG.value)
LOGGED = (
    *UNDONE,
    *(each.value for each in (Spec.CREDENTIAL, Spec.SCHEMA, Spec.PIN, Spec.CONTENTS, Spec.HOSTS)),
)


@dataclass(slots=True)
class ChangeNote:
    """What one of a scene's change notes can describe."""

    field: int
    kinds: int  # a bit for each kind of service
    levers: Annotated[int, "i8"]  # a bit for each that such a change might pull


@entry_point
def wear_in(world: World, site_key: int, quirks: float) -> None:
    """For a new world. The site decides how often a service changes, and half of its chronic conditions."""
    clock = world.clock[0]
    clock.weather = 1.0 if quirks > 0.0 else 0.0
    train = uniform(clock.key, RELEASE_STREAMS - 1, 0) < TRAINS
    for index in range(len(world.services)):
        service, key = world.services[index], subkey(clock.key, WEAR_STREAMS + index, 0)
        site = subkey(site_key, WEAR_STREAMS + index, 0)
        for field in LOGGED:
            age_s = usual_age_s(site_key, index, field, uniform(key, 0, field))
            if train and field in UNDONE and uniform(key, 1, field) < ON_A_TRAIN / field:
                age_s = fresh_age_s(uniform(key, 2, field))
            set_change(world, index, field, -age_s, age_s < KEPT_FOR_UNDO_S)
        service.chronic = _chosen(service.possible_chronic, site, key, int(quirks + uniform(key, 3, 0)))
        service.clock_offset_s = clock.weather * LARGEST_OFFSET_S * (2.0 * uniform(key, 3, 1) - 1.0) ** 3
        if uniform(key, 3, 2) < PINNED:
            pin(world, service, open_node(clock, index, 0))


@inlined
def usual_age_s(site_key: int, service: int, field: int, luck: float) -> float:
    """Of the latest change of one field. Changes come at random, so it has an exponential distribution."""
    apart_s = RAREST_RELEASES_S * decay(RELEASE_RATES_SPAN * uniform(site_key, RELEASE_STREAMS + service, 0))
    apart_s *= 1.0 if field == Spec.REVISION else OTHER_CHANGES_APART
    return min(FRESH_S[0] + apart_s * log(1.0 / (1.0 - luck)), OLDEST_CHANGE_S * (1.0 - 0.3 * luck))


@inlined
def fresh_age_s(luck: float) -> float:
    return FRESH_S[0] + (FRESH_S[1] - FRESH_S[0]) * luck * luck


@inlined
def set_change(world: World, index: int, field: int, at_s: float, undoable: bool) -> None:
    """A release or a config that can be undone is number 1."""
    service = world.services[index]
    service.edited_s[field] = at_s
    if field in UNDONE:
        service.spec[field] = 1.0 if undoable else 0.0
        for group in range(service.first_group, service.end_group):
            world.groups[group].running[field] = service.spec[field]


@inlined
def pin(world: World, service: Service, node: int) -> None:
    service.pinned = node != NONE
    for group in range(service.first_group, service.end_group):
        world.groups[group].node = node


@kernel
def _chosen(possible: int, site: int, key: int, count: int) -> int:
    """Some of the bits of `possible`, drawn by turns by the site and by the incident."""
    chosen = 0
    for turn in range(count if possible else 0):
        place = subkey(key if turn % 2 else site, 4, turn) % OWN_CONDITIONS
        left = possible & ~chosen
        for step in range(8 * OWN_CONDITIONS if left else 0):
            if left >> place & 1:
                chosen |= 1 << place
                break
            place = subkey(key if turn % 2 else site, 5 + turn, step) % OWN_CONDITIONS
    return chosen


@kernel
def harmless_note(notes: Table[ChangeNote], service: Service, field: int, ruled_out: int, key: int) -> int:
    """`ruled_out` has a bit for each lever that the note must not hint at."""
    for turn in range(NOTE_TRIES if len(notes) and uniform(key, field, -1) < TELLING_NOTES else 0):
        place = subkey(key, field, turn) % len(notes)
        note = notes[place]
        if note.field == field and note.kinds >> service.kind & 1 and not note.levers & ruled_out:
            return place
    return NONE


@entry_point
def date_pods(world: World) -> None:
    """Once the changes are all set: pods were made by the latest, and some old ones have restarted since."""
    clock = world.clock[0]
    for group in world.groups:
        service = world.services[group.service]
        group.born_s = service.edited_s[Spec.CONFIG]
        if group.running[Spec.REVISION] == service.spec[Spec.REVISION]:
            group.born_s = max(group.born_s, service.edited_s[Spec.REVISION])
        luck = uniform(clock.key, WEAR_STREAMS + group.service, 1) / RESTARTED
        is_old = group.born_s < -(RETAINED_DAYS + 1) * DAY_S
        if clock.weather and group.first_slot == 0 and is_old and luck < 1.0:
            group.old_restarts = 1 + int(MOST_OLD_RESTARTS * luck * luck)
