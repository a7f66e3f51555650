"""What a topology's traffic asks of each service if nothing fails: the sums that sizes are judged by."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.topology import Call, Endpoint, Operation, Topology

ROUND_TRIP_MS = 0.4


class Occupancy(NamedTuple):
    """How much of a service is in use at a time, over all of its pods."""

    threads: float
    connections: float  # of its pool


class Demand:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        services = topology.services
        # Callers come first.
        self.operations = {key: services[key[0]].operations[key[1]] for key in topology.endpoints()}
        self._calls = {key: list(self._calls_of(operation)) for key, operation in self.operations.items()}

    def rates(self, outside: Mapping[Endpoint, float] | None = None) -> dict[Endpoint, float]:
        """Requests a second to each operation, from the topology's traffic or from `outside`."""
        rates = {
            key: operation.rate if outside is None else outside.get(key, 0.0)
            for key, operation in self.operations.items()
        }
        for key, calls in self._calls.items():
            for _, callee, count in calls:
                rates[callee] += rates[key] * count
        return rates

    def cores(self, rates: Mapping[Endpoint, float]) -> dict[str, float]:
        cores = dict.fromkeys(self._topology.services, 0.0)
        for key, operation in self.operations.items():
            cores[key[0]] += rates[key] * operation.cpu_ms / 1000
        return cores

    def latencies_ms(
        self, stretch: Mapping[str, float], *, every_call: bool = False
    ) -> dict[Endpoint, float]:
        """Mean times, if a service takes `stretch` times as long as its CPU time.

        With `every_call` they are those of a request that makes even the rare calls.
        """
        latencies: dict[Endpoint, float] = {}
        for key, operation in reversed(self.operations.items()):
            latencies[key] = operation.cpu_ms * stretch[key[0]] + operation.wait_ms
            for call, callee, count in self._calls[key]:
                made = max(call.per_request, 1.0) if every_call else count
                latencies[key] += 0.0 if call.background else made * self.waited_ms(callee, latencies)
        return latencies

    def waited_ms(self, callee: Endpoint, latencies: Mapping[Endpoint, float]) -> float:
        """A call's time as its caller sees it. Nobody waits for a consumer."""
        handed_over = self._topology.services[callee[0]].kind in QUEUES
        return ROUND_TRIP_MS + (0.0 if handed_over else latencies[callee])

    def occupancy(
        self, rates: Mapping[Endpoint, float], stretch: Mapping[str, float]
    ) -> dict[str, Occupancy]:
        """By Little's law."""
        services, latencies = self._topology.services, self.latencies_ms(stretch)
        threads, connections = dict.fromkeys(services, 0.0), dict.fromkeys(services, 0.0)
        pool_peers: dict[str, str] = {}
        for key, calls in self._calls.items():
            name = key[0]
            threads[name] += rates[key] * latencies[key] / 1000
            for call, callee, count in calls:
                if services[call.to].kind == "database" and pool_peers.setdefault(name, call.to) == call.to:
                    connections[name] += rates[key] * count * self.waited_ms(callee, latencies) / 1000
        return {name: Occupancy(threads[name], connections[name]) for name in services}

    def _calls_of(self, operation: Operation) -> Iterator[tuple[Call, Endpoint, float]]:
        """Each call, its callee, and how often a request makes it."""
        for call in operation.calls:
            missed = 1.0 - self._topology.services[call.on_miss].hit_rate if call.on_miss else 1.0
            yield call, self._topology.callee(call), call.per_request * missed


def stretch(cores: float, cpu: float, replicas: int) -> float:
    """A request's time in a pod over its CPU time (M/M/1).

    An overloaded service counts as idle, so that its callers are not blamed for waiting on it.
    """
    busy = cores / (cpu * replicas)
    return 1.0 / (cpu * (1.0 - busy if busy < 1.0 else 1.0))
