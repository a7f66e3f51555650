"""The systems that a raw task draws from, and where in each a fault can land."""

from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.cluster_fault import Sort, Target
from incident_env.catalog.fields import QUEUES
from incident_env.catalog.loader import Catalog
from incident_env.catalog.topology import Topology
from incident_env.incidents.reach import needed_by_users
from incident_env.incidents.sites import Address
from incident_env.incidents.systems.generator import generate_topology
from incident_env.kube.site import front
from incident_env.world.system import Component, System


class Place(NamedTuple):
    service: Component
    peer: Component | None = None
    calls_peer: bool = True  # or is called by it

    @property
    def strained(self) -> Component:
        """The deeper of the two."""
        return self.peer if self.peer and self.calls_peer else self.service

    @property
    def services(self) -> tuple[Component, ...]:
        return (self.service, self.peer) if self.peer else (self.service,)


class RawSite:
    def __init__(self, catalog: Catalog, topology: Topology) -> None:
        self.system = System(catalog, front.behind_ingress(topology))
        self._needed = needed_by_users(self.system)
        self._places: dict[str, list[Place]] = {}

    def places(self, target: Target) -> list[Place]:
        if (key := target.model_dump_json()) not in self._places:
            self._places[key] = self._find(target)
        return self._places[key]

    def _find(self, target: Target) -> list[Place]:
        services = [each for each in self.system.by_index if self._fits(each, target, needed=target.needed)]
        if not (sort := target.calls or target.called_by):
            return [Place(each) for each in services]
        return [
            Place(each, peer, bool(target.calls))
            for each in services
            for peer in (each.dependencies if target.calls else each.clients)
            if self._fits(peer, sort, needed=target.needed)
            and self._matters(*((each, peer) if target.calls else (peer, each)), needed=target.needed)
        ]

    def _fits(self, component: Component, sort: Sort, *, needed: bool) -> bool:
        spec, (fewest, most) = component.spec, sort.replicas
        if component.name == front.NAME or not spec.started or (needed and component not in self._needed):
            return False
        return (
            spec.kind in sort.kinds
            and (not sort.runtimes or spec.runtime in sort.runtimes)
            and fewest <= spec.replicas <= most
        )

    def _matters(self, caller: Component, callee: Component, *, needed: bool) -> bool:
        calls = (self.system.links[each].spec for each in caller.dependencies[callee])
        return (
            not needed
            or callee.spec.kind in (*QUEUES, "cache")
            or any(not each.is_optional for each in calls)
        )


@lru_cache(maxsize=1024)
def raw_site_at(catalog: Catalog, address: Address) -> RawSite:
    name, key, size, annex = address
    return RawSite(catalog, generate_topology(key, size, annex) if size else catalog.topology(name))
