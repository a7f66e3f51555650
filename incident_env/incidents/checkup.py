"""Whether a topology is healthy with no fault in it, and if not, which service lacks what."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.demand import Demand, stretch
from incident_env.catalog.fields import QUEUES
from incident_env.catalog.loader import Catalog
from incident_env.catalog.topology import Topology
from incident_env.engine.jit import announce_first_compile
from incident_env.engine.state import TICK_S, Fault
from incident_env.engine.tables import array, fill, table
from incident_env.world.draws import key_of
from incident_env.world.scene import Scene
from incident_env.world.simulation import Simulation
from incident_env.world.system import System

TRAFFIC = (1.0, 1.15, 0.85)  # times the topology's: the span that tasks draw from
HOUR_TICKS = int(3600 / TICK_S)
MOST_TIMEOUTS = 0.002  # share of a healthy call

_KEY = key_of("checkup")


class Ailment(NamedTuple):
    service: str
    field: str  # of the service: the one to look at first
    complaint: str


class Hour(NamedTuple):
    """An hour under noise, with no fault."""

    scene: Scene
    hurt_share: float  # of its ticks, in which users' objectives were missed

    def of_services(self, figure: str) -> NDArray[Any]:
        """By tick and service."""
        return array(self.scene.history.frames.groups)[figure][1 : HOUR_TICKS + 1]

    def of_calls(self, figure: str) -> NDArray[Any]:
        return array(self.scene.history.frames.calls)[figure][1 : HOUR_TICKS + 1]


def quiet_hour(system: System, traffic: float, key: int = _KEY) -> Hour:
    world = system.new_world(table(Fault, 0))
    fill(world.clock, 0, key=key, traffic=traffic)
    simulation, hurt_ticks, hurt = Simulation(system, world), array(world.clock)["hurt_ticks"], 0
    simulation.history.reserve(HOUR_TICKS)
    for _ in range(HOUR_TICKS):
        simulation.advance(1)
        hurt += hurt_ticks.item() > 0
    return Hour(simulation.scene, hurt / HOUR_TICKS)


def ailments(catalog: Catalog, topology: Topology, key: int = _KEY) -> list[Ailment]:
    """Sums come first: in a simulation one overload starves the services below it and swamps those above."""
    if overloads := list(_overloads(topology)):
        return overloads
    announce_first_compile()
    system = System(catalog, topology)
    for traffic in TRAFFIC:
        hour = quiet_hour(system, traffic, key)
        if found := list(_saturations(hour)) or list(_timeouts(hour)) or list(_missed_objectives(hour)):
            during = f", in a simulated hour at {traffic:g} times the traffic"
            return [ailment._replace(complaint=ailment.complaint + during) for ailment in found]
    return []


def unreached(topology: Topology) -> list[str]:
    """The services that get no requests."""
    demand = Demand(topology)
    return [name for name, cores in demand.cores(demand.rates()).items() if not cores]


def _overloads(topology: Topology) -> Iterator[Ailment]:
    demand, services = Demand(topology), topology.services
    rates = demand.rates()
    cores = demand.cores(rates)
    stretches = {name: stretch(cores[name], each.cpu, each.replicas) for name, each in services.items()}
    for name, used in demand.occupancy(rates, stretches).items():
        service = services[name]
        for field, unit, needed, each in (
            ("cpu", "CPU cores", cores[name], service.cpu),
            ("threads", "threads", used.threads, service.threads),
            ("pool", "pooled connections", used.connections, service.pool),
        ):
            if needed >= (limit := each * service.replicas):
                complaint = (
                    f"{name} is overloaded: it needs {needed:.4g} {unit} and has {limit:g}"
                    f" ({service.replicas} x {each:g}), a load of {needed / limit:.0%}"
                )
                yield Ailment(name, field, complaint)


def _saturations(hour: Hour) -> Iterator[Ailment]:
    """A consumer may run flat out for a while: its queue holds the rest."""
    for field, what in (("cpu", "CPU"), ("threads", "threads"), ("pool", "pooled connections")):
        used = hour.of_services(field)
        full = (used >= 0.999).mean(axis=0)
        components = [each for each in hour.scene.system.components.values() if each.spec.kind not in QUEUES]
        found = [each for each in components if full[each.index]]
        for each in found:
            complaint = (
                f"{each.name} is overloaded at peaks: it uses {used[:, each.index].mean():.0%} of its {what}"
                f" on average, and all for {full[each.index]:.1%} of the time"
            )
            yield Ailment(each.name, field, complaint)
        if found:  # callers run out of threads and connections by waiting for these
            return


def _timeouts(hour: Hour) -> Iterator[Ailment]:
    shares = hour.of_calls("timeouts").max(axis=0)
    for index in np.flatnonzero(shares > MOST_TIMEOUTS):
        link = hour.scene.system.links[index]
        caller = link.caller.component.name
        complaint = (
            f"up to {shares[index]:.1%} of the calls from {caller} to {link.callee.component.name}"
            f" ({link.callee.name}) pass their timeout of {link.spec.timeout_ms:g} ms"
        )
        yield Ailment(caller, "calls", complaint)


def _missed_objectives(hour: Hour) -> Iterator[Ailment]:
    if hour.hurt_share and (unstarted := hour.scene.system.unstarted):
        names = " and ".join(each.name for each in unstarted)
        yield Ailment(unstarted[0].name, "started", f"users' objectives are missed without {names}")
    elif hour.hurt_share:
        peaks = hour.of_services("cpu").max(axis=0)
        busiest = list(hour.scene.system.components)[peaks.argmax()]
        complaint = (
            f"users' objectives are missed {hour.hurt_share:.1%} of the time;"
            f" the busiest service is {busiest}, whose CPU peaks at {peaks.max():.0%}"
        )
        yield Ailment(busiest, "cpu", complaint)
