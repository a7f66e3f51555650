"""What a pod counts of the requests that it serves, and of the calls that it makes."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.backends.prometheus.counters import Count, counted
from incident_env.backends.prometheus.family import RECORD_SAMPLES, Family, Reading, Rows, allows, of_kinds
from incident_env.backends.prometheus.flows import MICROSECONDS, OK, TIME_TAKEN, Flow
from incident_env.backends.prometheus.targets import PROCESSES
from incident_env.backends.promql.values import Labels, number_text
from incident_env.catalog.conditions import Condition
from incident_env.catalog.conventions import Conventions
from incident_env.catalog.fields import STORES
from incident_env.engine.tables import Grid, array, grid
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.outcomes import TIMEOUTS_SHOW
from incident_env.telemetry.sight import lacks
from incident_env.world.system import Component

BOUNDS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, math.inf)

_FAILED, _TIMED_OUT = Condition.CALL_FAILED.status, Condition.CALL_TIMEOUT.status
_PLAIN_OUTCOMES = {OK: "success", _FAILED: "error", _TIMED_OUT: "timeout"}
_NO_ERROR = 1e-6  # a smaller share is the frames' rounding
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_MESSAGING = ("broker", "consumer")
_BUCKETS: dict[float, Labels] = {bound: {"le": number_text(bound)} for bound in BOUNDS_S}


class _Point(NamedTuple):
    """What each of a service's pods measures: an operation that it serves, or its calls to a peer."""

    labels: Labels
    members: Sequence[int]  # the operation, or the calls


_Measured = list[tuple[int, _Point]]  # each with its pod's place among the targets


class _Meter(NamedTuple):
    points: Callable[[Component], Sequence[_Point]]
    fill: Callable[[Reading, _Measured, NDArray[Any]], None]  # a row of flows for each
    status_label: str = ""  # Without one, it tells only errors from timeouts.


def route_labels(route_label: str, operation: str) -> Labels:
    method, _, path = operation.partition(" ")
    return {"method": method, route_label: path} if method in _METHODS and path else {route_label: operation}


@lru_cache(maxsize=1024)
def _operations(label: str, over_http: bool, component: Component) -> list[_Point]:
    return [
        _Point(route_labels(label, each.name) if over_http else {label: each.name}, [each.index])
        for each in component.endpoints
    ]


def _peers(component: Component) -> list[_Point]:
    return [_Point({"peer": peer.name}, calls) for peer, calls in component.dependencies.items()]


def _served(reading: Reading, measured: _Measured, flows: NDArray[Any]) -> None:
    samples = reading.samples_of((reading.pods[place], point.members[0]) for place, point in measured)
    for field in ("rate", "error", "latency_s", "spread_s"):
        flows[field] = samples[field]
    flows["failure"], flows["alive"] = samples["status"], samples["ready"]


def _called(reading: Reading, measured: _Measured, flows: NDArray[Any]) -> None:
    """A pod makes the same share of its service's calls as it serves of its requests."""
    rate = reading.frames("calls", "rate").astype(np.float64)
    amounts = np.array(
        [rate, *(rate * reading.frames("calls", each) for each in ("error", "timeouts", "latency_s"))]
    )
    for flow, (place, point) in zip(flows, measured, strict=True):
        calls, errors, timeouts, seconds = amounts[:, point.members].sum(axis=1)
        flow["rate"], flow["alive"] = calls * reading.samples["share"][place], reading.ready[place]
        flow["error"], flow["latency_s"] = (errors, seconds) / np.maximum(calls, 1e-12)
        flow["failure"] = np.where(timeouts > TIMEOUTS_SHOW * errors, _TIMED_OUT, _FAILED)


