"""The platform under a site: its machines, its own objects, and the images that those run."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources

from incident_env.engine.tables import array
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.documents import read_documents
from incident_env.kube.api.kinds import BY_NAME, NODE, Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.quantities import MIB
from incident_env.kube.controllers.volumes import ZONE
from incident_env.kube.state.machines import (
    CONTROLLER_MANAGER,
    KUBELET,
    KUBELET_CONFIG,
    RUNTIME,
    SCHEDULER,
    TIME_SERVICE,
    Machine,
)
from incident_env.kube.state.software import Image, Role
from incident_env.world.names import node_name, node_names
from incident_env.world.pods import node_address
from incident_env.world.scene import Scene

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
HOSTNAME = "kubernetes.io/hostname"
IMAGES = {
    "registry.k8s.io/kube-proxy:v1.34.1": Image(Role.PROXY, "/usr/local/bin/kube-proxy"),
    "quay.io/calico/node:v3.30.3": Image(Role.POD_NETWORK, "start_runit"),
    "registry.k8s.io/coredns/coredns:v1.12.1": Image(Role.DNS, "/coredns"),
    "registry.k8s.io/metrics-server/metrics-server:v0.8.0": Image(
        Role.METRICS, "/metrics-server", ports=(10250,)
    ),
    "registry.k8s.io/sig-storage/csi-provisioner:v5.3.0": Image(Role.PROVISIONER, "/csi-provisioner"),
    "ghcr.io/platform/policy-server:v2.4.1": Image(Role.WEBHOOK, "/policy-server", ports=(8443,), user=1000),
}

_KUBELET_CONFIG = """\
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
evictionHard:
  memory.available: "100Mi"
  nodefs.available: "10%"
"""
_PLATFORM_NEEDS = (0.5, 1024.0)  # of a node, in cores and MB


@cache
def manifests(name: str) -> list[tuple[Kind, Object]]:
    """Those of `platform` or of `production`, with their defaults."""
    documents = read_documents((resources.files(__package__) / f"{name}.yaml").read_text())
    return [(kind := BY_NAME[each["kind"]], defaulted(kind, decoded(kind, each))) for each in documents]


def machines_of(scene: Scene, cores: float, memory_mb: float, pods: int) -> Iterator[Machine]:
    """All of one size, with room for that much. The control plane's comes first, and the rest by name."""
    workers, reserved = node_names(scene), array(scene.wiring.clock)["reserved_nodes"].item()
    sizes = (
        2 ** math.ceil(math.log2(size + more))
        for size, more in zip((max(cores, 3.0), max(memory_mb, 7000.0)), _PLATFORM_NEEDS, strict=True)
    )
    room = dict(zip(("cpu", "memory"), sizes, strict=True))
    allocatable = {
        "cpu": 1000 * room["cpu"],
        "memory": 1000 * MIB * room["memory"],
        "pods": 1000 * max(pods, 110),
    }
    allocatable["ephemeral-storage"] = 1000 * MIB * 102_400
    units: Mapping[str, float | None] = dict.fromkeys((KUBELET, RUNTIME, TIME_SERVICE))
    zones = "abc" if len(workers) > 5 else "ab"
    ordered = [
        (len(workers), node_name(scene.key, len(workers))),
        *sorted(enumerate(workers), key=lambda each: each[1]),
    ]
    for place, (number, name) in enumerate(ordered):
        labels = {
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            HOSTNAME: name,
            ZONE: f"eu-west-1{zones[place % len(zones)]}",
        }
        labels |= {"platform.example/pool": "general"} if place else {CONTROL_PLANE: ""}
        spec = {} if place else {"taints": [{"key": CONTROL_PLANE, "effect": "NoSchedule"}]}
        node = {
            "apiVersion": "v1",
            "kind": NODE.name,
            "metadata": {"name": name, "labels": labels},
            "spec": spec,
        }
        own = units if place else {**units, SCHEDULER: None, CONTROLLER_MANAGER: None}
        yield Machine(
            name,
            number,
            node_address(name),
            node,
            allocatable,
            own,
            {KUBELET_CONFIG: _KUBELET_CONFIG},
            number < reserved,
        )
