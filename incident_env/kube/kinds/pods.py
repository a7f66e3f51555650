"""Pods as objects."""

from collections.abc import Iterable, Sequence
from typing import Any

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Look
from incident_env.kube import remedies, schemas
from incident_env.kube.api.status import Invalid
from incident_env.kube.cluster import Deletion, Object
from incident_env.kube.history import revision_of, rollouts_of
from incident_env.kube.kind import NONE, Item, Kind, owner
from incident_env.kube.kinds.deployments import deployed
from incident_env.kube.listed_pods import BACKING_OFF, LOST, RUNNING, SURGE_SLOT, ListedPod, listed_pods
from incident_env.kube.scheduling import lost_nodes, slots_to_move
from incident_env.kube.templates import HASH_LABEL, container_of
from incident_env.kube.times import age
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp
from incident_env.world.names import node_names
from incident_env.world.pods import Pod, node_address, pod_address
from incident_env.world.system import Component


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    cluster, site = visit.cluster, visit.cluster.site
    for component in deployed(visit, components):
        usual = {site.conventions.selector: component.name}  # only a write makes them differ
        for listed in listed_pods(visit, component):
            pod = listed.pod
            labels = template_of(visit, pod)["metadata"]["labels"] if cluster.writes else usual
            own = labels | {HASH_LABEL: pod.template}
            yield Item(site.namespace, pod.name, own, pod.created_s, component, listed)


def template_of(visit: Visit, pod: Pod) -> Object:
    return revision_of(rollouts_of(visit, pod.component), pod.template).template


def container_name(visit: Visit, pod: Pod) -> str:
    return str(container_of(template_of(visit, pod))["name"])


def why_unscheduled(visit: Visit) -> str:
    """The scheduler's words for a pinned service's pod, whose node is lost."""
    nodes, lost = len(node_names(visit.scene)), len(lost_nodes(visit))
    return (
        f"0/{nodes} nodes are available: {lost} node(s) had untolerated taint "
        "{node.kubernetes.io/unreachable: }, "
        f"{nodes - lost} node(s) didn't match Pod's node affinity/selector."
    )


def _address(pod: Pod) -> str:
    return pod_address(pod) if pod.node else ""


def _cells(visit: Visit, item: Item) -> list[Any]:
    pod, status, ready, restarts, _, death = item.source
    restarted = f"{restarts} ({age(visit.now_s - death.died_s)} ago)" if death else "0"
    return ["1/1" if ready else "0/1", status, restarted, _address(pod) or NONE, pod.node or NONE, NONE, NONE]


def _phase(listed: ListedPod) -> str:
    return "Pending" if listed.is_pending else LOST if listed.is_unreachable else RUNNING


def _fields(visit: Visit, item: Item) -> dict[str, str]:
    pod = item.source.pod
    return {"status.phase": _phase(item.source), "spec.nodeName": pod.node, "status.podIP": _address(pod)}


def _body(visit: Visit, item: Item) -> Object:
    listed, pod = item.source, item.source.pod
    template, replica_set = template_of(visit, pod), f"{pod.component.name}-{pod.template}"
    container, node = container_of(template), {"nodeName": pod.node} if pod.node else {}
    resources = container["resources"]
    return {
        "metadata": {
            "annotations": template["metadata"].get("annotations"),
            "deletionTimestamp": pod.deleted_s <= visit.now_s and timestamp(visit.scene, pod.deleted_s),
            "generateName": f"{replica_set}-",
            "ownerReferences": owner(visit, "ReplicaSet", replica_set),
        },
        "spec": template["spec"] | node | {"priority": 0, "serviceAccountName": "default"},
        "status": {
            "phase": _phase(listed),
            **(_on_its_node(visit, listed, container) if pod.node else _unscheduled(visit, pod)),
            "qosClass": "Guaranteed" if resources["limits"] == resources["requests"] else "Burstable",
        },
    }


def _condition(visit: Visit, name: str, holds: bool, since_s: float) -> Object:
    since = timestamp(visit.scene, since_s)
    return {"type": name, "status": str(holds), "lastProbeTime": None, "lastTransitionTime": since}


def _unscheduled(visit: Visit, pod: Pod) -> Object:
    why = {"reason": "Unschedulable", "message": why_unscheduled(visit)}
    return {"conditions": [_condition(visit, "PodScheduled", False, pod.created_s) | why]}


def _on_its_node(visit: Visit, listed: ListedPod, container: Object) -> Object:
    pod, _, ready, _, started_s, death = listed
    since_s = death.died_s if death and not ready else started_s or pod.created_s
    if listed.is_unreachable:
        since_s = lost_nodes(visit).get(pod.node, since_s)
    return {
        "conditions": [
            _condition(visit, "Initialized", True, pod.created_s),
            _condition(visit, "Ready", ready, since_s),
            _condition(visit, "ContainersReady", ready, since_s),
            _condition(visit, "PodScheduled", True, pod.created_s),
        ],
        "hostIP": node_address(pod.node),
        "podIP": pod_address(pod),
        "podIPs": [{"ip": pod_address(pod)}],
        "startTime": timestamp(visit.scene, pod.created_s),
        "containerStatuses": [_container_status(visit, listed, container)],
    }


def _container_status(visit: Visit, listed: ListedPod, container: Object) -> Object:
    scene, last = visit.scene, {}
    if death := listed.last_death:
        reason, code = ("OOMKilled", 137) if death.last_words == Condition.OUT_OF_MEMORY else ("Error", 1)
        times = {"startedAt": timestamp(scene, death.started_s), "finishedAt": timestamp(scene, death.died_s)}
        last = {"terminated": {"reason": reason, "exitCode": code} | times}
    if listed.started_s is None:
        state = {"waiting": {"reason": listed.status if listed.is_pending else BACKING_OFF}}
    else:
        state = {"running": {"startedAt": timestamp(scene, listed.started_s)}}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": listed.ready,
        "started": listed.status == RUNNING,
        "restartCount": listed.restarts,
        "state": state,
        "lastState": last,
    }


def _update(visit: Visit, item: Item, written: Object) -> None:
    if written.get("spec") != _body(visit, item)["spec"]:
        raise Invalid("spec", "Forbidden: pod updates may not change fields other than its metadata")


def _delete(visit: Visit, item: Item) -> None:
    listed, pod, scene = item.source, item.source.pod, visit.scene
    if pod.slot == SURGE_SLOT:
        rollouts_of(visit, pod.component).revisions[-1].retried_s += (visit.now_s,)
    elif not listed.is_pending:
        remedies.replace_pods(visit, pod.component, [pod.slot])
    pinned = scene.service(pod.component, "pinned")
    if listed.is_unreachable and pinned and pod.slot not in slots_to_move(visit, pod.component):
        visit.cluster.unconfirmed.setdefault(item.name, Deletion(visit.now_s))
    else:
        visit.deleted_pods.add(item.name)


PODS = Kind(
    "Pod",
    "pods",
    short=("po",),
    in_all=True,
    look=Look.HEALTH,
    items=_items,
    body=_body,
    columns=(
        "Name",
        "Ready",
        "Status",
        "Restarts",
        "Age",
        "+IP",
        "+Node",
        "+Nominated Node",
        "+Readiness Gates",
    ),
    cells=_cells,
    fields=_fields,
    schema=schemas.Anything,
    update=_update,
    delete=_delete,
    owned={"spec": None},
)
