"""What Prometheus scrapes, and the labels that each kind of target gives to all of its series."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from incident_env.backends.prometheus.lives import STILL_THERE, Life, lives_of
from incident_env.backends.prometheus.timeline import OLDEST_TICK
from incident_env.backends.promql.values import Labels
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.kube.pod_views import pod_address
from incident_env.world.names import version
from incident_env.world.packaging import Packaging
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_RECENT_TICK = -20  # most queries look no further back, and so need no pods that had gone by then
_KUBE_STATE = {"job": "kube-state-metrics", "instance": "kube-state-metrics.monitoring:8080"}


class Scraper(NamedTuple):
    of_service: Callable[[Packaging, Component], Labels]
    of_pod: Callable[[Cluster, Life], Labels] | None = None  # None if it has one target for a whole service


class Target(NamedTuple):
    component: Component
    labels: Labels
    first_tick: int
    last_tick: int
    life: Life | None = None


def _job(site: Packaging, component: Component) -> Labels:
    job = {site.conventions.job_label: site.packages[component].job}
    return {"job": "kubernetes-pods", "namespace": site.namespace} | job


def _instance(cluster: Cluster, life: Life) -> Labels:
    port = cluster.site.packages[life.pod.component].port
    return {"instance": f"{pod_address(life.pod)}:{port}", "pod": life.pod.name}


def _container(cluster: Cluster, life: Life) -> Labels:
    pod = life.pod
    tag = version(cluster.scene, pod.component, pod.frame.revision)
    image = f"{cluster.site.packages[pod.component].image}:{tag}"
    return {"image": image, "instance": pod.node, "node": pod.node, "pod": pod.name}


def _in_namespace(labels: Labels, name_label: str = "") -> Callable[[Packaging, Component], Labels]:
    return lambda site, component: (
        labels | {"namespace": site.namespace} | ({name_label: component.name} if name_label else {})
    )


def _pod(cluster: Cluster, life: Life) -> Labels:
    return {"pod": life.pod.name}


def _placed_pod(cluster: Cluster, life: Life) -> Labels:
    pod = life.pod
    owner = {"created_by_kind": "ReplicaSet", "created_by_name": f"{pod.component.name}-{pod.template}"}
    return owner | {"node": pod.node, "pod": pod.name, "pod_ip": pod_address(pod)}


PROCESSES = Scraper(_job, _instance)
EXPORTERS = Scraper(lambda site, each: _job(site, each) | {"instance": f"{each.name}-exporter:9100"})
CADVISOR = Scraper(_in_namespace({"job": "kubelet"}, "container"), _container)
VOLUMES = Scraper(_in_namespace({"job": "kubelet"}, "persistentvolumeclaim"))
PODS = Scraper(_in_namespace(_KUBE_STATE), _pod)
PLACED_PODS = Scraper(_in_namespace(_KUBE_STATE), _placed_pod)
CONTAINERS = Scraper(_in_namespace(_KUBE_STATE, "container"), _pod)
DEPLOYMENTS = Scraper(_in_namespace(_KUBE_STATE, "deployment"))


class Roster:
    """A cluster's targets. What is found is kept until a pod comes or goes, or a spec is edited."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def targets(self, scraper: Scraper, component: Component, since_tick: int) -> list[Target]:
        """Some may have ended before then."""
        horizon, found = _RECENT_TICK if since_tick >= _RECENT_TICK else OLDEST_TICK, self._found.targets
        if (key := (scraper, component, horizon)) not in found:
            found[key] = self._discover(*key)
        return found[key]

    @cached_property
    def _found(self) -> "_Found":
        scene, found = self._cluster.scene, _FOUND.get(self._cluster)
        edits = array(scene.world.services)["edited_s"].tobytes()
        if found is None or found.edits != edits or not _steady_since(scene, found.tick):
            _FOUND[self._cluster] = found = _Found(scene.tick, edits, {}, {})
        return found

    def _discover(self, scraper: Scraper, component: Component, horizon: int) -> list[Target]:
        cluster, lives = self._cluster, self._found.lives
        shared = scraper.of_service(cluster.site, component)
        if scraper.of_pod is None:
            return [Target(component, shared, 2 * OLDEST_TICK, STILL_THERE)]
        if (component, horizon) not in lives:
            lives[component, horizon] = lives_of(cluster, component, horizon)
        return [
            Target(component, shared | scraper.of_pod(cluster, life), life.first_tick, life.last_tick, life)
            for life in lives[component, horizon]
        ]


class _Found(NamedTuple):
    tick: int
    edits: bytes
    lives: dict[tuple[Component, int], list[Life]]
    targets: dict[tuple[Scraper, Component, int], list[Target]]


_FOUND: WeakKeyDictionary[Cluster, _Found] = WeakKeyDictionary()  # outside it, so that no copy carries it


def _steady_since(scene: Scene, tick: int) -> bool:
    frames = array(scene.history.frames.groups)[tick : scene.tick + 1]
    columns = frames["generation"], frames["count"]
    return all(column.tobytes() == column[0].tobytes() * len(column) for column in columns)
