"""Deployments."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.kube import schemas, templates
from incident_env.kube.api.patches import merged
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.api.status import Forbidden, Invalid, quoted
from incident_env.kube.cluster import Object, Revision
from incident_env.kube.history import KEPT_REVISIONS, pods_by_hash, rollouts_of
from incident_env.kube.kind import Item, Kind, edit_of, service_item
from incident_env.kube.kinds import autoscalers, quota
from incident_env.kube.remedies import replace_pods, roll_out
from incident_env.kube.scheduling import slots_to_move
from incident_env.kube.visit import Visit
from incident_env.rules.table import WAIT_S
from incident_env.world.dates import timestamp
from incident_env.world.system import Component

REVISION = "deployment.kubernetes.io/revision"
CHANGE_CAUSE = "kubernetes.io/change-cause"
DEADLINE_EXCEEDED = "ProgressDeadlineExceeded"

_STRATEGY = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "33%"}}


class Census(NamedTuple):
    """A deployment's pods."""

    wanted: int
    pods: int
    updated: int
    ready: int

    @property
    def complete(self) -> bool:
        return self.wanted == self.pods == self.updated == self.ready


def deployed(visit: Visit, components: Iterable[Component]) -> list[Component]:
    return [each for each in components if visit.has_deployment(each)]


def replica_sets(visit: Visit, component: Component, newest: Revision) -> dict[str, tuple[int, int]]:
    """How many pods there are and how many are ready, by hash."""
    groups = visit.scene.group_frames(component, visit.tick)
    surge = {newest.hash: (1, 0)} if newest.trouble and any(group.count for group in groups) else {}
    return surge | pods_by_hash(visit.scene, component, groups)


def census(visit: Visit, component: Component, newest: Revision) -> Census:
    counts = replica_sets(visit, component, newest)
    pods, ready = map(sum, zip(*counts.values(), strict=True))
    return Census(int(visit.spec(component)[Spec.REPLICAS]), pods, counts.get(newest.hash, (0, 0))[0], ready)


def selector_of(visit: Visit, component: Component) -> dict[str, str]:
    site = visit.cluster.site
    edit = edit_of(visit, "deployments", site.namespace, component.name).get("spec", {}).get("selector", {})
    labels: dict[str, str] = merged({site.conventions.selector: component.name}, edit.get("matchLabels", {}))
    return labels


def revision_annotations(revision: Revision) -> dict[str, str]:
    return {REVISION: str(revision.number)} | ({CHANGE_CAUSE: revision.cause} if revision.cause else {})


def template_cells(template: Object, selector: dict[str, str]) -> list[str]:
    container = templates.container_of(template)
    return [container["name"], container["image"], selector_text(selector)]


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    for each in deployed(visit, components):
        yield service_item(visit, each, {visit.cluster.site.conventions.selector: each.name}, each)


def _cells(visit: Visit, item: Item) -> list[Any]:
    newest = rollouts_of(visit, item.source).revisions[-1]
    wanted, _, updated, ready = census(visit, item.source, newest)
    wide = template_cells(newest.template, selector_of(visit, item.source))
    return [f"{ready}/{wanted}", updated, ready, *wide]


def _body(visit: Visit, item: Item) -> Object:
    newest = rollouts_of(visit, item.source).revisions[-1]
    pods = census(visit, item.source, newest)
    counts = {
        "replicas": pods.pods,
        "updatedReplicas": pods.updated,
        "readyReplicas": pods.ready,
        "availableReplicas": pods.ready,
        "unavailableReplicas": max(pods.pods, pods.wanted) - pods.ready,
    }
    return {
        "metadata": {"annotations": revision_annotations(newest), "generation": newest.number},
        "spec": {
            "replicas": pods.wanted,
            "selector": {"matchLabels": {visit.cluster.site.conventions.selector: item.name}},
            "template": newest.template,
            "strategy": _STRATEGY,
            "revisionHistoryLimit": KEPT_REVISIONS,
            "progressDeadlineSeconds": WAIT_S,
        },
        "status": {name: count for name, count in counts.items() if count}
        | {"observedGeneration": newest.number, "conditions": _conditions(visit, item, newest, pods)},
    }


