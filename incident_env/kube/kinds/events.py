"""Events of the last hour: what the controllers and kubelets would have said of the history."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube import remedies
from incident_env.kube.cluster import Object, Rollouts
from incident_env.kube.history import groups_after, revision_of, rollouts_of
from incident_env.kube.kind import Item, Kind, uid
from incident_env.kube.kinds.autoscalers import AUTOSCALERS
from incident_env.kube.kinds.deployments import DEPLOYMENTS, deployed
from incident_env.kube.kinds.nodes import NODES, lost_s
from incident_env.kube.kinds.pods import PODS, with_states
from incident_env.kube.pod_views import Pod, node_at
from incident_env.kube.settings import sources
from incident_env.kube.templates import container_of
from incident_env.kube.times import age
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp
from incident_env.world.names import template_hash
from incident_env.world.scene import Scene
from incident_env.world.system import Component

KEPT_S = 3600.0

_WARNINGS = ("BackOff", "Failed", "NodeNotReady")
_ABOVE_TARGET = "cpu resource utilization (percentage of request) above target"
_BELOW_TARGET = "All metrics below target"
_SPEAKERS = {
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
    namespace, start_s = visit.cluster.site.namespace, visit.scene.start_unix_s
    oldest_s = visit.now_s - KEPT_S
    for component, events in _by_service(visit, components, oldest_s):
        for place, event in enumerate(events):
            if event.last_s > oldest_s:
                name = f"{event.name}.{int((start_s + event.first_s) * 1000) * 10**6 + place:x}"
                where = "default" if event.kind is NODES else namespace
                yield Item(where, name, {}, event.first_s, component, event)


def _by_service(
    visit: Visit, components: Sequence[Component], oldest_s: float
) -> Iterator[tuple[Component, list[Event]]]:
    """Most services have nothing to tell, which is cheaper to find out for all at once."""
    scene, cluster = visit.scene, visit.cluster
    frames = array(scene.history.frames.groups)[: visit.tick + 1]
    edited_s = array(scene.world.services)["edited_s"]
    changed = (np.maximum(edited_s[:, Spec.REVISION], edited_s[:, Spec.CONFIG]) > oldest_s).tolist()
    rescaled = (frames["count"] != frames["count"][0]).any(axis=0).tolist()
    disturbed = np.logical_or(frames["generation"][-1], frames["last_exit"][-1]).tolist()
    for component in deployed(visit, components):
        written = cluster.writes and component.index in cluster.rollouts
        replaced = any(disturbed[component.groups])
        if not (changed[component.index] or rescaled[component.groups.start] or written or replaced):
            continue
        rollouts = rollouts_of(visit, component)
        events = [*_of_rollouts(scene, component, rollouts, oldest_s)]
        if rescaled[component.groups.start]:
            events += _of_scaling(visit, component)
        if events or replaced:
            events += _of_pods(visit, component, rollouts, oldest_s)
        yield component, events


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
            groups, moved, stayed = groups_after(scene, component, each.rolled_s), 0, 0
            for place, group in enumerate(groups):
                if template_hash(scene, component, groups, place) == each.hash:
                    moved += group.count
                else:
                    stayed += group.count
            if moved:
                yield _scaled(component, each.hash, 0, moved, each.rolled_s)
            if running and moved and not stayed:
                yield _scaled(component, running.hash, moved, 0, each.rolled_s)
        running = each


def _of_scaling(visit: Visit, component: Component) -> Iterator[Event]:
    scene = visit.scene
    counts = array(scene.history.frames.groups)["count"][: visit.tick + 1, component.groups.start]
    by_hand_s = array(scene.world.services)["edited_s"].item(component.index, Spec.REPLICAS)
    for tick in np.flatnonzero(counts[1:] != counts[:-1]).tolist():
        before, after, at_s = counts.item(tick), counts.item(tick + 1), tick * TICK_S
        hashed = template_hash(scene, component, scene.history.groups(tick + 1, component.groups), 0)
        yield _scaled(component, hashed, before, after, at_s)
        for scaler in AUTOSCALERS.items(visit, [component]):
            if at_s >= scaler.created_s and at_s != by_hand_s:
                message = f"New size: {after}; reason: {_ABOVE_TARGET if after > before else _BELOW_TARGET}"
                yield Event(AUTOSCALERS, scaler.name, "SuccessfulRescale", message, at_s, at_s)


def _of_pods(visit: Visit, component: Component, rollouts: Rollouts, oldest_s: float) -> Iterator[Event]:
    if (since_s := lost_s(visit, component)) is not None:
        node = node_at(visit.scene, component, visit.tick)
        yield Event(NODES, node, "NodeNotReady", f"Node {node} status is now: NodeNotReady", since_s, since_s)
    for pod, state in with_states(visit, component):
        if since_s is not None:
            yield Event(PODS, pod.name, "NodeNotReady", "Node is not ready", since_s, since_s)
        if pod.started_s > oldest_s or pod.restarts:
            yield from _of_pod(visit, pod, state, revision_of(rollouts, pod.template).template)


def _of_pod(visit: Visit, pod: Pod, state: str, template: Object) -> Iterator[Event]:
    container, created = container_of(template), (pod.created_s, pod.created_s)
    name, image, path = container["name"], container["image"], f"{visit.cluster.site.namespace}/{pod.name}"
    yield Event(PODS, pod.name, "Scheduled", f"Successfully assigned {path} to {pod.node}", *created)
    if state == remedies.NO_IMAGE:
        message = f'Failed to pull image "{image}": manifest for {image} not found: manifest unknown'
        yield Event(PODS, pod.name, "Failed", message, *created)
        return
    if state == remedies.NO_CONFIG:
        message = f'Error: configmap "{sources(template)[-1]}" not found'
        yield Event(PODS, pod.name, "Failed", message, *created)
        return
    starts = pod.created_s, pod.started_s, pod.restarts + (pod.ready or not pod.restarts)
    yield Event(PODS, pod.name, "Pulled", f'Container image "{image}" already present on machine', *starts)
    yield Event(PODS, pod.name, "Created", f"Created container: {name}", *starts)
    yield Event(PODS, pod.name, "Started", f"Started container {name}", *starts)
    if pod.crashed_s is not None:
        message = f"Back-off restarting failed container {name} in pod {pod.name}"
        last_s = pod.crashed_s if pod.ready else visit.now_s
        yield Event(PODS, pod.name, "BackOff", message, pod.crashed_s, last_s, pod.restarts)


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
