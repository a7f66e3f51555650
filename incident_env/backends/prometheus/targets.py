"""What Prometheus scrapes, and the labels that each kind of target gives to all of its series."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from incident_env.backends.promql.values import Labels
from incident_env.engine.history import USUAL
from incident_env.engine.state import NONE, TICK_S, Exit
from incident_env.engine.tables import array
from incident_env.kube.api.kinds import STATEFUL_SET
from incident_env.kube.cluster import Cluster
from incident_env.kube.site.manifests import Manifests
from incident_env.world.names import version
from incident_env.world.packaging import Packaging
from incident_env.world.past import OLDEST_TICK
from incident_env.world.pods import Pod, PodState, pod_address, pods_at, pods_since
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_STILL_THERE = 2**30  # as a last tick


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


PROCESSES = Scraper(_job, _instance)
EXPORTERS = Scraper(lambda site, each: _job(site, each) | {"instance": f"{each.name}-exporter:9100"})
CADVISOR = Scraper(_in_namespace({"job": "kubelet"}, "container"), _container)
WORKLOADS = Scraper(_in_namespace({"job": "kubelet"}, "container"))
VOLUMES = Scraper(_in_namespace({"job": "kubelet"}, "persistentvolumeclaim"))


class Roster:
    """The targets found in one cluster. It does not keep the cluster, which could then never be freed."""

    def __init__(self) -> None:
        self._moves: dict[int, int] = {}
        self._pods: dict[int, list[Pod]] = {}
        self._targets: dict[int, dict[Scraper, list[Target]]] = {}
        # These are about the time before the cluster was founded, and so hold for good.
        self._moments: dict[Component, list[tuple[int, list[PodState]]]] = {}
        self._on_lost_nodes: list[Component] | None = None
        self.earlier: dict[Component, list[Any]] = {}

    def refresh(self, moves: dict[int, int]) -> None:
        """Forget the targets of each service in which a pod has come or gone."""
        if moves != self._moves:
            for service, _ in moves.items() - self._moves.items():
                self._pods.pop(service, None)
                self._targets.pop(service, None)
            self._moves = moves.copy()

    def targets(self, cluster: Cluster, scraper: Scraper, component: Component) -> list[Target]:
        """All that have been scraped in the retained time."""
        own = self._targets.setdefault(component.index, {})
        if scraper not in own:
            own[scraper] = list(self._discover(cluster, scraper, component))
        return own[scraper]

    def pods(self, cluster: Cluster, component: Component) -> list[Pod]:
        if component.index not in self._pods:
            pods = pods_since(cluster.scene, component, (OLDEST_TICK - 1) * TICK_S)
            if cluster.notes[Manifests, component.index][0] is STATEFUL_SET:
                # Those from before the cluster was founded have no address of its giving, nor its names.
                pods = [
                    pod if pod.address else pod._replace(name=f"{component.name}-{pod.slot}") for pod in pods
                ]
            self._pods[component.index] = pods
        return self._pods[component.index]

    def moments(self, cluster: Cluster, component: Component) -> list[tuple[int, list[PodState]]]:
        """A service's pods as they usually were, and at each tick before the founding that changed them."""
        if component not in self._moments:
            frames = _early_frames(cluster.scene, component)
            changed = (frames["died_with"] != NONE) | (frames["launched_s"] > 0.0)
            changed = changed[1:] & (frames["count"][1:] > 0)
            for name in ("generation", "count", "ready", "last_exit"):
                changed |= frames[name][1:] != frames[name][:-1]
            ticks = [USUAL, *(1 + np.flatnonzero(changed.any(axis=1))).tolist()]
            self._moments[component] = [(tick, pods_at(cluster.scene, component, tick)) for tick in ticks]
        return self._moments[component]

    def on_lost_nodes(self, cluster: Cluster) -> list[Component]:
        """The services that had lost a node before the founding."""
        if self._on_lost_nodes is None:
            self._on_lost_nodes = [
                each
                for each in cluster.scene.system.by_index
                if (_early_frames(cluster.scene, each)["last_exit"] == Exit.NODE_LOST).any()
            ]
        return self._on_lost_nodes

    def _discover(self, cluster: Cluster, scraper: Scraper, component: Component) -> Iterator[Target]:
        shared = scraper.of_service(cluster.site, component)
        if scraper.of_pod is None:
            yield Target(component, shared, 2 * OLDEST_TICK, _STILL_THERE)
            return
        for pod in self.pods(cluster, component):
            yield Target(component, shared | scraper.of_pod(cluster, pod), *scraped_ticks(pod), pod)


def scraped_ticks(pod: Pod) -> tuple[int, int]:
    """The first and the last."""
    return math.floor(pod.created_s / TICK_S) + 1, math.floor(min(pod.deleted_s / TICK_S, _STILL_THERE))


def _early_frames(scene: Scene, component: Component) -> NDArray[Any]:
    assert scene.tenancy
    return array(scene.history.frames.groups)[: max(scene.tenancy.since_tick, 1), scene.groups(component)]


_FOUND: WeakKeyDictionary[Cluster, Roster] = WeakKeyDictionary()  # outside it, so that no copy carries it


def roster_of(cluster: Cluster) -> Roster:
    if (roster := _FOUND.get(cluster)) is None:
        roster = _FOUND[cluster] = Roster()
    assert cluster.scene.tenancy
    roster.refresh(cluster.scene.tenancy.moves)
    return roster
