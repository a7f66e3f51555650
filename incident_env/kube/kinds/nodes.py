"""Nodes. Several services share each, and all are of one size and age, whatever has happened to them."""

import math
from functools import lru_cache
from typing import Any

from incident_env.catalog.vocabulary import Look
from incident_env.kube import remedies, schemas
from incident_env.kube.api.quantities import memory_text
from incident_env.kube.cluster import NO_NODE, Object
from incident_env.kube.kind import NONE, Item, Kind
from incident_env.kube.kinds.pods import PODS
from incident_env.kube.listed_pods import SURGE_SLOT, listed_pods
from incident_env.kube.scheduling import lost_nodes, set_cordon, slots_to_move
from incident_env.kube.visit import Visit, once_a_visit
from incident_env.rules.table import QUOTA
from incident_env.world.dates import timestamp
from incident_env.world.names import is_cordoned, node_names
from incident_env.world.pods import CLUSTER_FOUNDED_S, node_address
from incident_env.world.system import PODS_PER_NODE, Component, System

VERSION = "v1.34.1"

_INFO = {
    "architecture": "amd64",
    "containerRuntimeVersion": "containerd://2.1.4",
    "kernelVersion": "6.8.0-79-generic",
    "kubeletVersion": VERSION,
    "operatingSystem": "linux",
    "osImage": "Ubuntu 24.04.3 LTS",
}
_PRESSURES = {"MemoryPressure": "KubeletHasSufficientMemory", "DiskPressure": "KubeletHasNoDiskPressure"}


@lru_cache(maxsize=64)
def capacity(system: System) -> tuple[int, int, int]:
    """Cores, MB and pods: room for a pinned service at its quota, beside a node's usual share of the rest."""
    specs = [each.spec for each in system.components.values()]
    share = PODS_PER_NODE / sum(spec.replicas for spec in specs)
    cores, memory_mb, pods = (
        2 ** math.ceil(math.log2(max(QUOTA * max(sizes) + share * sum(sizes), least)))
        for sizes, least in (
            ([spec.replicas * spec.cpu for spec in specs], 2),
            ([spec.replicas * spec.memory_mb for spec in specs], 4096),
            ([spec.replicas for spec in specs], 1),
        )
    )
    return cores, memory_mb, max(pods, 110)


@once_a_visit
def _pods_by_node(visit: Visit) -> dict[str, list[Item]]:
    pods: dict[str, list[Item]] = {}
    for pod in PODS.items(visit, visit.scene.system.by_index):
        pods.setdefault(pod.source.pod.node, []).append(pod)
    return pods


def pods_on(visit: Visit, node: Item) -> list[Item]:
    pods = _pods_by_node(visit).get(node.name, [])
    return sorted((pod for pod in pods if pod.name not in visit.deleted_pods), key=lambda pod: pod.name)


def services_on(visit: Visit, node: Item) -> list[Component]:
    return [pod.source.pod.component for pod in pods_on(visit, node)]


@once_a_visit
def _all_nodes(visit: Visit) -> list[Item]:
    """Sorted, since the order of their numbers would tell which ones a fault has reserved."""
    machine = {"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux"}
    return [
        Item("", name, machine | {"kubernetes.io/hostname": name}, CLUSTER_FOUNDED_S)
        for name in sorted(node_names(visit.scene))
    ]


def _cells(visit: Visit, item: Item) -> list[Any]:
    status = "NotReady" if item.name in lost_nodes(visit) else "Ready"
    if is_cordoned(visit.scene, item.name, visit.now_s):
        status += ",SchedulingDisabled"
    software = [_INFO[name] for name in ("osImage", "kernelVersion", "containerRuntimeVersion")]
    return [status, NONE, VERSION, node_address(item.name), NONE, *software]


def _body(visit: Visit, item: Item) -> Object:
    scene, since_s = visit.scene, lost_nodes(visit).get(item.name)
    conditions = [{"type": name, "status": "False", "reason": reason} for name, reason in _PRESSURES.items()]
    conditions.append(
        {
            "type": "Ready",
            "status": "True",
            "reason": "KubeletReady",
            "message": "kubelet is posting ready status",
        }
    )
    news = {
        "lastHeartbeatTime": timestamp(scene, visit.now_s),
        "lastTransitionTime": timestamp(scene, item.created_s),
    }
    if since_s is not None:
        news = dict.fromkeys(news, timestamp(scene, since_s))
        news |= {
            "status": "Unknown",
            "reason": "NodeStatusUnknown",
            "message": "Kubelet stopped posting node status.",
        }
    cores, memory_mb, pods = capacity(scene.system)
    room = {"cpu": str(cores), "memory": memory_text(memory_mb), "pods": str(pods)}
    return {
        "spec": {"unschedulable": True} if is_cordoned(scene, item.name, visit.now_s) else {},
        "status": {
            "addresses": [
                {"type": "InternalIP", "address": node_address(item.name)},
                {"type": "Hostname", "address": item.name},
            ],
            "capacity": room,
            "allocatable": room,
            "conditions": [condition | news for condition in conditions],
            "nodeInfo": _INFO,
        },
    }


def _update(visit: Visit, item: Item, written: Object) -> None:
    """Pods that were waiting for a lost node start elsewhere once it is cordoned."""
    closed = bool(written["spec"].get("unschedulable"))
    set_cordon(visit, item.name, closed=closed)
    for component in visit.scene.system.by_index if closed and item.name in lost_nodes(visit) else ():
        if moving := slots_to_move(visit, component):
            waiting = [each.pod.slot for each in listed_pods(visit, component) if each.status == NO_NODE]
            slots = [slot for slot in moving if slot in waiting or SURGE_SLOT in waiting]
            remedies.replace_pods(visit, component, slots)


NODES = Kind(
    "Node",
    "nodes",
    short=("no",),
    namespaced=False,
    look=Look.HEALTH,
    items=lambda visit, components: _all_nodes(visit),
    shows=services_on,
    body=_body,
    columns=(
        *("Name", "Status", "Roles", "Age", "Version", "+Internal-IP", "+External-IP", "+OS-Image"),
        *("+Kernel-Version", "+Container-Runtime"),
    ),
    cells=_cells,
    schema=schemas.Node,
    update=_update,
    owned={"spec": {"unschedulable": None}},
)
