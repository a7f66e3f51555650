"""The metrics API: what pods and nodes use now."""

from collections.abc import Iterable, Sequence
from typing import Any

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Item, Kind
from incident_env.kube.kinds.nodes import lost_s, nodes
from incident_env.kube.kinds.pods import PODS, template_of
from incident_env.kube.pod_views import Pod, pods_at
from incident_env.kube.templates import container_of
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp
from incident_env.world.system import Component

_API_VERSION = "metrics.k8s.io/v1beta1"
_COLUMNS = ("Name", "cpu", "memory", "Window")
_WINDOW = f"{TICK_S:.0f}s"


def used(visit: Visit, item: Item) -> tuple[int, int]:
    """Millicores and KiB, of a pod or of a node."""
    assert item.component, "both belong to a service"
    pods: list[Pod] = (
        [item.source[0]] if item.namespace else pods_at(visit.cluster, item.component, visit.tick)
    )
    limit = array(visit.scene.world.services)["spec"].item
    cores = sum(pod.cpu_share for pod in pods) * limit(item.component.index, Spec.CPU_CORES)
    memory_mb = sum(pod.memory_share for pod in pods) * limit(item.component.index, Spec.MEMORY_MB)
    return round(1000 * cores), round(1024 * memory_mb)


def _pods(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    return (item for item in PODS.items(visit, components) if item.source[0].ready)


def _nodes(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    return (item for item in nodes(visit, components) if lost_s(visit, item.source) is None)


def _cells(visit: Visit, item: Item) -> list[Any]:
    millicores, kib = used(visit, item)
    return [item.name, f"{millicores}m", f"{kib}Ki", _WINDOW]


def _body(visit: Visit, item: Item) -> Object:
    _, cpu, memory, window = _cells(visit, item)
    usage: Object = {"usage": {"cpu": cpu, "memory": memory}}
    if item.namespace:
        usage = {"containers": [{"name": container_of(template_of(visit, item.source[0]))["name"]} | usage]}
    return {"timestamp": timestamp(visit.scene, visit.now_s), "window": window} | usage


POD_METRICS = Kind(
    "PodMetrics",
    "pods",
    _API_VERSION,
    look=Look.METRICS,
    items=_pods,
    body=_body,
    columns=_COLUMNS,
    cells=_cells,
    fields=PODS.fields,
)
NODE_METRICS = Kind(
    "NodeMetrics",
    "nodes",
    _API_VERSION,
    namespaced=False,
    look=Look.METRICS,
    items=_nodes,
    body=_body,
    columns=_COLUMNS,
    cells=_cells,
)
