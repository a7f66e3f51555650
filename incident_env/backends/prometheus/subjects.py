"""The objects that kube-state-metrics reports on, each with its states over time.

The cluster has kept them since it was founded. For the time before that, a service's come from its frames.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from incident_env.backends.prometheus.targets import Roster, scraped_ticks
from incident_env.catalog.conditions import Condition
from incident_env.engine.state import Exit
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Key, Object, labels_of, with_spec
from incident_env.kube.api.quantities import amount, cpu_text, memory_text
from incident_env.kube.cluster import Cluster
from incident_env.kube.site.manifests import Manifests
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import Glimpse, PodRun
from incident_env.kube.state.tracks import Track
from incident_env.world.pods import Pod, PodState, pod_address
from incident_env.world.system import Component

_OF_A_SERVICE = (kinds.DEPLOYMENT, kinds.STATEFUL_SET, kinds.ENDPOINTS, kinds.AUTOSCALER)


class Subject(NamedTuple):
    key: Key
    component: Component | None  # the service that it belongs to
    track: Track[Any]  # of glimpses for a pod, and otherwise of the object itself


def subjects_of(cluster: Cluster, roster: Roster, kind: Kind, first: int) -> Iterator[Subject]:
    """Their tracks are whole from the tick `first` on."""
    founded = _founded(cluster)
    if kind is kinds.POD:
        for component in cluster.scene.system.by_index if first < founded else ():
            yield from _earlier_pods(cluster, roster, component)
        for run in (*cluster.departed, *cluster.runs.values()):
            if run.track[-1][1] or run.track[-1][0] > first:
                yield Subject(run.key, _owner(cluster, run), run.track)
        return
    for key, track in cluster.tracks.of[kind].items():
        own = _service_called(cluster, *key) if kind in _OF_A_SERVICE else None
        if first < founded and own:
            track = _with_past(track, founded, _replicas(kind, roster.moments(cluster, own)))
        elif first < founded and kind is kinds.NODE:
            track = _with_past(track, founded, _losses(cluster, roster, key[1]))
        yield Subject(key, own, track)


def _founded(cluster: Cluster) -> int:
    assert cluster.scene.tenancy
    return cluster.scene.tenancy.since_tick


def _service_called(cluster: Cluster, namespace: str, name: str) -> Component | None:
    own = cluster.scene.system.components.get(name)
    return own if own and cluster.site.packages[own].namespace == namespace else None


def _owner(cluster: Cluster, run: PodRun) -> Component | None:
    label = labels_of(run.pod).get(cluster.site.conventions.selector, "")
    return run.component or _service_called(cluster, run.key[0], label)


def _with_past(track: Track[Object], founded: int, changes: list[tuple[int, Object]]) -> Track[Object]:
    """Each change is of some of the object's parts. The first is what had been usual."""
    earlier = [each for each in track if each[0] < founded]
    if not (changes and earlier and (whole := earlier[-1][1])):
        return track
    ticks = [earlier[0][0], *(tick for tick, _ in changes[1:])]
    states = (
        whole
        | {name: whole.get(name, {}) | part if name != "subsets" else part for name, part in parts.items()}
        for _, parts in changes
    )
    return (*zip(ticks, states, strict=True), (founded, whole), *track[len(earlier) :])


def _replicas(kind: Kind, moments: list[tuple[int, list[PodState]]]) -> list[tuple[int, Object]]:
    def parts(pods: list[PodState]) -> Object:
        count, ready = len(pods), sum(each.ready for each in pods)
        if kind is kinds.ENDPOINTS:
            return {"subsets": [{"addresses": [{}] * ready, "notReadyAddresses": [{}] * (count - ready)}]}
        if kind is kinds.AUTOSCALER:
            return {"status": {"currentReplicas": count, "desiredReplicas": count}}
        newest = max(pods, key=lambda each: each.pod.created_s, default=None)
        updated = sum(each.pod.template == newest.pod.template for each in pods) if newest else 0
        status = {"replicas": count, "currentReplicas": count, "updatedReplicas": updated}
        status |= {"readyReplicas": ready, "availableReplicas": ready, "unavailableReplicas": count - ready}
        # A canary is one pod more than is wanted. Frames do not keep conditions.
        wanted = min(count, newest.pod.component.spec.replicas) if newest and updated < count else count
        return {
            "spec": {"replicas": wanted},
            "status": status | ({"conditions": []} if ready < count else {}),
        }

    return [(tick, parts(pods)) for tick, pods in moments]


