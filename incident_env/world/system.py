"""A topology laid out for the engine: which row is which, and a healthy world to copy."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

from incident_env.catalog import topology as files
from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import KINDS, QUEUES
from incident_env.catalog.loader import Catalog
from incident_env.catalog.runtime import Runtime
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE, TICK_S, Call, Clock, Fault, Group, Operation, Service, World
from incident_env.engine.tables import Table, array, table
from incident_env.world.draws import key_of
from incident_env.world.past import bytes_of, world_from

_Row = TypeVar("_Row")
_Fields = Mapping[str, object]

PODS_PER_NODE, FEWEST_NODES = 7, 4
EARLIEST_START = 1_767_225_600  # 2026-01-01, in Unix time

_LONG_AGO = -1000  # ticks


@dataclass(eq=False, slots=True)
class Component:
    """A service, with the rows that are its own."""

    index: int
    name: str
    spec: files.Service
    runtime: Runtime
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

    @property
    def is_entry(self) -> bool:
        """Whether users call it."""
        return bool(self.spec.rate) and self.component.spec.kind != "job"


@dataclass(eq=False, slots=True)
class Link:
    """A call from one endpoint to another."""

    caller: Endpoint
    callee: Endpoint
    spec: files.Call


class System:
    """It never changes, so all the worlds of one topology share it."""

    def __init__(self, catalog: Catalog, topology: files.Topology, *, pod_by_pod: bool = False) -> None:
        """A service's pods begin as one group, or with `pod_by_pod` as a group each."""
        self.name = topology.name
        self.key = key_of(topology.name, *topology.services)  # of what all incidents at this site share
        self.objectives = topology.objectives
        self.conventions = topology.conventions
        self.objects = topology.objects
        self.components = {
            name: Component(index, name, spec, catalog.runtime(spec.runtime))
            for index, (name, spec) in enumerate(topology.services.items())
        }
        self.by_index = list(self.components.values())
        self.endpoints: list[Endpoint] = []
        self.links: list[Link] = []
        self._connect(topology)
        self.sources = [endpoint for endpoint in self.endpoints if endpoint.spec.rate]
        self.entries = [source for source in self.sources if source.is_entry]
        self.unstarted = [each for each in self.components.values() if not each.spec.started]
        self._template = bytes_of(self._healthy_world(pod_by_pod))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def readers(self, topic: Endpoint) -> list[Component]:
        """The consumers of one of a broker's operations."""
        return [
            callee
            for callee, calls in topic.component.dependencies.items()
            if callee.spec.kind in QUEUES and any(self.links[call].caller is topic for call in calls)
        ]

    def new_world(self, faults: Table[Fault]) -> World:
        """A world that has yet to settle."""
        return world_from(self._template, faults)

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

    def _healthy_world(self, pod_by_pod: bool) -> World:
        components = self.components.values()
        clock = {
            "noise": 1.0,
            "last_hurt_tick": _LONG_AGO,
            "last_failing_tick": _LONG_AGO,
            "start_unix_s": EARLIEST_START,
            "traffic": 1.0,
            "day_level": 1.0,
            "nodes": max(
                math.ceil(sum(each.spec.replicas for each in components) / PODS_PER_NODE), FEWEST_NODES
            ),
            "error_objective": self.objectives.error_rate,
            "latency_factor": self.objectives.latency_factor,
        }
        services: list[_Fields] = []
        groups: list[_Fields] = []
        for each in components:
            counts = [1] * each.spec.replicas if pod_by_pod else [each.spec.replicas]
            row = _service_row(each, range(len(groups), len(groups) + len(counts)), self.components)
            services.append({**row, **_stray_fields(each, self.links)})
            alike = {
                "service": each.index,
                "node": NONE,
                "weight": 1.0,
                "running": row["spec"],
                "born_s": _LONG_AGO * TICK_S,
            }
            groups += [
                {**alike, "first_slot": slot, "count": count * each.spec.started}
                for slot, count in enumerate(counts)
            ]
        shipping = {each.spec.deployed_by for each in components}
        operations: list[_Fields] = []
        calls: list[_Fields] = []
        for endpoint in self.endpoints:
            operations.append(_operation_row(endpoint, len(calls), shipping))
            calls += _call_rows(endpoint, self.links, len(calls))
        return World(
            _by_column(Clock, [clock]),
            _by_column(Service, services),
            _by_column(Group, groups),
            _by_column(Operation, operations),
            _by_column(Call, calls),
            table(Fault, 0),
        )


