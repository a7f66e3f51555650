"""Plausible systems of any size, each a pure function of a key and a number of services.

Gateways call layers of services and consumers, some of which own a database and a cache in front of it.
Calls only go down, and a service makes a few whatever the size, so there is no cycle and the cost is linear.
`sized` then fits capacities and timeouts to the load, which is what makes every system healthy.
"""

from collections.abc import Sequence
from itertools import cycle

from incident_env.catalog.sizing import sized
from incident_env.catalog.task import Annex
from incident_env.catalog.topology import Topology
from incident_env.errors import InputError
from incident_env.incidents.systems.annexes import ANNEX_SUBJECTS, ANNEXES
from incident_env.incidents.systems.blueprint import Blueprint, Operation, Service, operations_of
from incident_env.incidents.systems.habits import draw_conventions
from incident_env.incidents.systems.naming import camel_case
from incident_env.world.draws import Draws, key_of

SMALLEST, LARGEST = 6, 500  # services

# Shares of the services. The rest are those that users need an answer from.
GATEWAYS = (0.03, 0.06)
DATABASES = (0.14, 0.22)
CACHES = (0.06, 0.12)
CONSUMERS = (0.04, 0.10)
EXTRAS = (0.10, 0.18)  # services that every caller can do without
JOBS = (0.05, 0.10)

SECOND_CALLER = 0.35  # share of operations that have one, in any layer above
EXTRA_CALLERS = 3
SHARED_DATABASE = 0.6  # share that a second service uses too
RETRIED = 0.08  # share of the calls to stores. No other call is, so retries never multiply

_ACTIONS = {"Get": "GET /{}/item", "List": "GET /{}", "Create": "POST /{}", "Update": "PUT /{}"}
_STATEMENTS = {"postgres": ("SELECT", "INSERT"), "mysql": ("SELECT", "UPDATE"), "mongodb": ("find", "update")}
_LOOKUPS = {"redis": "GET", "memcached": "get"}


def generate_topology(key: int, size: int, annex: Annex | None = None) -> Topology:
    """Each has a gateway, a database, a cache and an extra; from 8 services a job, and from 10 a consumer."""
    if not SMALLEST <= size <= LARGEST:
        raise InputError(f"a generated system has {SMALLEST} to {LARGEST} services, not {size}")
    architect = _Architect(Draws(key_of("topology", key, size, annex)), size + ANNEX_SUBJECTS)
    architect.design(size)
    if annex:
        ANNEXES[annex](architect)
    services = {
        service.name: service.fields | {"operations": {op.label: op.fields for op in service.operations}}
        for service in architect.shuffled(architect.services)
    }
    conventions = draw_conventions(Draws(key_of("conventions", key, size, annex)))
    topology = Topology.model_validate(
        {"name": f"generated-{size}", "conventions": conventions, "services": services}
    )
    return sized(topology, shortest_timeout_ms=architect.draws.choice((500.0, 1000.0, 2000.0)))


