"""Events of the last hour: what the controllers and kubelets would have said of the history."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube.cluster import NO_IMAGE, NO_NODE, Object, Rollouts
from incident_env.kube.history import groups_after, pods_by_hash, rollouts_of
from incident_env.kube.kind import Item, Kind, uid
from incident_env.kube.kinds.autoscalers import AUTOSCALERS
from incident_env.kube.kinds.deployments import DEPLOYMENTS, deployed
from incident_env.kube.kinds.nodes import NODES
from incident_env.kube.kinds.pods import PODS, container_name, template_of, why_unscheduled
from incident_env.kube.listed_pods import BACKING_OFF, RUNNING, ListedPod, listed_pods
from incident_env.kube.scheduling import lost_nodes
from incident_env.kube.settings import sources
from incident_env.kube.templates import container_of
from incident_env.kube.times import age
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp
from incident_env.world.pods import pods_since
from incident_env.world.scene import Scene
from incident_env.world.system import Component

KEPT_S = 3600.0

_WARNINGS = ("BackOff", "Failed", "FailedScheduling", "NodeNotReady")
_ABOVE_TARGET = "cpu resource utilization (percentage of request) above target"
_BELOW_TARGET = "All metrics below target"
_SPEAKERS = {
    "FailedScheduling": "default-scheduler",
    "Scheduled": "default-scheduler",
    "ScalingReplicaSet": "deployment-controller",
    "SuccessfulRescale": "horizontal-pod-autoscaler",
    "NodeNotReady": "node-controller",
}


class Event(NamedTuple):
    kind: Kind
    name: str  # of the object that it is about
    reason: str
    message: str
    first_s: float
    last_s: float
    times: int = 1

    @property
    def type(self) -> str:
        return "Warning" if self.reason in _WARNINGS else "Normal"

    @property
    def speaker(self) -> str:
        return _SPEAKERS.get(self.reason, "kubelet")


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    oldest_s, start_s = visit.now_s - KEPT_S, visit.scene.start_unix_s
    told = [(each, _of_service(visit, each, oldest_s)) for each in deployed(visit, components)]
    for component, events in [(None, _of_nodes(visit)), *told]:
        for place, event in enumerate(events):
            if event.last_s > oldest_s:
                name = f"{event.name}.{int((start_s + event.first_s) * 1000) * 10**6 + place:x}"
                namespace = visit.cluster.site.namespace if component else "default"
                yield Item(namespace, name, {}, event.first_s, component, event)


def _of_nodes(visit: Visit) -> Iterator[Event]:
    for node, since_s in sorted(lost_nodes(visit).items()):
        yield Event(NODES, node, "NodeNotReady", f"Node {node} status is now: NodeNotReady", since_s, since_s)


def _of_service(visit: Visit, component: Component, oldest_s: float) -> Iterator[Event]:
    scene = visit.scene
    frames = array(scene.history.frames.groups)[: visit.tick + 1, scene.groups(component)]
    rescaled = np.flatnonzero(np.diff(frames["count"].sum(axis=1))).tolist()
    disturbed = frames[-1]["last_exit"].any() or frames[-1]["born_s"].max() > oldest_s
    # Most services have nothing to tell.
    if rescaled or disturbed or (visit.cluster.writes and component.index in visit.cluster.rollouts):
        yield from _of_rollouts(scene, component, rollouts_of(visit, component), oldest_s)
        yield from _of_scaling(visit, component, rescaled)
        yield from _of_pods(visit, component, oldest_s)


def _scaled(component: Component, hashed: str, before: int, after: int, at_s: float) -> Event:
    way = "up" if after > before else "down"
    message = f"Scaled {way} replica set {component.name}-{hashed} from {before} to {after}"
    return Event(DEPLOYMENTS, component.name, "ScalingReplicaSet", message, at_s, at_s)


def _of_rollouts(scene: Scene, component: Component, rollouts: Rollouts, oldest_s: float) -> Iterator[Event]:
    running = None
    for each in rollouts.revisions:
        if each.trouble:
            yield _scaled(component, each.hash, 0, 1, each.rolled_s)
            continue
        if each.rolled_s > oldest_s:
            counts = pods_by_hash(scene, component, groups_after(scene, component, each.rolled_s))
            moved, _ = counts.pop(each.hash, (0, 0))
            stayed = any(pods for pods, _ in counts.values())
            if moved:
                yield _scaled(component, each.hash, 0, moved, each.rolled_s)
            if running and moved and not stayed:
                yield _scaled(component, running.hash, moved, 0, each.rolled_s)
        running = each


def _of_scaling(visit: Visit, component: Component, ticks: list[int]) -> Iterator[Event]:
    """`ticks` are those after which it had another number of pods."""
    scene = visit.scene
    by_hand_s = scene.service(component, "edited_s", Spec.REPLICAS)
    for tick in ticks:
        at_s, groups = tick * TICK_S, scene.group_frames(component, tick + 1)
        size = sum(group.count for group in groups)
        growth = size - sum(group.count for group in scene.group_frames(component, tick))
        hashed, (pods, _) = pods_by_hash(scene, component, groups).popitem()  # Its last pods come and go.
        yield _scaled(component, hashed, max(pods - growth, 0), pods, at_s)
        for scaler in AUTOSCALERS.items(visit, [component]):
            if at_s >= scaler.created_s and at_s != by_hand_s:
                message = f"New size: {size}; reason: {_ABOVE_TARGET if growth > 0 else _BELOW_TARGET}"
                yield Event(AUTOSCALERS, scaler.name, "SuccessfulRescale", message, at_s, at_s)


def _of_pods(visit: Visit, component: Component, oldest_s: float) -> Iterator[Event]:
    """Of those that it has, and of those that are gone. No kubelet speaks from a node that is lost."""
    for listed in listed_pods(visit, component):
        yield from _of_start(visit, listed)
        if listed.is_unreachable and (lost_s := lost_nodes(visit).get(listed.pod.node)):
            yield Event(PODS, listed.pod.name, "NodeNotReady", "Node is not ready", lost_s, lost_s)
    for pod in pods_since(visit.scene, component, oldest_s):
        lost_s = lost_nodes(visit).get(pod.node, math.inf)
        if pod.deleted_s < math.inf and pod.created_s < lost_s:
            yield from _of_start(visit, ListedPod(pod, RUNNING, started_s=pod.created_s))
            if pod.deleted_s < lost_s:
                message = f"Stopping container {container_name(visit, pod)}"
                yield Event(PODS, pod.name, "Killing", message, pod.deleted_s, pod.deleted_s)


def _of_start(visit: Visit, listed: ListedPod) -> Iterator[Event]:
    pod, status, _, restarts, started_s, death = listed
    template, created = template_of(visit, pod), (pod.created_s, pod.created_s)
    if status == NO_NODE:
        yield Event(PODS, pod.name, "FailedScheduling", why_unscheduled(visit), pod.created_s, visit.now_s)
        return
    name, image = container_of(template)["name"], container_of(template)["image"]
    path = f"{visit.cluster.site.namespace}/{pod.name}"
    yield Event(PODS, pod.name, "Scheduled", f"Successfully assigned {path} to {pod.node}", *created)
    if listed.is_pending:
        if status == NO_IMAGE:
            message = f'Failed to pull image "{image}": manifest for {image} not found: manifest unknown'
        else:
            message = f'Error: configmap "{sources(template)[-1]}" not found'
        yield Event(PODS, pod.name, "Failed", message, *created)
        return
    last_start_s = death.started_s if death and started_s is None else started_s or pod.created_s
    starts = pod.created_s, last_start_s, restarts + (started_s is not None)
    yield Event(PODS, pod.name, "Pulled", f'Container image "{image}" already present on machine', *starts)
    yield Event(PODS, pod.name, "Created", f"Created container: {name}", *starts)
    yield Event(PODS, pod.name, "Started", f"Started container {name}", *starts)
    if death:
        message = f"Back-off restarting failed container {name} in pod {pod.name}"
        last_s = visit.now_s if status == BACKING_OFF else started_s or death.died_s
        yield Event(PODS, pod.name, "BackOff", message, death.died_s, last_s, restarts)


def _cells(visit: Visit, item: Item) -> list[Any]:
    event = kind, name, reason, message, first_s, last_s, times = item.source
    about, last, first = f"{kind.name.lower()}/{name}", age(visit.now_s - last_s), age(visit.now_s - first_s)
    return [last, event.type, reason, about, "", event.speaker, message, first, times, item.name]


def _involved(visit: Visit, item: Item) -> dict[str, str]:
    kind, name = item.source.kind, item.source.name
    involved = {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "name": name,
        "uid": uid(visit, kind.name, name),
    }
    return involved | ({"namespace": item.namespace} if kind.namespaced else {})


def _fields(visit: Visit, item: Item) -> dict[str, str]:
    involved = {
        f"involvedObject.{key}": value for key, value in ({"namespace": ""} | _involved(visit, item)).items()
    }
    return involved | {"type": item.source.type, "reason": item.source.reason, "source": item.source.speaker}


def _body(visit: Visit, item: Item) -> Object:
    event = item.source
    return {
        "involvedObject": _involved(visit, item),
        "type": event.type,
        "reason": event.reason,
        "message": event.message,
        "count": event.times,
        "firstTimestamp": timestamp(visit.scene, event.first_s),
        "lastTimestamp": timestamp(visit.scene, event.last_s),
        "source": {"component": event.speaker},
    }


EVENTS = Kind(
    "Event",
    "events",
    short=("ev",),
    look=Look.HEALTH,
    items=_items,
    body=_body,
    columns=(
        *("Last Seen", "Type", "Reason", "Object", "+Subobject", "+Source", "Message"),
        *("+First Seen", "+Count", "+Name"),
    ),
    cells=_cells,
    fields=_fields,
)
