"""Pods as objects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import Exit
from incident_env.kube import remedies, schemas
from incident_env.kube.cluster import Object, Revision
from incident_env.kube.history import revision_of, rollouts_of
from incident_env.kube.kind import NONE, Item, Kind, owner
from incident_env.kube.kinds.deployments import deployed
from incident_env.kube.pod_views import Pod, node_address, pod_address, pods_at
from incident_env.kube.status import Invalid
from incident_env.kube.templates import HASH_LABEL, container_of
from incident_env.kube.times import age
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp
from incident_env.world.names import pod_names
from incident_env.world.system import Component

RUNNING, BACKING_OFF, LOST = "Running", "CrashLoopBackOff", "Unknown"

_SURGE = 249  # the ordinal of a pod that a rollout adds first, and that the physics does not have


def with_states(visit: Visit, component: Component) -> list[tuple[Pod, str]]:
    pods = [(pod, _state(pod)) for pod in pods_at(visit.cluster, component, visit.tick)]
    if pods and visit.cluster.writes and (newest := rollouts_of(visit, component).revisions[-1]).trouble:
        pods.append((_stuck_pod(visit, pods[0][0], newest), newest.trouble))
    return [each for each in pods if each[0].name not in visit.deleted_pods] if visit.deleted_pods else pods


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    """The source of each is a pod and its state."""
    cluster, site = visit.cluster, visit.cluster.site
    for component in deployed(visit, components):
        usual = {site.conventions.selector: component.name}  # only a write makes them differ
        for pod, state in with_states(visit, component):
            labels = template_of(visit, pod)["metadata"]["labels"] if cluster.writes else usual
            own = labels | {HASH_LABEL: pod.template}
            yield Item(site.namespace, pod.name, own, pod.created_s, component, (pod, state))


def _state(pod: Pod) -> str:
    if pod.ready:
        return RUNNING
    return LOST if pod.frame.last_exit == Exit.NODE_LOST else BACKING_OFF if pod.restarts else RUNNING


def _stuck_pod(visit: Visit, sibling: Pod, revision: Revision) -> Pod:
    (name,) = pod_names(visit.scene, sibling.component, revision.hash, 0, -revision.number, 1)
    return sibling._replace(
        name=name,
        ordinal=_SURGE,
        frame=replace(sibling.frame, last_exit=Exit.NEVER),
        template=revision.hash,
        ready=False,
        created_s=revision.rolled_s,
        crashed_s=None,
        started_s=revision.rolled_s,
    )


def is_pending(state: str) -> bool:
    return state in (remedies.NO_IMAGE, remedies.NO_CONFIG)


def template_of(visit: Visit, pod: Pod) -> Object:
    return revision_of(rollouts_of(visit, pod.component), pod.template).template


def _cells(visit: Visit, item: Item) -> list[Any]:
    (pod, state), now_s = item.source, visit.now_s
    restarts = "0" if pod.crashed_s is None else f"{pod.restarts} ({age(now_s - pod.crashed_s)} ago)"
    ready = "1/1" if pod.ready else "0/1"
    return [
        item.name,
        ready,
        state,
        restarts,
        age(now_s - item.created_s),
        pod_address(pod),
        pod.node,
        NONE,
        NONE,
    ]


def _phase(state: str) -> str:
    return "Pending" if is_pending(state) else LOST if state == LOST else RUNNING


def _fields(visit: Visit, item: Item) -> dict[str, str]:
    pod, state = item.source
    return {"status.phase": _phase(state), "spec.nodeName": pod.node, "status.podIP": pod_address(pod)}


def _body(visit: Visit, item: Item) -> Object:
    (pod, state), scene = item.source, visit.scene
    template, replica_set = template_of(visit, pod), f"{pod.component.name}-{pod.template}"
    created, resources = timestamp(scene, pod.created_s), container_of(template)["resources"]
    since = timestamp(scene, pod.started_s if pod.ready or pod.crashed_s is None else pod.crashed_s)
    conditions = [
        {"type": name, "status": str(holds), "lastProbeTime": None, "lastTransitionTime": at}
        for name, holds, at in (
            ("Initialized", True, created),
            ("Ready", pod.ready, since),
            ("ContainersReady", pod.ready, since),
            ("PodScheduled", True, created),
        )
    ]
    return {
        "metadata": {
            "annotations": template["metadata"].get("annotations"),
            "generateName": f"{replica_set}-",
            "ownerReferences": owner(visit, "ReplicaSet", replica_set),
        },
        "spec": template["spec"] | {"nodeName": pod.node, "priority": 0, "serviceAccountName": "default"},
        "status": {
            "phase": _phase(state),
            "conditions": conditions,
            "hostIP": node_address(pod.node),
            "podIP": pod_address(pod),
            "podIPs": [{"ip": pod_address(pod)}],
            "startTime": created,
            "containerStatuses": [_container_status(visit, pod, state, container_of(template))],
            "qosClass": "Guaranteed" if resources["limits"] == resources["requests"] else "Burstable",
        },
    }


def _container_status(visit: Visit, pod: Pod, state: str, container: Object) -> Object:
    scene, last = visit.scene, {}
    if pod.crashed_s is not None:
        reason, code = ("OOMKilled", 137) if pod.frame.last_exit == Exit.OUT_OF_MEMORY else ("Error", 1)
        times = {
            "startedAt": timestamp(scene, pod.previous_start_s),
            "finishedAt": timestamp(scene, pod.crashed_s),
        }
        last = {"terminated": {"reason": reason, "exitCode": code} | times}
    running = {"running": {"startedAt": timestamp(scene, pod.started_s)}}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": pod.ready,
        "started": state == RUNNING,
        "restartCount": pod.restarts,
        "state": running if state in (RUNNING, LOST) else {"waiting": {"reason": state}},
        "lastState": last,
    }


def _update(visit: Visit, item: Item, written: Object) -> None:
    if written.get("spec") != _body(visit, item)["spec"]:
        raise Invalid("spec", "Forbidden: pod updates may not change fields other than its metadata")


def _delete(visit: Visit, item: Item) -> None:
    pod, state = item.source
    if not is_pending(state):
        remedies.replace_pods(visit, pod.component)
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
