"""The systems that a recipe draws from, each with the places where its faults can land."""

from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Form, Seat
from incident_env.catalog.task import Annex
from incident_env.catalog.vocabulary import Lever
from incident_env.incidents.placement import Shape
from incident_env.incidents.reach import Place, host_of, needed_by_users, places
from incident_env.incidents.systems.generator import generate_topology
from incident_env.world.system import Component, System

GENERATED_SYSTEMS = 256  # that train draws from. Test has as many more of its own


class Address(NamedTuple):
    """A named topology, or a generated one of some size."""

    name: str
    key: int = 0
    size: int = 0
    annex: Annex | None = None


class Opening(NamedTuple):
    form: int  # which of the mechanism's
    place: Place
    host: Component


class Openings(NamedTuple):
    harmful: list[Opening]  # it would act on a service that users need
    harmless: list[Opening]  # on one that they can do without
    plain: list[Opening]  # on any, as a decoy


class Site:
    def __init__(self, catalog: Catalog, address: Address) -> None:
        self.catalog = catalog
        name, key, size, annex = address
        self.topology = generate_topology(key, size, annex) if size else catalog.topology(name)
        self.system = System(catalog, self.topology)
        self._needed = needed_by_users(self.system)
        # Users can do without these, so their pods may share a node that is about to go wrong.
        self.bystanders = [
            each
            for each in self.system.by_index
            if each not in self._needed and each.spec.started and each.spec.kind in ("service", "job")
        ]
        self._openings: dict[str, Openings] = {}

    def openings(self, fault_type: str) -> Openings:
        if fault_type not in self._openings:
            self._openings[fault_type] = found = Openings([], [], [])
            for index, form in enumerate(self.catalog.mechanism(fault_type).forms):
                for place in places(self.system, form):
                    self._sort(Opening(index, place, host_of(form, place.service, place.peer)), form, found)
        return self._openings[fault_type]

    def _sort(self, opening: Opening, form: Form, found: Openings) -> None:
        service, needed = opening.place.service, opening.host in self._needed
        if not (service.spec.started and opening.host.spec.started):
            return
        spills = Lever.CALL_VOLUME in form.levers and not self._needed.isdisjoint(service.dependencies)
        if needed or spills:
            found.harmful.append(opening)
        if form.pods == "all" and Seat.STATE not in form.seats:
            found.plain.append(opening)
            if not (needed or spills or Lever.RESENDS in form.levers):  # its copies pass a shared broker
                found.harmless.append(opening)


@lru_cache(maxsize=6 * GENERATED_SYSTEMS)
def site_at(catalog: Catalog, address: Address) -> Site:
    return Site(catalog, address)


@lru_cache(maxsize=4096)
def shape_of(catalog: Catalog, fault_type: str, form: int, partial: bool, flaps: bool) -> Shape:
    return Shape(fault_type, catalog.mechanism(fault_type).forms[form], partial=partial, flaps=flaps)
