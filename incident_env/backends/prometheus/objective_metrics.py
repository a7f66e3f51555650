"""Each entry point as the load balancer in front of it sees it, and so even while it is down."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.prometheus.dashboards import read_lateness
from incident_env.backends.prometheus.family import Family, Reading, Rows, allows
from incident_env.backends.prometheus.request_metrics import route_labels
from incident_env.backends.prometheus.targets import EXPORTERS
from incident_env.backends.promql.values import Floats
from incident_env.catalog.vocabulary import Look
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.world.system import Component

_Frames = Callable[[str], Floats]  # a field of the entry points' frames


def _slow_share(frames: _Frames, objectives_s: Floats) -> Floats:
    latencies_s, spreads_s = frames("latency_s"), frames("spread_s")
    shares = np.empty(latencies_s.shape)
    read_lateness(latencies_s, spreads_s, objectives_s, shares)
    return shares


def _objective_s(frames: _Frames, objectives_s: Floats) -> Floats:
    return objectives_s[:, None]


def _read(figure: Callable[[_Frames, Floats], Any], is_ratio: bool, reading: Reading) -> Rows:
    sight = reading.scene.sight
    route_label, targets, labels, indices = reading.cluster.site.conventions.route_label, [], [], []
    for target in reading.targets:
        for endpoint in target.component.endpoints:
            route = route_labels(route_label, endpoint.name)
            if (
                endpoint.is_entry
                and endpoint.index not in sight.unwatched
                and allows(reading.matchers, route)
            ):
                targets.append(target)
                labels.append(route)
                indices.append(endpoint.index)
    reading.budget.spend(len(indices), len(reading.ticks))

    def frames(field: str) -> Floats:
        return reading.frames("operations", field, indices)[:, reading.shown].astype(np.float64, "C")

    objectives_s = array(reading.scene.wiring.operations)["latency_objective_s"][indices]
    values = (np.zeros((len(indices), len(reading.asked))) + figure(frames, objectives_s)).round(6)
    if is_ratio and sight.misread:
        values[[index in sight.misread for index in indices]] = 0.0
    return Rows(targets, labels, values, np.ones(values.shape, np.bool_))


def _has_users(cluster: Cluster, component: Component) -> bool:
    return any(endpoint.is_entry for endpoint in component.endpoints)


OBJECTIVE_FAMILIES = tuple(
    Family(
        f"slo_{name}", "gauge", about, partial(_read, figure, "ratio" in name), EXPORTERS, _has_users, look
    )
    for name, about, figure, look in (
        ("request_rate", "Requests a second.", lambda frames, _: frames("rate"), Look.METRICS),
        ("error_ratio", "Share that fail.", lambda frames, _: frames("error"), Look.METRICS),
        ("slow_ratio", "Share that miss the latency objective.", _slow_share, Look.METRICS),
        ("latency_objective_seconds", "What 99% of requests should stay under.", _objective_s, None),
    )
)