def _conditions(visit: Visit, item: Item, newest: Revision, pods: Census) -> list[Object]:
    scene, replica_set = visit.scene, f'ReplicaSet "{item.name}-{newest.hash}"'
    if pods.ready >= pods.wanted - pods.wanted // 3:
        available = "True", "MinimumReplicasAvailable", "Deployment has minimum availability."
    else:
        available = "False", "MinimumReplicasUnavailable", "Deployment does not have minimum availability."
    if pods.updated == pods.pods:
        progressing = "True", "NewReplicaSetAvailable", f"{replica_set} has successfully progressed."
    elif newest.trouble and visit.now_s - newest.rolled_s >= WAIT_S:
        progressing = "False", DEADLINE_EXCEEDED, f"{replica_set} has timed out progressing."
    else:
        progressing = "True", "ReplicaSetUpdated", f"{replica_set} is progressing."
    times = dict.fromkeys(("lastUpdateTime", "lastTransitionTime"), timestamp(scene, newest.rolled_s))
    return [
        {"type": name, "status": status, "reason": reason, "message": message} | times
        for name, (status, reason, message) in (("Available", available), ("Progressing", progressing))
    ]


def _write(visit: Visit, component: Component, written: Object) -> None:
    """All that can refuse comes before anything is changed."""
    stated, spec = written["spec"], visit.spec(component)
    template = templates.defaulted(
        stated["template"], templates.limits(visit.cluster.first_specs[component.index].tolist())
    )
    labels = template["metadata"].get("labels", {})
    if not stated["selector"]["matchLabels"].items() <= labels.items():
        complaint = f"Invalid value: {quoted(labels)}: `selector` does not match template `labels`"
        raise Invalid("spec.template.metadata.labels", complaint)
    if stated.get("paused"):
        raise Forbidden("rollouts in this namespace cannot be paused")
    replicas, (cores, memory_mb) = stated.get("replicas", 1), templates.size_of(template, "limits")
    quota.check_limits(component, cores, memory_mb)
    if cores > spec[Spec.CPU_CORES]:  # all the pods that it has or may get would be that large
        quota.check_replicas(
            visit, component, max(replicas, spec[Spec.REPLICAS], spec[Spec.AUTOSCALE_MAX]), cores
        )
    elif replicas > spec[Spec.REPLICAS]:
        quota.check_replicas(visit, component, replicas, spec[Spec.CPU_CORES])
    cause = written["metadata"].get("annotations", {}).get(CHANGE_CAUSE, "")
    before = rollouts_of(visit, component).running.template
    roll_out(visit, component, template, cause)
    rollouts_of(visit, component).revisions[-1].cause = cause
    if replicas != spec[Spec.REPLICAS]:
        visit.change(component, Spec.REPLICAS, float(replicas))
    if replicas > spec[Spec.REPLICAS]:  # New pods join the others, so those must leave a cordoned node.
        replace_pods(visit, component, slots_to_move(visit, component))
    autoscalers.follow_resources(visit, component, before)
    visit.cluster.undeployed.discard(component.index)


def _update(visit: Visit, item: Item, written: Object) -> None:
    if (selector := written["spec"]["selector"]) != {"matchLabels": selector_of(visit, item.source)}:
        raise Invalid("spec.selector", f"Invalid value: {quoted(selector)}: field is immutable")
    _write(visit, item.source, written)


def _create(visit: Visit, written: Object) -> None:
    """It starts a service that the topology has, and that is not running."""
    namespace = written["metadata"]["namespace"]
    if not (component := visit.component(namespace, written["metadata"]["name"])):
        raise Forbidden(f"no service of that name is registered in the namespace {quoted(namespace)}")
    _write(visit, component, written)


def _delete(visit: Visit, item: Item) -> None:
    visit.change(item.source, Spec.REPLICAS, 0.0)
    visit.cluster.undeployed.add(item.source.index)


DEPLOYMENTS = Kind(
    "Deployment",
    "deployments",
    "apps/v1",
    ("deploy",),
    in_all=True,
    look=Look.HEALTH,
    items=_items,
    body=_body,
    columns=("Name", "Ready", "Up-to-date", "Available", "Age", "+Containers", "+Images", "+Selector"),
    cells=_cells,
    schema=schemas.Deployment,
    create=_create,
    update=_update,
    delete=_delete,
    owned={
        "metadata": {"annotations": {REVISION: None, CHANGE_CAUSE: None}},
        "spec": {"replicas": None, "template": None},
    },
)
