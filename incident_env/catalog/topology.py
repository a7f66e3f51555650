"""A system: its services, their operations and the calls between those."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from incident_env.catalog.conventions import Conventions
from incident_env.catalog.fields import (
    Amount,
    Entry,
    Kind,
    Label,
    Misplaced,
    Name,
    Part,
    Positive,
    Share,
    require,
)

RESERVED_NAMES = ("none", "all")  # targets that are not services
MAX_SERVICES = 2000
MAX_OBJECTS = 20_000
MAX_REPLICAS = 1000
MAX_THREADS = 1_000_000
USUAL_TIMEOUT_MS = 2000.0

Endpoint = tuple[str, str]  # a service and one of its operations


class Call(Part):
    to: Name
    operation: Label | None = None  # the callee's first, if left out
    per_request: Annotated[float, Field(gt=0, le=1000)] = 1.0
    timeout_ms: Positive = USUAL_TIMEOUT_MS
    retries: Annotated[int, Field(ge=0, le=10)] = 0
    soft: bool = False  # the caller goes on without it
    background: bool = False  # the caller does not even wait for it
    on_miss: Name | None = None  # made only when the operation's earlier call to this cache misses

    @property
    def is_optional(self) -> bool:
        return self.soft or self.background


def _as_calls(value: object) -> object:
    """A call may be just its callee, and a list of those just text with commas."""
    calls = value.split(",") if isinstance(value, str) else value
    if not isinstance(calls, list):
        return calls
    return [{"to": call} if isinstance(call, str) else call for call in calls]


Calls = Annotated[list[Call], BeforeValidator(_as_calls)]


class Operation(Part):
    rate: Amount = 0.0  # requests a second from users, or runs of a job
    cpu_ms: Positive = 2.0
    wait_ms: Amount = 0.0  # off the CPU, but for its calls
    writes: bool = False
    calls: Calls = []


class Autoscaler(Part):
    cpu: Annotated[float, Field(gt=0, le=1)]
    min: Annotated[int, Field(ge=1, le=MAX_REPLICAS)] = 1
    max: Annotated[int, Field(ge=1, le=MAX_REPLICAS)]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise Misplaced("min is above max", "min")
        return self


class Service(Part):
    kind: Kind = "service"
    runtime: Name  # whose style its logs have
    replicas: Annotated[int, Field(ge=1, le=MAX_REPLICAS)] = 1
    started: bool = True  # if not, it has no pods until someone creates its deployment
    cpu: Positive = 1.0  # cores; like the next four, for each pod
    memory_mb: Positive = 512.0
    memory_used: Annotated[float, Field(gt=0, le=0.65)] = 0.45
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] = 200  # a store's client connections
    pool: Annotated[int, Field(ge=1, le=MAX_THREADS)] = 20  # connections to the first database that it calls
    disk_used: Annotated[float, Field(ge=0, le=0.8)] = 0.4
    hit_rate: Annotated[float, Field(gt=0, le=1)] = 0.95  # of a cache
    queue_limit: Positive = 1e6  # of a consumer, in messages
    lag_objective_s: Positive = 60.0  # likewise
    start_s: Annotated[float, Field(ge=0, le=600)] = 30.0
    variability: Annotated[float, Field(ge=0, le=10)] = 0.25  # of CPU time: its spread over its mean
    autoscaler: Autoscaler | None = None
    deployed_by: Name | None = None  # the pipeline that ships its releases, and its rollbacks
    code: Label = "RequestHandler.handle"  # where its stack traces point
    logs_steps: bool = False  # A logged request has lines on its way too, and not only one at its end.
    operations: Annotated[dict[Label, Operation], Field(min_length=1)]


class Objectives(Part):
    """What users expect of each entry point."""

    error_rate: Share = 0.02
    latency_factor: Annotated[float, Field(ge=1, le=1000)] = 3.0  # times the usual 99th percentile


# Kubernetes objects, which a raw task's cluster has in place of those that it would make up.
OwnObjects = Annotated[list[dict[str, JsonValue]], Field(max_length=MAX_OBJECTS)]


class Topology(Entry):
    objectives: Objectives = Objectives()
    conventions: Conventions = Conventions()
    services: Annotated[dict[Name, Service], Field(min_length=1, max_length=MAX_SERVICES)]
    objects: OwnObjects = []

    def callee(self, call: Call) -> Endpoint:
        return call.to, call.operation or next(iter(self.services[call.to].operations))

    def endpoints(self) -> list[Endpoint]:
        """Every operation, each before those that it calls."""
        graph: TopologicalSorter[Endpoint] = TopologicalSorter()
        for name, service in self.services.items():
            for label, operation in service.operations.items():
                graph.add((name, label))
                for call in operation.calls:
                    graph.add(self.callee(call), (name, label))
        return list(graph.static_order())

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        pipelines = {name for name, service in self.services.items() if service.kind == "pipeline"}
        for name, service in self.services.items():
            if name in RESERVED_NAMES:
                raise Misplaced(f"'{name}' cannot name a service", "services", name)
            if (by := service.deployed_by) and by not in pipelines:
                raise Misplaced(f"there is no pipeline named '{by}'", "services", name, "deployed_by")
            for label, operation in service.operations.items():
                for index in range(len(operation.calls)):
                    self._check_call(
                        operation.calls, index, "services", name, "operations", label, "calls", index
                    )
        try:
            self.endpoints()
        except CycleError as error:
            cycle = " -> ".join(f"{name} ({label})" for name, label in error.args[1])
            raise Misplaced(f"calls form a cycle: {cycle}", "services", error.args[1][0][0]) from None
        served = [service for service in self.services.values() if service.kind != "job"]
        if not any(op.rate for service in served for op in service.operations.values()):
            raise Misplaced("no operation has a rate, so no user ever calls this system", "services")
        for name in self.conventions.workloads:
            require("service", name, self.services, "conventions", "workloads", name)
        return self

    def _check_call(self, calls: list[Call], index: int, *where: Any) -> None:
        call = calls[index]
        require("service", call.to, self.services, *where)
        if call.operation:
            require("operation", call.operation, self.services[call.to].operations, *where)
        if call.on_miss and not any(
            earlier.to == call.on_miss and self.services[earlier.to].kind == "cache"
            for earlier in calls[:index]
        ):
            raise Misplaced(f"on_miss needs an earlier call to a cache named '{call.on_miss}'", *where)
