"""A topology as a file may give it: as little as names, kinds and calls."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from incident_env.catalog.conventions import Conventions
from incident_env.catalog.demand import Demand
from incident_env.catalog.fields import STORES, Entry, Label, Misplaced, Name
from incident_env.catalog.sizing import BUSIEST, sized
from incident_env.catalog.topology import (
    MAX_SERVICES,
    Endpoint,
    Objectives,
    Operation,
    OwnObjects,
    Service,
    Topology,
)

USUAL_RATE = 50.0  # requests a second to an entry point that states none
LEAST_RATE = 0.001


class _Usual(NamedTuple):
    runtime: str
    operation: str
    cpu_ms: float


_USUAL = {
    "gateway": _Usual("nginx", "GET /", 1.0),
    "service": _Usual("generic", "POST /{name}", 2.0),
    "consumer": _Usual("generic", "handle message", 2.0),
    "database": _Usual("postgres", "query", 2.0),
    "cache": _Usual("redis", "GET key", 0.2),
    "job": _Usual("generic", "run", 2.0),
    "broker": _Usual("kafka", "produce events", 0.3),
    "registry": _Usual("generic", "GET /schemas", 1.0),
    "pipeline": _Usual("pipeline", "run workflow", 20.0),
    "runner": _Usual("runner", "run job", 200.0),
    "secret": _Usual("vault", "read", 1.0),
    "action": _Usual("artifacts", "download", 2.0),
}


class ServiceOutline(Service, Operation):
    """A service that has no `operations` takes the fields of its only one."""

    runtime: Name = "generic"
    operations: dict[Label, Operation] = {}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        for field in Operation.model_fields:
            if self.operations and field in self.model_fields_set:
                raise Misplaced(f"a service with operations has its '{field}' inside those", field)
        return self

    def spelled_out(self, name: str) -> dict[str, Any]:
        """The fields of a `Service`."""
        usual = _USUAL[self.kind]
        fields: dict[str, Any] = {"runtime": usual.runtime} | self.model_dump(exclude_unset=True)
        if not self.operations:
            # Some of a database's work is always writes, which a full disk or a deadlock would fail.
            only: dict[str, Any] = {"cpu_ms": usual.cpu_ms, "writes": self.kind in ("database", "broker")}
            only |= {field: fields.pop(field) for field in Operation.model_fields if field in fields}
            fields["operations"] = {usual.operation.format(name=name): only}
        return fields


def _bare(value: object) -> object:
    """`name:` alone is a service, and `name: cache` gives only the kind."""
    return {} if value is None else {"kind": value} if isinstance(value, str) else value


class Outline(Entry):
    objectives: Objectives = Objectives()
    conventions: Conventions = Conventions()
    services: Annotated[
        dict[Name, Annotated[ServiceOutline, BeforeValidator(_bare)]],
        Field(min_length=1, max_length=MAX_SERVICES),
    ]
    objects: OwnObjects = []

    def completed(self) -> Topology:
        """Raises a ValidationError where the calls do not add up to a system."""
        services = {name: service.spelled_out(name) for name, service in self.services.items()}
        entries = _unstated_entries(services)

        def with_rate(rate: float) -> Topology:
            for name, label in entries:
                services[name]["operations"][label]["rate"] = rate
            return Topology.model_validate(dict(self) | {"services": services})

        topology = with_rate(USUAL_RATE)
        if entries and (rate := _bearable_rate(topology, entries)) < USUAL_RATE:
            topology = with_rate(rate)
        return sized(topology)


def _unstated_entries(services: dict[str, dict[str, Any]]) -> list[Endpoint]:
    """The operations of the applications that nothing calls and that state no rate. Users must call those."""
    called = {
        call["to"]
        for service in services.values()
        for operation in service["operations"].values()
        for call in operation.get("calls", ())
    }
    return [
        (name, label)
        for name, service in services.items()
        if name not in called and service.get("kind") not in STORES
        if not any("rate" in operation for operation in service["operations"].values())
        for label in service["operations"]
    ]


def _bearable_rate(topology: Topology, entries: list[Endpoint]) -> float:
    """The most, up to the usual rate, that the services of a stated size have room for."""
    demand = Demand(topology)
    in_all, theirs = demand.cores(demand.rates()), demand.cores(demand.rates(dict.fromkeys(entries, 1.0)))
    rate = USUAL_RATE
    for name, service in topology.services.items():
        if theirs[name] and {"cpu", "replicas"} <= service.model_fields_set:
            excess = in_all[name] - BUSIEST * service.cpu * service.replicas
            rate = min(rate, USUAL_RATE - excess / theirs[name])
    return max(float(f"{rate:.2g}"), LEAST_RATE)
