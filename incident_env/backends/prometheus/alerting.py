"""The site's alerting rules. They fire for what pages the agent, which `telemetry.alerts` decides."""

from collections.abc import Iterator
from typing import NamedTuple

from incident_env.backends.promql.evaluator import Storage, evaluate
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.values import NAME, NO_SOURCES, Integers, Labels, Vector, without
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.alerts import LATE_WORK, SERVICE_ALERT_ABOVE

_SHORTAGES = {
    "cpu_pct": ("CpuNearLimit", "max by (container) (workload_cpu_usage_ratio)"),
    "memory_pct": ("MemoryNearLimit", "max by (container) (workload_memory_usage_ratio)"),
    "disk_pct": (
        "DiskNearlyFull",
        "max by (persistentvolumeclaim)"
        " (kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes)",
    ),
}


class Rule(NamedTuple):
    name: str
    query: str
    summary: str
    labels: Labels = {"severity": "critical"}

    def alerts(self, storage: Storage, times_ms: Integers) -> Vector:
        """Each has the value of the query while it fires. Like the page itself, none is evidence."""
        found = evaluate(parse(self.query), storage, times_ms)
        assert isinstance(found, Vector)
        labels = [without(each, (NAME,)) | self.labels | {"alertname": self.name} for each in found.labels]
        return Vector(labels, [NO_SOURCES] * len(labels), found.values, found.present)


def rules_of(cluster: Cluster) -> Iterator[Rule]:
    scene, conventions = cluster.scene, cluster.site.conventions
    by = [conventions.job_label, *(["method", conventions.route_label] if scene.sight.by_route else [])]
    worst = f"max by ({', '.join(by)})"
    failing = f"{worst} (slo_error_ratio) > {scene.system.objectives.error_rate}"
    yield Rule("HighErrorRate", failing, "too many requests are failing")
    slow = f"{worst} (slo_slow_ratio) > {LATE_OBJECTIVE}"
    yield Rule("HighLatency", slow, "the p99 latency is above its objective")
    gateway = cluster.site.packages[scene.system.entries[0].component].job
    late = "max(queue_lag_seconds / queue_lag_objective_seconds) > 1"
    yield Rule("WorkDelayed", late, LATE_WORK, {conventions.job_label: gateway, "severity": "critical"})
    for figure in scene.sight.service_alerts:
        name, share = _SHORTAGES[figure]
        yield Rule(name, f"{share} > {SERVICE_ALERT_ABOVE}", f"over {SERVICE_ALERT_ABOVE:.0%} is in use")