class _Architect(Blueprint):
    def design(self, size: int) -> None:
        gateways, databases, caches, consumers, extras, jobs = (
            max(round(size * self.draws.between(*share)), 1)
            for share in (GATEWAYS, DATABASES, CACHES, CONSUMERS, EXTRAS, JOBS)
        )
        caches, consumers, jobs = min(caches, databases), consumers * (size >= 10), jobs * (size >= 8)
        left = size - gateways - caches - extras - jobs
        databases = min(databases, left // 2, left - consumers - 2)  # each needs an owner
        layers = self._layers(left - databases - consumers, consumers)
        applications = [service for layer in layers for service in layer]
        callers = self._connect(self._gateways(gateways, layers[0]), layers)
        self._stores(applications, databases, caches)
        shared = self.of_kind("database") * 2 + self.of_kind("cache", "service")
        for _ in range(extras):
            self._extra(callers)
        for _ in range(jobs):
            self._job(shared)

    def _layers(self, services: int, consumers: int) -> list[list[Service]]:
        depth = min(services, 2 if services < 4 else self.draws.choice((2, 3) if services < 12 else (3, 4)))
        layers = [[self._application("service") for _ in range(top, services, depth)] for top in range(depth)]
        for _ in range(consumers):
            self.draws.choice(layers[1:]).append(self._application("consumer"))
        return layers

    def _gateways(self, count: int, first_layer: list[Service]) -> list[Operation]:
        """A route for each operation of the first layer."""
        gateways = [
            self.add(self.naming.gateway(), "", "gateway", self.draws.choice(("nginx", "node", "go")))
            for _ in range(count)
        ]
        for gateway, callee in zip(cycle(gateways), self.shuffled(operations_of(first_layer))):
            rate = round(self.draws.between(40, 160))
            gateway.offer(callee.route, rate=rate, cpu_ms=self.figure(0.8, 2.5)).call(callee)
        return operations_of(gateways)

    def _connect(self, routes: list[Operation], layers: list[list[Service]]) -> list[Operation]:
        """Give every operation a caller in the layer above. Returns all that may call."""
        callers, above = list(routes), routes
        for layer in layers:
            callees = operations_of(layer)
            if above is not routes:
                for caller, callee in zip(cycle(self.shuffled(above)), callees):
                    caller.call(callee, per_request=self.draws.choice((1, 1, 1, 1, 1, 2, 3)))
            for callee in callees:
                caller = self.draws.choice(callers)
                if self.draws.share() < SECOND_CALLER and not _calls(caller, callee):
                    caller.call(
                        callee, per_request=self.draws.choice((0.5, 1)), soft=self.draws.share() < 0.25
                    )
            callers += callees
            above = callees
        return callers

    def _extra(self, callers: list[Operation]) -> None:
        """A service like any other, but for the fact that its callers do not wait for its answers."""
        callees = self._application("service").operations
        chosen = dict.fromkeys(self.draws.choice(callers) for _ in range(EXTRA_CALLERS))
        for turn in range(max(len(chosen), len(callees))):
            caller = list(chosen)[turn % len(chosen)]
            caller.call(callees[turn % len(callees)], background=True)
            calls = caller.fields["calls"]  # It comes first, so that it is made even if a later call fails.
            calls.insert(0, calls.pop())

    def _job(self, shared: list[Service]) -> None:
        """Background work on what users need too."""
        job = self.application("job")
        run = job.offer(f"Sync{camel_case(job.subject)}", rate=self.figure(2, 8), cpu_ms=self.figure(4, 12))
        for used in dict.fromkeys(self.draws.choice(shared) for _ in range(2)):
            for callee in used.operations[: 2 if used.fields["kind"] == "database" else 1]:
                run.call(callee)

    def _stores(self, applications: list[Service], databases: int, caches: int) -> None:
        unserved = self.shuffled(applications)
        owners = [unserved.pop() for _ in range(databases)]
        for index, owner in enumerate(owners):
            database = self._store("database", owner, tuple(_STATEMENTS))
            cache = self._store("cache", owner, tuple(_LOOKUPS)) if index < caches else None
            self._use(owner, database, cache)
            if unserved and self.draws.share() < SHARED_DATABASE:
                self._use(unserved.pop(), database, None)

    def _use(self, client: Service, database: Service, cache: Service | None) -> None:
        """Every operation reads, and one writes. A read is worth a cache because it is costly."""
        table = client.subject.replace("-", "_")
        reading, writing = _STATEMENTS[database.fields["runtime"]]
        read_ms = self.figure(20, 45) if cache else self.figure(1, 4)
        read = database.offer(f"{reading} {table}", cpu_ms=read_ms, wait_ms=self.figure(0.5, 2))
        write = database.offer(f"{writing} {table}", cpu_ms=self.figure(2, 5), wait_ms=3, writes=True)
        if cache:
            lookup = cache.offer(
                f"{_LOOKUPS[cache.fields['runtime']]} {table}", cpu_ms=self.figure(0.25, 0.5)
            )
            soft = self.draws.share() < 0.5
            for operation in client.operations:
                operation.call(lookup, soft=soft)
        for operation in client.operations:
            retries = int(self.draws.share() < RETRIED)
            operation.call(read, on_miss=cache and cache.name, retries=retries)
        writers = [operation for operation in client.operations if not operation.route.startswith("GET")]
        (writers or client.operations)[0].call(write)

    def _application(self, kind: str) -> Service:
        service = self.application(kind)
        subject = service.subject
        if kind == "consumer":
            service.offer(f"consume {subject}-events", cpu_ms=self.figure(3, 8), wait_ms=self.figure(5, 40))
            return service
        for action in self.shuffled(tuple(_ACTIONS))[: self.draws.choice((1, 2, 2, 3))]:
            service.offer(
                action + camel_case(subject),
                _ACTIONS[action].format(subject),
                cpu_ms=self.figure(1.5, 6),
                wait_ms=self.draws.choice((0, 0, 0, 2, 8)),
            )
        return service

    def _store(self, kind: str, owner: Service, runtimes: Sequence[str]) -> Service:
        return self.named(kind, self.draws.choice(runtimes), owner.subject)


def _calls(caller: Operation, callee: Operation) -> bool:
    return any(call["to"] == callee.service for call in caller.fields.get("calls", ()))
