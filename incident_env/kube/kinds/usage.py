"""The metrics API: what pods and nodes use now."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import table_of
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Item, Kind
from incident_env.kube.kinds.nodes import NODES, pods_on, services_on
from incident_env.kube.kinds.pods import PODS, container_name
from incident_env.kube.scheduling import lost_nodes
from incident_env.kube.visit import Visit
from incident_env.telemetry.series import Source, samples_in
from incident_env.world.dates import timestamp
from incident_env.world.system import Component

_WINDOW = f"{TICK_S:.0f}s"


def used(visit: Visit, item: Item) -> tuple[int, int]:
    """Millicores and KiB, of a pod or of a node."""
    pods = [
        each.source.pod for each in ([item] if item.namespace else pods_on(visit, item)) if each.source.ready
    ]
    (now,) = visit.scene.stretches(visit.tick, visit.tick)
    sources = table_of(Source, [(pod.component.index, pod.slot, NONE) for pod in pods])
    shares = samples_in(visit.scene, now, sources)[0]
    cores = sum(pod.cores * share for pod, share in zip(pods, shares["cpu"].tolist(), strict=True))
    memory_mb = sum(pod.memory_mb * share for pod, share in zip(pods, shares["memory"].tolist(), strict=True))
    return round(1000 * cores), round(1024 * memory_mb)


def _pods(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    return (item for item in PODS.items(visit, components) if item.source.ready)


def _nodes(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    return (item for item in NODES.items(visit, components) if item.name not in lost_nodes(visit))


def _cells(visit: Visit, item: Item) -> list[Any]:
    millicores, kib = used(visit, item)
    return [f"{millicores}m", f"{kib}Ki", _WINDOW]


def _body(visit: Visit, item: Item) -> Object:
    cpu, memory, window = _cells(visit, item)
    usage: Object = {"usage": {"cpu": cpu, "memory": memory}}
    if item.namespace:
        usage = {"containers": [{"name": container_name(visit, item.source.pod)} | usage]}
    return {"timestamp": timestamp(visit.scene, visit.now_s), "window": window} | usage


POD_METRICS = Kind(
    "PodMetrics",
    "pods",
    "metrics.k8s.io/v1beta1",
    look=Look.METRICS,
    items=_pods,
    body=_body,
    columns=("Name", "cpu", "memory", "Window"),
    cells=_cells,
    fields=PODS.fields,
)
NODE_METRICS = replace(
    POD_METRICS,
    name="NodeMetrics",
    plural="nodes",
    namespaced=False,
    items=_nodes,
    shows=services_on,
    fields=NODES.fields,
)