def _losses(cluster: Cluster, roster: Roster, node: str) -> list[tuple[int, Object]]:
    """Frames know only that a node was lost, and only through its pods."""
    ticks = [
        tick
        for component in roster.on_lost_nodes(cluster)
        for tick, pods in roster.moments(cluster, component)
        for each in pods
        if each.pod.node == node and not each.ready and each.frame.last_exit == Exit.NODE_LOST
    ]
    lost = {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}
    return [(0, {}), (min(ticks), lost)] if ticks else []


def _earlier_pods(cluster: Cluster, roster: Roster, component: Component) -> list[Subject]:
    """Their tracks end where the cluster's own take over."""
    if (known := roster.earlier.get(component)) is not None:
        return known
    founded, namespace = _founded(cluster), cluster.site.packages[component].namespace
    seen: dict[tuple[int, float], list[tuple[int, PodState]]] = {}
    for tick, states in roster.moments(cluster, component):
        for each in states:
            seen.setdefault((each.pod.slot, each.pod.created_s), []).append((tick, each))
    subjects = roster.earlier[component] = []
    for pod in roster.pods(cluster, component):
        first, last = scraped_ticks(pod)
        if first < founded:
            whole, own = _object_of(cluster, pod), seen.get((pod.slot, pod.created_s), [])
            track: list[tuple[int, Glimpse | None]] = [
                (max(tick, first) if place else first, _glimpse(whole, pod, each))
                for place, (tick, each) in enumerate(own)
            ] or [(first, _glimpse(whole, pod, None))]
            track.append((min(last + 1, founded), None))
            subjects.append(Subject((namespace, pod.name), component, tuple(track)))
    return subjects


def _object_of(cluster: Cluster, pod: Pod) -> Object:
    """As much of a pod as its series need, with the limits that it had."""
    name, (kind, workload) = pod.component.name, cluster.notes[Manifests, pod.component.index]
    owner = {"kind": kind.name, "name": name, "controller": True}
    owner |= {"kind": "ReplicaSet", "name": f"{name}-{pod.template}"} if kind is kinds.DEPLOYMENT else {}
    template = workload["spec"]["template"]
    own, *others = template["spec"]["containers"]
    limits = {"cpu": cpu_text(pod.cores), "memory": memory_text(pod.memory_mb)}
    requests = {name: min(size, limits[name], key=amount) for name, size in stated(own, "requests").items()}
    containers = [own | {"resources": {"limits": limits, "requests": requests}}, *others]
    metadata = {"creationTimestamp": cluster.stamp(pod.created_s), "ownerReferences": [owner]}
    return with_spec(template | {"metadata": metadata}, containers=containers, nodeName=pod.node)


def _glimpse(whole: Object, pod: Pod, state: PodState | None) -> Glimpse:
    """With no state, it is a pod of the healthy past."""
    ready, restarts, waiting, last = True, 0, "", ""
    if state:
        waiting = "CrashLoopBackOff" if state.started_s is None else ""
        ready, restarts = state.ready, state.restarts - bool(waiting)  # One counts once it has been made.
        if state.last_death:
            last = "OOMKilled" if state.last_death.last_words is Condition.OUT_OF_MEMORY else "Error"
    own, *others = (each["name"] for each in whole["spec"]["containers"])
    containers = (
        (own, True, ready, restarts, waiting, "", last),
        *((name, True, True, 0, "", "", "") for name in others),
    )
    return Glimpse("Running", ready, pod_address(pod), containers, whole)
