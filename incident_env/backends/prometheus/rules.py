"""The site's alerting rules. Alerts come from evaluating them, and are those that page the agent."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from incident_env.backends.prometheus.parameters import Parameters, invalid
from incident_env.backends.prometheus.queries import in_order
from incident_env.backends.prometheus.storage import SCRAPE_MS, Storage
from incident_env.backends.promql.evaluator import evaluate
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.values import NAME, Labels, Vector, without
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.telemetry.alerts import LATE_WORK, SERVICE_ALERT_ABOVE
from incident_env.world.dates import timestamp

_REMEMBERED_TICKS = 240  # in which an alert's beginning is looked for

_SHORTAGES = {
    "cpu_pct": (
        "CpuNearLimit",
        "max by (container) (irate(container_cpu_usage_seconds_total[1m])"
        " / (container_spec_cpu_quota / container_spec_cpu_period))",
    ),
    "memory_pct": (
        "MemoryNearLimit",
        "max by (container) (container_memory_working_set_bytes / container_spec_memory_limit_bytes)",
    ),
    "disk_pct": (
        "DiskNearlyFull",
        "max by (persistentvolumeclaim)"
        " (kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes)",
    ),
}


class _Rule(NamedTuple):
    name: str
    query: str
    summary: str
    labels: Labels = {"severity": "critical"}


def _rules(cluster: Cluster) -> Iterator[_Rule]:
    scene, conventions = cluster.scene, cluster.site.conventions
    by = [conventions.job_label, *(["method", conventions.route_label] if scene.sight.by_route else [])]
    worst = f"max by ({', '.join(by)})"
    failing = f"{worst} (slo_error_ratio) > {scene.system.objectives.error_rate}"
    slow = f"{worst} (slo_slow_ratio) > {LATE_OBJECTIVE}"
    yield _Rule("HighErrorRate", failing, "too many requests are failing")
    yield _Rule("HighLatency", slow, "the p99 latency is above its objective")
    yield _Rule(
        "WorkDelayed",
        "max(queue_lag_seconds / queue_lag_objective_seconds) > 1",
        LATE_WORK,
        {
            conventions.job_label: cluster.site.packages[scene.system.entries[0].component].job,
            "severity": "critical",
        },
    )
    for figure in scene.sight.service_alerts:
        name, share = _SHORTAGES[figure]
        yield _Rule(name, f"{share} > {SERVICE_ALERT_ABOVE}", f"over {SERVICE_ALERT_ABOVE:.0%} is in use")


def _firing(visit: Visit, rule: _Rule, storage: Storage) -> list[dict[str, Any]]:
    times_ms = storage.now_ms + SCRAPE_MS * np.arange(-_REMEMBERED_TICKS, 1)
    found = evaluate(parse(rule.query), storage, times_ms)
    assert isinstance(found, Vector)
    alerts = []
    for row in np.flatnonzero(found.present[:, -1]).tolist():
        quiet = np.flatnonzero(~found.present[row])
        since_ms = times_ms.item(quiet[-1] + 1 if len(quiet) else 0)
        labels = without(found.labels[row], (NAME,)) | rule.labels | {"alertname": rule.name}
        alerts.append(
            {
                "labels": in_order(labels),
                "annotations": {"summary": rule.summary},
                "state": "firing",
                "activeAt": timestamp(visit.scene, visit.now_s - (storage.now_ms - since_ms) / 1000),
                "value": np.format_float_scientific(found.values[row, -1], trim="-"),
            }
        )
    return alerts


def alerts(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    """Like the page itself, they are no evidence."""
    return {"alerts": [alert for rule in _rules(visit.cluster) for alert in _firing(visit, rule, storage)]}


def rules(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    if (kind := parameters.text("type").lower()) not in ("", "alert", "record"):
        raise invalid("type", f'not supported value "{kind}"')
    evaluated = {"evaluationTime": 0.0, "lastEvaluation": timestamp(visit.scene, visit.now_s)}
    described = [
        {
            "state": "firing" if (firing := _firing(visit, rule, storage)) else "inactive",
            "name": rule.name,
            "query": rule.query,
            "duration": 0,
            "labels": rule.labels,
            "annotations": {"summary": rule.summary},
            "alerts": firing,
            "health": "ok",
            **evaluated,
            "type": "alerting",
        }
        for rule in _rules(visit.cluster)
        if kind != "record"
    ]
    group = {"name": "objectives", "file": "/etc/prometheus/alert.rules", "rules": described}
    return {"groups": [group | {"interval": SCRAPE_MS // 1000, "limit": 0} | evaluated]}
