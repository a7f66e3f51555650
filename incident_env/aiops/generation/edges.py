"""The traffic between services, as callers see it and as callees do."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.aiops.generation.pods import Pods, Roster, ratio, totals
from incident_env.engine.history import USUAL
from incident_env.engine.tables import Vector, array
from incident_env.world.system import Component

ROUNDING = 1e-3  # a smaller share of a service's requests is the frames' own error


class Flow(NamedTuple):
    """A column for each edge."""

    rate: Vector
    error: Vector
    latency_s: Vector


class Edges:
    """Each caller with each of its callees, and then each service with whoever calls it from outside."""

    def __init__(self, roster: Roster) -> None:
        system = roster.scene.system
        inner = [(caller, callee) for caller in roster.components for callee in caller.dependencies]
        self.ends: list[tuple[Component | None, Component]] = [
            *inner,
            *((None, each) for each in roster.components),
        ]
        self.inner = len(inner)
        places = {ends: place for place, ends in enumerate(inner)}
        self._of_calls = [places[link.caller.component, link.callee.component] for link in system.links]
        self._callees = [link.callee.index for link in system.links]
        self._called = [link.callee.component.index for link in system.links]
        self._owners = [endpoint.component.index for endpoint in system.endpoints]
        self._sources = np.array([bool(endpoint.spec.rate) for endpoint in system.endpoints])
        self.patience_s = np.zeros(len(self.ends))
        for edge, link in zip(self._of_calls, system.links, strict=True):
            self.patience_s[edge] = max(
                self.patience_s[edge], link.spec.timeout_ms / 1000 * (1 + link.spec.retries)
            )
        calls = array(roster.scene.history.frames.calls)[USUAL : USUAL + 1]
        operations = array(roster.scene.history.frames.operations)[USUAL : USUAL + 1]
        self.usual_s = self._at_callees(calls, operations, np.zeros((1, len(roster.of)))).latency_s[0]

    def at_callers(self, pods: Pods) -> Flow:
        calls = pods.chunk.calls
        return self._flow(calls["rate"], calls["error"], calls["latency_s"], self._of_calls)

    def at_callees(self, pods: Pods) -> Flow:
        return self._at_callees(pods.chunk.calls, pods.chunk.operations, pods.service_rate)

    def request_size(self, pods: Pods) -> Vector:
        """In multiples of the usual."""
        calls = pods.chunk.calls
        sizes = totals(calls["rate"] * np.maximum(calls["request_size"], 1.0), self._of_calls, len(self.ends))
        return np.maximum(ratio(sizes, totals(calls["rate"], self._of_calls, len(self.ends))), 1.0)

    def _at_callees(self, calls: NDArray[Any], operations: NDArray[Any], service_rate: Vector) -> Flow:
        """From outside come its users, and any load that is neither an operation's nor a caller's doing."""
        services = service_rate.shape[1]
        called = totals(calls["sent"], self._callees, len(self._owners))
        users = self._sources * np.maximum(operations["rate"] - called, 0.0)
        served = self._flow(operations["rate"], operations["error"], operations["latency_s"], self._owners)
        stray = service_rate - served.rate[:, :services]
        stray *= (stray > ROUNDING * service_rate) & (
            totals(calls["request_size"], self._called, services) == 0
        )
        error, latency_s = (
            np.hstack([operations[field][:, self._callees], operations[field], whole[:, :services]])
            for field, whole in (("error", served.error), ("latency_s", served.latency_s))
        )
        outside = [self.inner + service for service in (*self._owners, *range(services))]
        return self._flow(
            np.hstack([calls["sent"], users, stray]), error, latency_s, self._of_calls + outside
        )

    def _flow(
        self, rate: NDArray[Any], error: NDArray[Any], latency_s: NDArray[Any], edges: list[int]
    ) -> Flow:
        total, failed, busy = (
            totals(each, edges, len(self.ends)) for each in (rate, rate * error, rate * latency_s)
        )
        return Flow(total, ratio(failed, total), ratio(busy, total))