def _flows(meter: _Meter, reading: Reading) -> tuple[Grid[Flow], list[Count], list[Labels]]:
    """With a count, and its labels, for each outcome that occurs in them and is asked for."""
    measured = [
        (place, point)
        for place, target in enumerate(reading.targets)
        for point in meter.points(target.component)
        if allows(reading.matchers, point.labels)
    ]
    reading.budget.spend(len(measured), RECORD_SAMPLES * len(reading.ticks))
    flows, counts, labels = grid(Flow, len(measured), len(reading.ticks)), [], []
    meter.fill(reading, measured, rows := array(flows))
    rows["alive"] &= reading.exists[[place for place, _ in measured]]
    if not meter.status_label:
        rows["failure"][rows["failure"] != _TIMED_OUT] = _FAILED
    fine = rows["error"] <= _NO_ERROR
    rows["error"][fine], rows["failure"][fine] = 0.0, OK
    for outcome in sorted({OK, *np.unique(rows["failure"][~fine]).tolist()}):
        label = (
            {meter.status_label: str(outcome)}
            if meter.status_label
            else {"outcome": _PLAIN_OUTCOMES[outcome]}
        )
        occurs = (rows["failure"] == outcome).any(axis=1) | (outcome == OK)
        for flow in np.flatnonzero(occurs & allows(reading.matchers, label)).tolist():
            place, point = measured[flow]
            counts.append((place, flow, outcome, 2 * point.members[0] + (meter.fill is _called) + 1))
            labels.append(point.labels | label)
    order = sorted(range(len(counts)), key=counts.__getitem__)
    return flows, [counts[each] for each in order], [labels[each] for each in order]


def _count(meter: _Meter, reading: Reading) -> Rows:
    flows, counts, labels = _flows(meter, reading)
    totals, present = counted(reading, flows, counts)
    return Rows([reading.targets[count[0]] for count in counts], labels, totals[:, 0], present)


def _sum(meter: _Meter, reading: Reading) -> Rows:
    flows, counts, labels = _flows(meter, reading)
    totals, present = counted(reading, flows, counts, [TIME_TAKEN])
    return Rows([reading.targets[count[0]] for count in counts], labels, totals[:, 0] / MICROSECONDS, present)


def _buckets(meter: _Meter, reading: Reading) -> Rows:
    flows, counts, labels = _flows(meter, reading)
    buckets = {bound: label for bound, label in _BUCKETS.items() if allows(reading.matchers, label)}
    totals, present = counted(reading, flows, counts, list(buckets))
    return Rows(
        [reading.targets[count[0]] for count in counts for _ in buckets],
        [each | bucket for each in labels for bucket in buckets.values()],
        totals[:, :-1].reshape(-1, totals.shape[2]),
        present.repeat(len(buckets), axis=0),
    )


def _histogram(
    name: str, about: str, meter: _Meter, applies: Callable[[Cluster, Component], bool]
) -> Iterator[Family]:
    for suffix, read in (("bucket", _buckets), ("count", _count), ("sum", _sum)):
        yield Family(f"{name}_{suffix}", "histogram", about, partial(read, meter), PROCESSES, applies)


def _serves_http(cluster: Cluster, component: Component) -> bool:
    return component.spec.kind not in (*STORES, *_MESSAGING)


def _measures_calls(cluster: Cluster, component: Component) -> bool:
    return bool(component.dependencies) and not lacks(cluster.scene, component, "calls")


def request_families(conventions: Conventions) -> Iterator[Family]:
    routes = partial(_operations, conventions.route_label, True)
    http = _Meter(routes, _served, conventions.status_label)
    plain = _Meter(partial(_operations, "operation", False), _served)
    if name := conventions.request_counter:
        yield Family(name, "counter", "Requests served.", partial(_count, http), PROCESSES, _serves_http)
    for name, about, meter, applies in (
        (conventions.latency_histogram, "Time taken to serve a request.", http, _serves_http),
        ("db_operation_duration_seconds", "Time taken by a statement.", plain, of_kinds(*STORES)),
        ("messaging_duration_seconds", "Time taken by a message.", plain, of_kinds(*_MESSAGING)),
    ):
        yield from _histogram(name, about, meter, applies)
    for suffix, read in (("count", _count), ("sum", _sum)):
        yield Family(
            f"client_request_duration_seconds_{suffix}",
            "summary",
            "Time taken by a call to a peer, as the caller sees it, retries included.",
            partial(read, _Meter(_peers, _called)),
            PROCESSES,
            _measures_calls,
        )
