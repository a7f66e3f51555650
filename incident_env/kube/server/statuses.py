"""Objects as clients see them, with the statuses that are only worked out when they are read."""

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, key_of, labels_of, name_of
from incident_env.kube.api.quantities import cpu_text
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.budgets import budget_status
from incident_env.kube.controllers.nodes import node_status
from incident_env.kube.kubelet.status import shown_pod
from incident_env.kube.kubelet.usage import is_measured, node_use, scraped_use
from incident_env.kube.server.admission.quotas import status_of as quota_status
from incident_env.world.inputs import Use

_WRITTEN_WHEN_READ = {kinds.NODE: node_status, kinds.QUOTA: quota_status, kinds.BUDGET: budget_status}
STORED_AS = {kinds.POD_METRICS: kinds.POD, kinds.NODE_METRICS: kinds.NODE}


def shown(cluster: Cluster, kind: Kind, stored: Object) -> Object | None:
    """None for the metrics of something that has none."""
    if kind is kinds.POD:
        return shown_pod(cluster, cluster.runs[key_of(stored)])
    if kind in _WRITTEN_WHEN_READ:
        return stored | {"status": _WRITTEN_WHEN_READ[kind](cluster, stored)}
    if kind is kinds.POD_METRICS:
        run = cluster.runs[key_of(stored)]
        used = [
            {"name": each.name, "usage": _usage(scraped_use(cluster, run, each))}
            for each in run.containers
            if each.process
        ]
        return (
            _metrics(cluster, kind, stored) | {"containers": used}
            if used and is_measured(cluster, run.node)
            else None
        )
    if kind is kinds.NODE_METRICS:
        if not is_measured(cluster, name_of(stored)):
            return None
        return _metrics(cluster, kind, stored) | {
            "usage": _usage(node_use(cluster, cluster.machines[name_of(stored)]))
        }
    return stored


def _metrics(cluster: Cluster, kind: Kind, subject: Object) -> Object:
    metadata = {key: subject["metadata"][key] for key in ("name", "namespace") if key in subject["metadata"]}
    metadata |= {"labels": dict(labels_of(subject)), "creationTimestamp": cluster.stamp()}
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": metadata,
        "timestamp": cluster.stamp(),
        "window": "15s",
    }


def _usage(use: Use) -> Object:
    return {"cpu": cpu_text(use.cores), "memory": f"{round(1024 * use.memory_mb)}Ki"}
