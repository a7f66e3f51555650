"""Plausible systems of any size, each a pure function of a key and a number of services.

Gateways call layers of services and consumers, some of which own a database and a cache in front of it.
Calls only go down, and a service makes a few whatever the size, so there is no cycle and the cost is linear.
`sized` then fits capacities and timeouts to the load, which is what makes every system healthy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, TypeVar

from incident_env.catalog.sizing import sized
from incident_env.catalog.topology import Topology
from incident_env.errors import InputError
from incident_env.incidents.draws import Draws, key_of
from incident_env.incidents.naming import Naming, camel_case

SMALLEST, LARGEST = 6, 500  # services

# Shares of the services. The rest are those that users need an answer from.
GATEWAYS = (0.03, 0.06)
DATABASES = (0.15, 0.25)
CACHES = (0.06, 0.14)
CONSUMERS = (0.04, 0.10)
EXTRAS = (0.06, 0.12)  # services that every caller can do without

SECOND_CALLER = 0.35  # share of operations that have one, in any layer above
SHARED_DATABASE = 0.3  # share that a second service uses too
RETRIED = 0.08  # share of the calls to stores. No other call is, so retries never multiply

_APPLICATIONS = ("cpp", "dotnet", "go", "java", "node", "python")
_ACTIONS = {"Get": "GET /{}/item", "List": "GET /{}", "Create": "POST /{}", "Update": "PUT /{}"}
_STATEMENTS = {"postgres": ("SELECT", "INSERT"), "mysql": ("SELECT", "UPDATE"), "mongodb": ("find", "update")}
_LOOKUPS = {"redis": "GET", "memcached": "get"}

_Item = TypeVar("_Item")


@dataclass(eq=False, slots=True)
class _Operation:
    service: str
    label: str
    fields: dict[str, Any]
    route: str = ""  # by which a gateway offers it

    def call(self, callee: "_Operation", **how: object) -> None:
        self.fields.setdefault("calls", []).append({"to": callee.service, "operation": callee.label, **how})


@dataclass(eq=False, slots=True)
class _Service:
    name: str
    subject: str
    fields: dict[str, Any]
    operations: list[_Operation] = field(default_factory=list)

    def offer(self, label: str, route: str = "", **fields: object) -> _Operation:
        self.operations.append(_Operation(self.name, label, fields, route))
        return self.operations[-1]


def generate_topology(key: int, size: int) -> Topology:
    """Each has a gateway, database and cache, a service that is only called softly, and from 8 a consumer."""
    if not SMALLEST <= size <= LARGEST:
        raise InputError(f"a generated system has {SMALLEST} to {LARGEST} services, not {size}")
    return _Architect(Draws(key_of("topology", key, size)), size).design()


class _Architect:
    def __init__(self, draws: Draws, size: int) -> None:
        self._draws, self._size = draws, size
        self._naming = Naming(draws, size)
        self._runtimes = self._shuffled(_APPLICATIONS)[: draws.choice((2, 3, 4))]
        self._services: list[_Service] = []

    def design(self) -> Topology:
        size = self._size
        gateways, databases, caches, consumers, extras = (
            max(round(size * self._draws.between(*share)), 1)
            for share in (GATEWAYS, DATABASES, CACHES, CONSUMERS, EXTRAS)
        )
        caches, consumers = min(caches, databases), consumers if size >= 8 else 0
        databases = min(databases, (size - gateways - caches - extras) // 2)  # each needs an owner
        layers = self._layers(size - gateways - databases - caches - extras - consumers, consumers)
        applications = [service for layer in layers for service in layer]
        callers = self._connect(self._gateways(gateways, layers[0]), layers)
        for _ in range(extras):
            self._extra(callers)
        self._stores(applications, databases, caches)
        services = {
            service.name: service.fields | {"operations": {op.label: op.fields for op in service.operations}}
            for service in self._shuffled(self._services)
        }
        topology = Topology.model_validate({"name": f"generated-{size}", "services": services})
        return sized(topology, shortest_timeout_ms=self._draws.choice((500.0, 1000.0, 2000.0)))

    def _layers(self, services: int, consumers: int) -> list[list[_Service]]:
        depth = min(services, 2 if services < 4 else self._draws.choice((2, 3) if services < 12 else (3, 4)))
        layers = [[self._application("service") for _ in range(top, services, depth)] for top in range(depth)]
        for _ in range(consumers):
            self._draws.choice(layers[1:]).append(self._application("consumer"))
        return layers

    def _gateways(self, count: int, first_layer: list[_Service]) -> list[_Operation]:
        """A route for each operation of the first layer."""
        gateways = [
            self._add(self._naming.gateway(), "", "gateway", self._draws.choice(("nginx", "node", "go")))
            for _ in range(count)
        ]
        for gateway, callee in zip(cycle(gateways), self._shuffled(_operations(first_layer))):
            rate = round(self._draws.between(40, 160))
            gateway.offer(callee.route, rate=rate, cpu_ms=self._time_ms(0.8, 2.5)).call(callee)
        return _operations(gateways)

    def _connect(self, routes: list[_Operation], layers: list[list[_Service]]) -> list[_Operation]:
        """Give every operation a caller in the layer above. Returns all that may call."""
        callers, above = list(routes), routes
        for layer in layers:
            callees = _operations(layer)
            if above is not routes:
                for caller, callee in zip(cycle(self._shuffled(above)), callees):
                    caller.call(callee, per_request=self._draws.choice((1, 1, 1, 1, 1, 2, 3)))
            for callee in callees:
                caller = self._draws.choice(callers)
                if self._draws.share() < SECOND_CALLER and not _calls(caller, callee):
                    caller.call(
                        callee, per_request=self._draws.choice((0.5, 1)), soft=self._draws.share() < 0.25
                    )
            callers += callees
            above = callees
        return callers

    def _extra(self, callers: list[_Operation]) -> None:
        for callee in self._application("service").operations:
            self._draws.choice(callers).call(callee, soft=True)

    def _stores(self, applications: list[_Service], databases: int, caches: int) -> None:
        unserved = self._shuffled(applications)
        owners = [unserved.pop() for _ in range(databases)]
        for index, owner in enumerate(owners):
            database = self._store("database", owner, tuple(_STATEMENTS))
            self._use(
                owner, database, self._store("cache", owner, tuple(_LOOKUPS)) if index < caches else None
            )
            if unserved and self._draws.share() < SHARED_DATABASE:
                self._use(unserved.pop(), database, None)

    def _use(self, client: _Service, database: _Service, cache: _Service | None) -> None:
        """Every operation reads, and one writes. A read is worth a cache because it is costly."""
        table = client.subject.replace("-", "_")
        reading, writing = _STATEMENTS[database.fields["runtime"]]
        read_ms = self._time_ms(8, 20) if cache else self._time_ms(1, 4)
        read = database.offer(f"{reading} {table}", cpu_ms=read_ms, wait_ms=self._time_ms(0.5, 2))
        write = database.offer(f"{writing} {table}", cpu_ms=self._time_ms(2, 5), wait_ms=3, writes=True)
        if cache:
            lookup = cache.offer(
                f"{_LOOKUPS[cache.fields['runtime']]} {table}", cpu_ms=self._time_ms(0.25, 0.5)
            )
            soft = self._draws.share() < 0.5
            for operation in client.operations:
                operation.call(lookup, soft=soft)
        for operation in client.operations:
            retries = int(self._draws.share() < RETRIED)
            operation.call(read, on_miss=cache and cache.name, retries=retries)
        writers = [operation for operation in client.operations if not operation.route.startswith("GET")]
        (writers or client.operations)[0].call(write)

    def _application(self, kind: str) -> _Service:
        subject, runtime = self._naming.subject(), self._draws.choice(self._runtimes)
        service = self._add(self._naming.service(kind, subject, runtime), subject, kind, runtime)
        service.fields["code"] = self._naming.code(subject, runtime)
        if kind == "consumer":
            service.offer(
                f"consume {subject}-events", cpu_ms=self._time_ms(3, 8), wait_ms=self._time_ms(5, 40)
            )
            return service
        for action in self._shuffled(tuple(_ACTIONS))[: self._draws.choice((1, 2, 2, 3))]:
            service.offer(
                action + camel_case(subject),
                _ACTIONS[action].format(subject),
                cpu_ms=self._time_ms(1.5, 6),
                wait_ms=self._draws.choice((0, 0, 0, 2, 8)),
            )
        return service

    def _store(self, kind: str, owner: _Service, runtimes: Sequence[str]) -> _Service:
        runtime = self._draws.choice(runtimes)
        return self._add(self._naming.service(kind, owner.subject, runtime), owner.subject, kind, runtime)

    def _add(self, name: str, subject: str, kind: str, runtime: str) -> _Service:
        draws = self._draws
        fields: dict[str, Any] = {
            "kind": kind,
            "runtime": runtime,
            "memory_mb": draws.choice((2048, 4096, 8192) if kind == "database" else (256, 512, 1024, 2048)),
            "memory_used": round(draws.between(0.3, 0.6), 2),
        }
        if kind == "database":
            fields["disk_used"] = round(draws.between(0.3, 0.7), 2)
        elif kind == "cache":
            fields |= {"hit_rate": round(draws.between(0.85, 0.97), 2), "start_s": 15}
        else:
            fields["replicas"] = draws.choice((2, 3, 3, 4))
        self._services.append(_Service(name, subject, fields))
        return self._services[-1]

    def _time_ms(self, shortest: float, longest: float) -> float:
        return round(self._draws.between(shortest, longest), 2)

    def _shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return sorted(items, key=lambda _: self._draws.share())


def _operations(services: list[_Service]) -> list[_Operation]:
    return [operation for service in services for operation in service.operations]


def _calls(caller: _Operation, callee: _Operation) -> bool:
    return any(call["to"] == callee.service for call in caller.fields.get("calls", ()))