def _by_column(row: Callable[..., _Row], rows: Sequence[_Fields]) -> Table[_Row]:
    """It is filled by column, which takes NumPy a fraction of the time."""
    made = table(row, len(rows))
    for name in rows[0] if rows else ():
        array(made)[name] = [fields[name] for fields in rows]
    return made


def _service_row(component: Component, groups: range, all_of: Mapping[str, Component]) -> dict[str, object]:
    service = component.spec
    spec = [0.0] * len(Spec)
    spec[Spec.CPU_CORES], spec[Spec.MEMORY_MB] = service.cpu, service.memory_mb
    spec[Spec.REPLICAS] = service.replicas * service.started
    if scaler := service.autoscaler:
        spec[Spec.AUTOSCALE_CPU] = scaler.cpu
        spec[Spec.AUTOSCALE_MIN], spec[Spec.AUTOSCALE_MAX] = scaler.min, scaler.max
    return {
        "first_group": groups.start,
        "end_group": groups.stop,
        "first_operation": component.endpoints[0].index,
        "kind": KINDS.index(service.kind),
        "spec": spec,
        "release_note": NONE,
        "config_note": NONE,
        "burdened_operation": NONE,
        "least_wait_s": min(each.spec.wait_ms for each in component.endpoints) / 1000,
        "threads": service.threads,
        "pool": service.pool,
        "pool_peer": component.pool_peer.index if component.pool_peer else NONE,
        "queue_limit": service.queue_limit if service.kind in QUEUES else 0.0,
        "lag_objective_s": service.lag_objective_s,
        "best_hit_rate": service.hit_rate if service.kind == "cache" else 0.0,
        "base_memory_mb": service.memory_mb * service.memory_used,
        "base_disk": service.disk_used,
        "start_s": service.start_s,
        "variability": service.variability,
        "logs_steps": service.logs_steps,
        "cpu_s": component.endpoints[0].spec.cpu_ms / 1000,
        "admit": 1.0,
        "deployed_by": all_of[service.deployed_by].endpoints[0].index if service.deployed_by else NONE,
    }


def _stray_fields(component: Component, links: list[Link]) -> _Fields:
    """What stray requests would ask for, and which conditions they could meet. Users' gateways get none."""
    own = [call for calls in component.dependencies.values() for call in calls]
    call = max(own, key=lambda call: links[call].callee.component.spec.kind == "broker", default=NONE)
    heaviest = max(component.endpoints, key=lambda each: (each.spec.writes, each.spec.cpu_ms))
    endpoint = heaviest if call == NONE else links[call].caller
    needs = {
        Condition.DEADLOCK: endpoint.spec.writes,
        Condition.UNDER_REPLICATED: endpoint.spec.writes,
        Condition.CONNECTION_HELD: component.pool_peer,
        Condition.CALL_FENCED: call != NONE and links[call].callee.component.spec.kind == "broker",
    }
    possible = [
        each
        for each in component.runtime.wordings
        if component.spec.kind in each.chronic_in
        and needs.get(each, call != NONE or each < Condition.CALL_DENIED)
    ]
    entry = any(each.is_entry for each in component.endpoints)
    chronic = 0 if entry else sum(1 << each for each in possible)
    return {"possible_chronic": chronic, "stray_operation": endpoint.index, "stray_call": call}


def _operation_row(endpoint: Endpoint, first_call: int, shipping: set[str | None]) -> _Fields:
    operation, siblings = endpoint.spec, endpoint.component.endpoints
    place = siblings.index(endpoint) + 1
    return {
        "service": endpoint.component.index,
        "next_operation": siblings[place].index if place < len(siblings) else NONE,
        "ships": endpoint.component.name in shipping,
        "first_call": first_call,
        "end_call": first_call + len(operation.calls),
        "outside_rate": operation.rate,
        "entry": endpoint.is_entry,
        "cpu_s": operation.cpu_ms / 1000,
        "usual_wait_s": operation.wait_ms / 1000,
        "writes": operation.writes,
    }


def _call_rows(endpoint: Endpoint, links: list[Link], first_call: int) -> Iterator[_Fields]:
    latest: dict[str | None, int] = {}  # the operation's latest call to each service
    for index, call in enumerate(endpoint.spec.calls, first_call):
        yield {
            "callee": links[index].callee.index,
            "per_request": call.per_request,
            "timeout_s": call.timeout_ms / 1000,
            "retries": call.retries,
            "soft": call.is_optional,
            "background": call.background,
            "pooled": links[index].callee.component is endpoint.component.pool_peer,
            "produces": links[index].callee.component.spec.kind == "broker",
            "burdened": NONE,
            "after_miss": latest.get(call.on_miss, NONE),
        }
        latest[call.to] = index
