"""Nodes. Each service has one to itself, with room for its quota."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import TICK_S, Exit
from incident_env.engine.tables import array
from incident_env.kube import schemas
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Item, Kind, age_of, edit_of
from incident_env.kube.kinds import quota
from incident_env.kube.kinds.plain import only_keep
from incident_env.kube.pod_views import CLUSTER_FOUNDED_S, node_address, node_at
from incident_env.kube.quantities import memory_text
from incident_env.kube.visit import Visit
from incident_env.rules.table import QUOTA
from incident_env.world.dates import timestamp
from incident_env.world.system import Component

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


def capacity(component: Component) -> tuple[int, int]:
    """Cores and MB."""
    spec = component.spec
    pods = QUOTA * (spec.replicas + 1)  # one more, so that a canary fits unseen
    cores, memory_mb = max(pods * spec.cpu, 2), max(pods * quota.LARGEST * spec.memory_mb, 4096)
    return 2 ** math.ceil(math.log2(cores)), 2 ** math.ceil(math.log2(memory_mb))


def lost_s(visit: Visit, component: Component) -> float | None:
    """Since when a service's node has not answered, if it does not."""
    frames, tick = array(visit.scene.history.frames.groups), visit.tick
    if set(frames["last_exit"][tick, component.groups].tolist()) != {Exit.NODE_LOST}:
        return None
    if frames["ready"][tick, component.groups].any():
        return None
    exits = frames["last_exit"][tick::-1, component.groups.start]
    return (tick + 1 - int((exits != Exit.NODE_LOST).argmax())) * TICK_S


def nodes(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    scene, services = visit.scene, array(visit.scene.world.services)
    for each in components:
        name, moved = node_at(scene, each, visit.tick), services["spec"].item(each.index, Spec.NODE)
        labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
        yield Item(
            "",
            name,
            labels,
            services["edited_s"].item(each.index, Spec.NODE) if moved else CLUSTER_FOUNDED_S,
            each,
            each,
        )


def _cells(visit: Visit, item: Item) -> list[Any]:
    status = "Ready" if lost_s(visit, item.source) is None else "NotReady"
    if edit_of(visit, "nodes", "", item.name).get("spec", {}).get("unschedulable"):
        status += ",SchedulingDisabled"
    software = [_INFO[name] for name in ("osImage", "kernelVersion", "containerRuntimeVersion")]
    return [item.name, status, NONE, age_of(visit, item), VERSION, node_address(item.name), NONE, *software]


def _body(visit: Visit, item: Item) -> Object:
    scene, since_s, (cores, memory_mb) = visit.scene, lost_s(visit, item.source), capacity(item.source)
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
    room = {
        "cpu": str(cores),
        "memory": memory_text(memory_mb),
        "pods": str(max(110, QUOTA * (item.source.spec.replicas + 1))),
    }
    return {
        "spec": {},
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


NODES = Kind(
    "Node",
    "nodes",
    short=("no",),
    namespaced=False,
    look=Look.HEALTH,
    items=nodes,
    body=_body,
    columns=(
        *("Name", "Status", "Roles", "Age", "Version", "+Internal-IP", "+External-IP", "+OS-Image"),
        *("+Kernel-Version", "+Container-Runtime"),
    ),
    cells=_cells,
    schema=schemas.Node,
    update=only_keep,
)
