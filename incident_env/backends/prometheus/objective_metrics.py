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
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.world.system import Component

_Frames = Callable[[str], Floats]  # a field of the entry points' frames


def _slow_share(frames: _Frames, objectives_s: Floats) -> Floats:
    latencies_s, spreads_s = frames("latency_s"), frames("spread_s")
    shares = np.empty(latencies_s.shape)
    read_lateness(latencies_s, spreads_s, objectives_s, shares)
    return shares


def _read(figure: Callable[[_Frames, Floats], Any], reading: Reading) -> Rows:
    route_label, targets, labels, indices = reading.cluster.site.conventions.route_label, [], [], []
    for target in reading.targets:
        for endpoint in target.component.endpoints:
            if endpoint.is_entry and allows(
                reading.matchers, route := route_labels(route_label, endpoint.name)
            ):
                targets.append(target)
                labels.append(route)
                indices.append(endpoint.index)
    reading.budget.spend(len(indices), len(reading.ticks))

    def frames(field: str) -> Floats:
        return reading.frames("operations", field, indices)[:, reading.shown].astype(np.float64, "C")

    objectives_s = array(reading.scene.wiring.operations)["latency_objective_s"][indices]
    values = (np.zeros((len(indices), len(reading.asked))) + figure(frames, objectives_s)).round(6)
    return Rows(targets, labels, values, np.ones(values.shape, np.bool_))


def _has_users(cluster: Cluster, component: Component) -> bool:
    return any(endpoint.is_entry for endpoint in component.endpoints)


_family = partial(Family, type="gauge", scraper=EXPORTERS, applies=_has_users)

OBJECTIVE_FAMILIES = (
    _family(
        "slo_request_rate", help="Requests a second.", read=partial(_read, lambda frames, _: frames("rate"))
    ),
    _family(
        "slo_error_ratio", help="Share that fail.", read=partial(_read, lambda frames, _: frames("error"))
    ),
    _family(
        "slo_slow_ratio", help="Share that miss the latency objective.", read=partial(_read, _slow_share)
    ),
    _family(
        "slo_latency_objective_seconds",
        help="What 99% of requests should stay under.",
        read=partial(_read, lambda _, objectives_s: objectives_s[:, None]),
        look=None,
    ),
)
