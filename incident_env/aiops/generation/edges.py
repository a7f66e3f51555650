"""The traffic between services, as each caller's pod sees it and as each callee's does."""

from typing import NamedTuple

import numpy as np

from incident_env.aiops.generation.pods import Pods, Roster, ratio, totals
from incident_env.engine.tables import Vector, array
from incident_env.world.system import Component

ROUNDING = 1e-3  # A smaller share of a service's requests is the frames' own error.
NEVER = 1e-6  # So is a smaller share of failures.


class End(NamedTuple):
    """One pod's end of an edge."""

    pod: int
    at_caller: bool
    caller: Component | None  # None is whoever calls from outside
    callee: Component


class Flow(NamedTuple):
    """What passes in a second, with a column for each end."""

    requests: Vector
    failures: Vector
    spent_s: Vector
    size: Vector  # of all the requests, in multiples of a usual one


class Edges:
    """Each caller with each of its callees, and then each service with whoever calls it from outside."""

    def __init__(self, roster: Roster) -> None:
        self._roster, system = roster, roster.scene.system
        inner = [(caller, callee) for caller in roster.components for callee in caller.dependencies]
        self.ends = [
            End(pod, owner is caller, caller, callee)
            for caller, callee in (*inner, *((None, each) for each in roster.components))
            for owner in (caller, callee)
            for pod in (roster.of[owner.index] if owner else ())
        ]
        ends = {end: place for place, end in enumerate(self.ends)}
        handlers = {handler: place for place, handler in enumerate(roster.handlers)}
        made, taken = [], []
        for call, link in enumerate(system.links):
            edge = caller, callee = link.caller.component, link.callee.component
            made += [(ends[End(pod, True, *edge)], call, pod) for pod in roster.of[caller.index]]
            taken += [
                (ends[End(pod, False, *edge)], call, handlers[pod, link.callee.index])
                for pod in roster.of[callee.index]
            ]
        self._made, self._taken = (np.array(each, np.int64).reshape(-1, 3).T for each in (made, taken))
        self._handled = np.array([endpoint for _, endpoint in roster.handlers])
        self._outside = [
            ends[End(pod, False, None, system.endpoints[endpoint].component)]
            for pod, endpoint in roster.handlers
        ]
        self._owners = [endpoint.component.index for endpoint in system.endpoints]
        self._callees = [link.callee.component.index for link in system.links]

    def flow(self, pods: Pods) -> Flow:
        handlers = pods.handlers
        error = _beyond_rounding(handlers["error"].astype(np.float64) - handlers["stray_error"])
        latency_s = handlers["latency_s"].astype(np.float64) - handlers["stray_s"]
        parts = (
            self._at_callers(pods),
            self._at_callees(pods, error, latency_s),
            self._from_outside(pods, error, latency_s),
        )
        bins = np.concatenate([self._made[0], self._taken[0], self._outside])
        return Flow(*(totals(np.hstack(each), bins, len(self.ends)) for each in zip(*parts, strict=True)))

    def _at_callers(self, pods: Pods) -> Flow:
        """Of each call from each pod. What a bad network adds to the mean falls on the pods that have it."""
        (_, call, pod), roster = self._made, self._roster
        calls, wiring = pods.stretch.rows("calls"), array(roster.scene.wiring.calls)[call]
        rate, latency_s = calls["rate"][:, call] * pods.share[:, pod], calls["latency_s"][:, call]
        if (own_s := pods.field("egress_s") * pods.ready).any():
            mean_s = roster.summed(own_s * pods.share)[:, roster.service[pod]]
            shifted_s = np.clip(latency_s - wiring["usual_s"], 0.0, mean_s) * (
                ratio(own_s[:, pod], mean_s) - 1.0
            )
            patience_s = calls["limit_s"][:, call] * (1 + wiring["retries"])
            latency_s = np.minimum(latency_s + shifted_s, np.maximum(patience_s, latency_s))
        size = np.maximum(calls["request_size"][:, call], 1.0)
        return Flow(rate, rate * _beyond_rounding(calls["error"][:, call]), rate * latency_s, rate * size)

    def _at_callees(self, pods: Pods, error: Vector, latency_s: Vector) -> Flow:
        """Of each call to each pod."""
        (_, call, handler), calls = self._taken, pods.stretch.rows("calls")
        rate = calls["sent"][:, call].astype(np.float64) * pods.handlers["share"][:, handler]
        size = np.maximum(calls["request_size"][:, call], 1.0)
        return Flow(rate, rate * error[:, handler], rate * latency_s[:, handler], rate * size)

    def _from_outside(self, pods: Pods, error: Vector, latency_s: Vector) -> Flow:
        """Of each handler: users, strays, and any direct load that no caller accounts for."""
        roster, operations, handlers = self._roster, pods.stretch.rows("operations"), pods.handlers
        services, count = array(roster.scene.wiring.services), len(roster.of)
        whole = roster.summed(pods.samples["rate"])
        direct = whole - totals(operations["rate"], self._owners, count)
        unburdened = totals(pods.stretch.rows("calls")["request_size"], self._callees, count) == 0.0
        strays = (
            operations["stray_rate"] * (services["failing_strays"] + services["slow_strays"])[self._owners]
        )
        rates = operations["from_outside"] + strays
        rates[:, services["first_operation"]] += direct * ((direct > ROUNDING * whole) & unburdened)
        rate, served = rates[:, self._handled] * handlers["share"], handlers["rate"].astype(np.float64)
        failures = np.minimum(rate * error + served * handlers["stray_error"], rate)
        return Flow(rate, failures, rate * latency_s + served * handlers["stray_s"], rate)


def _beyond_rounding(error: Vector) -> Vector:
    return np.where(error > NEVER, error, 0.0)
