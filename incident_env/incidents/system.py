"""A topology laid out for the engine: which row is which, and a healthy world to copy."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from incident_env.catalog import topology as files
from incident_env.catalog.loader import Catalog
from incident_env.catalog.runtime import Runtime
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE, Call, Clock, Fault, Group, Operation, Service, World
from incident_env.engine.tables import Table, duplicate, fill, table


@dataclass(eq=False, slots=True)
class Component:
    """A service, with the rows that are its own."""

    index: int
    name: str
    spec: files.Service
    runtime: Runtime
    groups: slice
    pool_peer: "Component | None" = None
    endpoints: "list[Endpoint]" = field(default_factory=list)
    dependencies: "dict[Component, list[int]]" = field(default_factory=dict)  # its calls, by callee
    clients: "dict[Component, list[int]]" = field(default_factory=dict)  # the calls to it, by caller


@dataclass(eq=False, slots=True)
class Endpoint:
    index: int
    name: str
    component: Component
    spec: files.Operation


@dataclass(eq=False, slots=True)
class Link:
    """A call from one endpoint to another."""

    caller: Endpoint
    callee: Endpoint
    spec: files.Call


class System:
    """It never changes, so all the worlds of one topology share it."""

    def __init__(self, catalog: Catalog, topology: files.Topology, split: tuple[str, ...] = ()) -> None:
        """The services in `split` get a second replica group, of one extra pod."""
        self.objectives = topology.objectives
        self.components: dict[str, Component] = {}
        self._group_count = 0
        for index, (name, spec) in enumerate(topology.services.items()):
            groups = slice(self._group_count, self._group_count + (2 if name in split else 1))
            self.components[name] = Component(index, name, spec, catalog.runtime(spec.runtime), groups)
            self._group_count = groups.stop
        self.endpoints: list[Endpoint] = []
        self.links: list[Link] = []
        self._connect(topology)
        self.entries = [endpoint for endpoint in self.endpoints if endpoint.spec.rate]
        self._template = self._healthy_world()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def new_world(self, faults: Table[Fault]) -> World:
        """A world that has yet to settle."""
        clock, services, groups, operations, calls, _ = self._template
        return World(
            duplicate(clock),
            duplicate(services),
            duplicate(groups),
            duplicate(operations),
            duplicate(calls),
            faults,
        )

    def _connect(self, topology: files.Topology) -> None:
        by_name = {}
        for index, (service, label) in enumerate(topology.endpoints()):
            component = self.components[service]
            by_name[service, label] = Endpoint(index, label, component, component.spec.operations[label])
            component.endpoints.append(by_name[service, label])
        self.endpoints += by_name.values()
        for endpoint in self.endpoints:
            caller = endpoint.component
            for call in endpoint.spec.calls:
                callee = self.components[call.to]
                caller.dependencies.setdefault(callee, []).append(len(self.links))
                callee.clients.setdefault(caller, []).append(len(self.links))
                self.links.append(Link(endpoint, by_name[topology.callee(call)], call))
                if caller.pool_peer is None and callee.spec.kind == "database":
                    caller.pool_peer = callee

    def _healthy_world(self) -> World:
        world = World(
            table(Clock, 1),
            table(Service, len(self.components)),
            table(Group, self._group_count),
            table(Operation, len(self.endpoints)),
            table(Call, len(self.links)),
            table(Fault, 0),
        )
        error_rate, factor = self.objectives.error_rate, self.objectives.latency_factor
        fill(world.clock, 0, noise=1.0, traffic=1.0, error_objective=error_rate, latency_factor=factor)
        for component in self.components.values():
            _lay_out_service(world, component)
        first_call = 0
        for endpoint in self.endpoints:
            _lay_out_operation(world, endpoint, self.links, first_call)
            first_call += len(endpoint.spec.calls)
        return world


def _lay_out_service(world: World, component: Component) -> None:
    service, groups = component.spec, component.groups
    spec = np.zeros(len(Spec))
    spec[[Spec.CPU_CORES, Spec.MEMORY_MB]] = service.cpu, service.memory_mb
    spec[Spec.REPLICAS] = service.replicas + groups.stop - groups.start - 1
    if scaler := service.autoscaler:
        spec[[Spec.AUTOSCALE_CPU, Spec.AUTOSCALE_MIN, Spec.AUTOSCALE_MAX]] = (
            scaler.cpu,
            scaler.min,
            scaler.max,
        )
    fill(
        world.services,
        component.index,
        first_group=groups.start,
        end_group=groups.stop,
        spec=spec,
        threads=service.threads,
        pool=service.pool,
        pool_peer=component.pool_peer.index if component.pool_peer else NONE,
        queue_limit=service.queue_limit if service.kind == "consumer" else 0.0,
        lag_objective_s=service.lag_objective_s,
        best_hit_rate=service.hit_rate if service.kind == "cache" else 0.0,
        base_memory_mb=service.memory_mb * service.memory_used,
        base_disk=service.disk_used,
        start_s=service.start_s,
        variability=service.variability,
        cpu_s=component.endpoints[0].spec.cpu_ms / 1000,
        admit=1.0,
    )
    for index in range(groups.start, groups.stop):
        count = service.replicas if index == groups.start else 1
        fill(world.groups, index, service=component.index, count=count, running=spec)


def _lay_out_operation(world: World, endpoint: Endpoint, links: list[Link], first_call: int) -> None:
    operation = endpoint.spec
    fill(
        world.operations,
        endpoint.index,
        service=endpoint.component.index,
        first_call=first_call,
        end_call=first_call + len(operation.calls),
        outside_rate=operation.rate,
        cpu_s=operation.cpu_ms / 1000,
        wait_s=operation.wait_ms / 1000,
        writes=operation.writes,
    )
    latest: dict[str | None, int] = {}  # the operation's latest call to each service
    for index, call in enumerate(operation.calls, first_call):
        fill(
            world.calls,
            index,
            callee=links[index].callee.index,
            per_request=call.per_request,
            timeout_s=call.timeout_ms / 1000,
            retries=call.retries,
            soft=call.soft,
            pooled=links[index].callee.component is endpoint.component.pool_peer,
            after_miss=latest.get(call.on_miss, NONE),
        )
        latest[call.to] = index
