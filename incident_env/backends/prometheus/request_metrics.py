"""What a pod counts of the requests that it serves, and of the calls that it makes."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.backends.prometheus.counters import Count, counted
from incident_env.backends.prometheus.family import (
    RECORD_SAMPLES,
    Family,
    Reading,
    Rows,
    allows,
    but_kinds,
    of_kinds,
)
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
    flows, labels = grid(Flow, len(measured), len(reading.ticks)), dict[Count, Labels]()
    meter.fill(reading, measured, rows := array(flows))
    rows["alive"] &= reading.exists[[place for place, _ in measured]]
    if not meter.status_label:
        rows["failure"][rows["failure"] != _TIMED_OUT] = _FAILED
    fine = rows["error"] <= _NO_ERROR
    rows["error"][fine], rows["failure"][fine] = 0.0, OK
    for outcome in sorted({OK, *np.unique(rows["failure"][~fine]).tolist()}):
        word = str(outcome) if meter.status_label else _PLAIN_OUTCOMES[outcome]
        label = {meter.status_label or "outcome": word}
        occurs = (rows["failure"] == outcome).any(axis=1) | (outcome == OK)
        for flow in np.flatnonzero(occurs & allows(reading.matchers, label)).tolist():
            place, point = measured[flow]
            subject = 2 * point.members[0] + (meter.fill is _called) + 1
            labels[place, flow, outcome, subject] = point.labels | label
    return flows, sorted(labels), [labels[count] for count in sorted(labels)]


def _totals(bounds: Sequence[float], parts: float, meter: _Meter, reading: Reading) -> Rows:
    flows, counts, labels = _flows(meter, reading)
    totals, present = counted(reading, flows, counts, bounds)
    return Rows([reading.targets[count[0]] for count in counts], labels, totals[:, 0] / parts, present)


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


# The series of each type of metric, by their suffixes.
_Series = dict[str, Callable[[_Meter, Reading], Rows]]
_SUMMARY: _Series = {"count": partial(_totals, (), 1.0), "sum": partial(_totals, [TIME_TAKEN], MICROSECONDS)}
_HISTOGRAM: _Series = {"bucket": _buckets, **_SUMMARY}


def _measures_calls(cluster: Cluster, component: Component) -> bool:
    return bool(component.dependencies) and not lacks(cluster.scene, component, "calls")


def request_families(conventions: Conventions) -> Iterator[Family]:
    routes = partial(_operations, conventions.route_label, True)
    http = _Meter(routes, _served, conventions.status_label)
    plain = _Meter(partial(_operations, "operation", False), _served)
    serves_http = but_kinds(*STORES, *_MESSAGING)
    if name := conventions.request_counter:
        count = partial(_SUMMARY["count"], http)
        yield Family(name, "counter", "Requests served.", count, PROCESSES, serves_http)
    for name, about, meter, applies in (
        (conventions.latency_histogram, "Time taken to serve a request.", http, serves_http),
        ("db_operation_duration_seconds", "Time taken by a statement.", plain, of_kinds(*STORES)),
        ("messaging_duration_seconds", "Time taken by a message.", plain, of_kinds(*_MESSAGING)),
    ):
        for suffix, read in _HISTOGRAM.items():
            yield Family(f"{name}_{suffix}", "histogram", about, partial(read, meter), PROCESSES, applies)
    about = "Time taken by a call to a peer, as the caller sees it, retries included."
    for suffix, read in _SUMMARY.items():
        name, calls = f"client_request_duration_seconds_{suffix}", partial(read, _Meter(_peers, _called))
        yield Family(name, "summary", about, calls, PROCESSES, _measures_calls)
