"""What a pod counts of the requests that it serves, and of the calls that it makes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from incident_env.backends.prometheus.counters import Count, counted, counted_from
from incident_env.backends.prometheus.family import Family, Reading, Rows, allows, of_kinds
from incident_env.backends.prometheus.flows import MICROSECONDS, OK, TIME_TAKEN, Flow
from incident_env.backends.prometheus.taps import Outcome, Tap, read_flows
from incident_env.backends.prometheus.targets import PROCESSES
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import Labels, number_text
from incident_env.catalog.conventions import Conventions
from incident_env.catalog.fields import STORES
from incident_env.engine.jit import direct
from incident_env.engine.state import NONE
from incident_env.engine.tables import Grid, Table, array, grid, table_of
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.sight import lacks
from incident_env.world.system import Component

BOUNDS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, math.inf)

_HTTP_STATUSES = {
    Outcome.SUCCESS: "200",
    Outcome.UNAUTHORIZED: "401",
    Outcome.THROTTLED: "429",
    Outcome.ERROR: "500",
    Outcome.UNREACHABLE: "502",
    Outcome.UNAVAILABLE: "503",
    Outcome.TIMEOUT: "504",
}
_PLAIN_OUTCOMES = {each: each.name.lower() for each in (Outcome.SUCCESS, Outcome.ERROR, Outcome.TIMEOUT)}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_MESSAGING = ("broker", "consumer")
_BUCKETS: dict[float, Labels] = {bound: {"le": number_text(bound)} for bound in BOUNDS_S}

_read_flows = direct(read_flows)


class _Point(NamedTuple):
    """Where each of a service's pods has a tap."""

    labels: Labels
    operation: int
    members: Sequence[int]


class _Meter(NamedTuple):
    points: Callable[[Component], Sequence[_Point]]
    outcome_label: str = "outcome"
    outcomes: Mapping[Outcome, str] = _PLAIN_OUTCOMES


def route_labels(route_label: str, operation: str) -> Labels:
    method, _, path = operation.partition(" ")
    return {"method": method, route_label: path} if method in _METHODS and path else {route_label: operation}


@lru_cache(maxsize=1024)
def _operations(label: str, over_http: bool, component: Component) -> list[_Point]:
    members = [endpoint.index for endpoint in component.endpoints]
    return [
        _Point(route_labels(label, each.name) if over_http else {label: each.name}, each.index, members)
        for each in component.endpoints
    ]


def _peers(component: Component) -> list[_Point]:
    return [_Point({"peer": peer.name}, NONE, calls) for peer, calls in component.dependencies.items()]


def _taps(meter: _Meter, reading: Reading) -> tuple[Table[Tap], list[int], list[tuple[int, _Point]]]:
    """With the members that they refer to, and for each its target's place and its point."""
    points: dict[Component, list[tuple[_Point, tuple[int, ...]]]] = {}
    members, detailed = list[int](), meter.outcomes is _HTTP_STATUSES
    for component in dict.fromkeys(target.component for target in reading.targets):
        points[component] = []
        for point in meter.points(component):
            if allows(reading.matchers, point.labels):
                span = len(members), len(members) + len(point.members)
                points[component].append((point, (point.operation, *span, detailed, 1 << OK)))
                members += point.members
    taps, tapped, first_shown = [], [], reading.timeline.ticks.item(reading.shown.start)
    for place, (target, life) in enumerate(zip(reading.targets, reading.lives, strict=True)):
        pod = life.pod.group, life.pod.ordinal, counted_from(target, first_shown), life.last_tick
        for point, fields in points[life.pod.component]:
            taps.append(pod + fields)
            tapped.append((place, point))
    return table_of(Tap, taps), members, tapped


def _flows(meter: _Meter, reading: Reading) -> tuple[Grid[Flow], list[Count], list[Labels]]:
    """With a count, and its labels, for each outcome that occurs in them and is asked for."""
    (taps, members, tapped), timeline = _taps(meter, reading), reading.timeline
    reading.budget.spend(len(taps), 4 * len(timeline.ticks))
    flows, world = grid(Flow, len(taps), len(timeline.ticks)), reading.cluster.scene.world
    indices = np.array(members, np.int64)
    _read_flows(world, timeline.now, timeline.past, timeline.ticks, timeline.rows, taps, indices, flows)
    seen, counts, labels = array(taps)["outcomes"].tolist(), [], []
    wanted = {bits: _outcomes(meter, bits, reading.matchers) for bits in set(seen)}
    for flow, (place, point) in enumerate(tapped):
        for outcome, label in wanted[seen[flow]]:
            counts.append((place, flow, outcome, point.members[0] + point.operation + 1))
            labels.append(point.labels | label)
    return flows, counts, labels


def _outcomes(meter: _Meter, bits: int, matchers: Sequence[Matcher]) -> list[tuple[int, Labels]]:
    named = [
        (int(each), {meter.outcome_label: text}) for each, text in meter.outcomes.items() if bits >> each & 1
    ]
    return [(outcome, label) for outcome, label in named if allows(matchers, label)]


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
    http = _Meter(routes, conventions.status_label, _HTTP_STATUSES)
    plain = partial(_operations, "operation", False)
    if name := conventions.request_counter:
        yield Family(name, "counter", "Requests served.", partial(_count, http), PROCESSES, _serves_http)
    for name, about, meter, applies in (
        (conventions.latency_histogram, "Time taken to serve a request.", http, _serves_http),
        ("db_operation_duration_seconds", "Time taken by a statement.", _Meter(plain), of_kinds(*STORES)),
        ("messaging_duration_seconds", "Time taken by a message.", _Meter(plain), of_kinds(*_MESSAGING)),
    ):
        yield from _histogram(name, about, meter, applies)
    for suffix, read in (("count", _count), ("sum", _sum)):
        yield Family(
            f"client_request_duration_seconds_{suffix}",
            "summary",
            "Time taken by a call to a peer, as the caller sees it, retries included.",
            partial(read, _Meter(_peers)),
            PROCESSES,
            _measures_calls,
        )
