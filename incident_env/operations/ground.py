"""A site to work on: its topology, the two services in the agents' care, and simulations of it."""

from collections.abc import Sequence
from typing import NamedTuple

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Seat
from incident_env.catalog.topology import Topology
from incident_env.catalog.vocabulary import Lever
from incident_env.errors import InputError, check_name
from incident_env.incidents.placement import Placement, Shape, simulate
from incident_env.incidents.systems.generator import generate_topology
from incident_env.world.simulation import Simulation
from incident_env.world.system import System

GENERATED, GENERATED_SIZE = "generated", 12
STEADY_TICKS = 40  # by then a trouble has been at its full size for five minutes

_PAPERS_SERVICE = "catalogue"


class Trouble(NamedTuple):
    fault_type: str
    seat: Seat
    load: tuple[float, float] | None = None  # of a surge, in place of the catalogue's size
    at_gateway_too: bool = False


class Ground:
    def __init__(self, catalog: Catalog, topology: Topology, service: str | None = None) -> None:
        self._catalog, self.topology = catalog, topology
        self._system = system = System(catalog, topology)
        self.gateway = system.entries[0].component.name
        self.service = self._checked(service) if service else self._usual_service()

    @classmethod
    def named(cls, catalog: Catalog, name: str, seed: int = 0, service: str | None = None) -> "Ground":
        """The name `generated` gives a site of the seed's own, conventions included."""
        topology = generate_topology(seed, GENERATED_SIZE) if name == GENERATED else catalog.topology(name)
        return cls(catalog, topology, service)

    def simulation(self, key: int, trouble: Trouble | None = None, *, unstarted: bool = False) -> Simulation:
        system = self._without_service() if unstarted else self._system
        simulation = simulate(system, self._placements(trouble) if trouble else [], [], key, 1.0)
        simulation.advance(STEADY_TICKS)
        return simulation

    def _placements(self, trouble: Trouble) -> Sequence[Placement]:
        form = self._catalog.mechanism(trouble.fault_type).forms[0]
        if trouble.load:
            form = form.model_copy(update={"levers": {Lever.DIRECT_LOAD: trouble.load}})
        names = [self.service, self.gateway] if trouble.at_gateway_too else [self.service]
        shape = Shape(trouble.fault_type, form)
        return [Placement(shape, self._system.components[name], trouble.seat) for name in names]

    def _without_service(self) -> System:
        services = self.topology.services
        unstarted = {self.service: services[self.service].model_copy(update={"started": False})}
        return System(self._catalog, self.topology.model_copy(update={"services": services | unstarted}))

    def _candidates(self) -> list[str]:
        return [
            name
            for name, service in self.topology.services.items()
            if service.kind == "service" and service.started and name != self.gateway
        ]

    def _checked(self, service: str) -> str:
        return check_name("application service", service, self._candidates())

    def _usual_service(self) -> str:
        """As on Sock Shop: one that the gateway calls, and that does not scale by itself."""
        if not (names := self._candidates()):
            raise InputError(f"topology '{self.topology.name}' has no running service behind its gateway")
        components = self._system.components
        called = components[self.gateway].dependencies
        return min(
            names,
            key=lambda name: (
                name != _PAPERS_SERVICE,
                components[name].spec.autoscaler is not None,
                components[name] not in called,
            ),
        )
