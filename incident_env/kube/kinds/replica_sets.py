"""Replica sets: a deployment's revisions, each with the pods that it has."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from incident_env.catalog.vocabulary import Look
from incident_env.kube.api.patches import merged
from incident_env.kube.cluster import Object, Revision
from incident_env.kube.history import rollouts_of
from incident_env.kube.kind import Item, Kind, owner
from incident_env.kube.kinds import deployments
from incident_env.kube.templates import HASH_LABEL
from incident_env.kube.visit import Visit
from incident_env.world.system import Component


class ReplicaSet(NamedTuple):
    revision: Revision
    selector: dict[str, str]
    pods: int
    ready: int


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    namespace = visit.cluster.site.namespace
    for component in deployments.deployed(visit, components):
        revisions = rollouts_of(visit, component).revisions
        selector = deployments.selector_of(visit, component)
        counts = deployments.replica_sets(visit, component, revisions[-1])
        for each in revisions:
            own = {HASH_LABEL: each.hash}
            labels = each.template["metadata"]["labels"] | own
            source = ReplicaSet(each, selector | own, *counts.get(each.hash, (0, 0)))
            yield Item(namespace, f"{component.name}-{each.hash}", labels, each.created_s, component, source)


def _cells(visit: Visit, item: Item) -> list[Any]:
    revision, selector, pods, ready = item.source
    return [pods, pods, ready, *deployments.template_cells(revision.template, selector)]


def _body(visit: Visit, item: Item) -> Object:
    revision, selector, pods, ready = item.source
    counts = {"fullyLabeledReplicas": pods, "readyReplicas": ready, "availableReplicas": ready}
    return {
        "metadata": {
            "annotations": deployments.revision_annotations(revision),
            "generation": 1,
            "ownerReferences": owner(visit, "Deployment", item.name.rpartition("-")[0]),
        },
        "spec": {
            "replicas": pods,
            "selector": {"matchLabels": selector},
            "template": merged(revision.template, {"metadata": {"labels": item.labels}}),
        },
        "status": {"replicas": pods, "observedGeneration": 1} | {name: n for name, n in counts.items() if n},
    }


REPLICA_SETS = Kind(
    "ReplicaSet",
    "replicasets",
    "apps/v1",
    ("rs",),
    in_all=True,
    look=Look.CHANGES,
    items=_items,
    body=_body,
    columns=("Name", "Desired", "Current", "Ready", "Age", "+Containers", "+Images", "+Selector"),
    cells=_cells,
)
