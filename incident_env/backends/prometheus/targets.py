"""What Prometheus scrapes, and the labels that each kind of target gives to all of its series."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from incident_env.backends.promql.values import Labels
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.world.names import version
from incident_env.world.packaging import Packaging
from incident_env.world.past import OLDEST_TICK
from incident_env.world.pods import Pod, pod_address, pods_since
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_STILL_THERE = 2**30  # as a last tick
_KUBE_STATE = {"job": "kube-state-metrics", "instance": "kube-state-metrics.monitoring:8080"}


class Scraper(NamedTuple):
    of_service: Callable[[Packaging, Component], Labels]
    of_pod: Callable[[Cluster, Pod], Labels] | None = None  # None if it has one target for a whole service


class Target(NamedTuple):
    component: Component
    labels: Labels
    first_tick: int
    last_tick: int
    pod: Pod | None = None


def _job(site: Packaging, component: Component) -> Labels:
    job = {site.conventions.job_label: site.packages[component].job}
    return {"job": "kubernetes-pods", "namespace": site.packages[component].namespace} | job


def _instance(cluster: Cluster, pod: Pod) -> Labels:
    port = cluster.site.packages[pod.component].port
    return {"instance": f"{pod_address(pod)}:{port}", "pod": pod.name}


def _container(cluster: Cluster, pod: Pod) -> Labels:
    image = (
        f"{cluster.site.packages[pod.component].image}:{version(cluster.scene, pod.component, pod.revision)}"
    )
    return {"image": image, "instance": pod.node, "node": pod.node, "pod": pod.name}


def _in_namespace(labels: Labels, name_label: str = "") -> Callable[[Packaging, Component], Labels]:
    return lambda site, component: (
        labels
        | {"namespace": site.packages[component].namespace}
        | ({name_label: component.name} if name_label else {})
    )


def _pod(cluster: Cluster, pod: Pod) -> Labels:
    return {"pod": pod.name}


def _placed_pod(cluster: Cluster, pod: Pod) -> Labels:
    owner = {"created_by_kind": "ReplicaSet", "created_by_name": f"{pod.component.name}-{pod.template}"}
    return owner | {"node": pod.node, "pod": pod.name, "pod_ip": pod_address(pod)}


PROCESSES = Scraper(_job, _instance)
EXPORTERS = Scraper(lambda site, each: _job(site, each) | {"instance": f"{each.name}-exporter:9100"})
CADVISOR = Scraper(_in_namespace({"job": "kubelet"}, "container"), _container)
WORKLOADS = Scraper(_in_namespace({"job": "kubelet"}, "container"))
VOLUMES = Scraper(_in_namespace({"job": "kubelet"}, "persistentvolumeclaim"))
PODS = Scraper(_in_namespace(_KUBE_STATE), _pod)
PLACED_PODS = Scraper(_in_namespace(_KUBE_STATE), _placed_pod)
CONTAINERS = Scraper(_in_namespace(_KUBE_STATE, "container"), _pod)
DEPLOYMENTS = Scraper(_in_namespace(_KUBE_STATE, "deployment"))


class Roster:
    """The targets found in one cluster. It does not keep the cluster, which could then never be freed."""

    def __init__(self, tick: int, writes: int) -> None:
        self.tick, self.writes = tick, writes
        self._pods: dict[Component, list[Pod]] = {}
        self._targets: dict[tuple[Scraper, Component], list[Target]] = {}

    def targets(self, cluster: Cluster, scraper: Scraper, component: Component) -> list[Target]:
        """All that have been scraped in the retained time."""
        if (key := (scraper, component)) not in self._targets:
            self._targets[key] = list(self._discover(cluster, *key))
        return self._targets[key]

    def _discover(self, cluster: Cluster, scraper: Scraper, component: Component) -> Iterator[Target]:
        shared = scraper.of_service(cluster.site, component)
        if scraper.of_pod is None:
            yield Target(component, shared, 2 * OLDEST_TICK, _STILL_THERE)
            return
        if component not in self._pods:
            self._pods[component] = pods_since(cluster.scene, component, (OLDEST_TICK - 1) * TICK_S)
        for pod in self._pods[component]:
            yield Target(component, shared | scraper.of_pod(cluster, pod), *_scraped(pod), pod)


def _scraped(pod: Pod) -> tuple[int, int]:
    """The first and the last tick."""
    return math.floor(pod.created_s / TICK_S) + 1, math.floor(min(pod.deleted_s / TICK_S, _STILL_THERE))


_FOUND: WeakKeyDictionary[Cluster, Roster] = WeakKeyDictionary()  # outside it, so that no copy carries it


def roster_of(cluster: Cluster) -> Roster:
    """One is kept until a pod comes or goes, or the cluster is written to."""
    roster = _FOUND.get(cluster)
    if (
        roster is None
        or roster.writes != cluster.store.version
        or not _steady_since(cluster.scene, roster.tick)
    ):
        roster = _FOUND[cluster] = Roster(cluster.scene.tick, cluster.store.version)
    return roster


def _steady_since(scene: Scene, tick: int) -> bool:
    frames = array(scene.history.frames.groups)[tick : scene.tick + 1]
    columns = frames["generation"], frames["count"]
    return all(column.tobytes() == column[0].tobytes() * len(column) for column in columns)
