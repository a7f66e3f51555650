"""Whether NetworkPolicies let a connection through."""

from ipaddress import ip_address, ip_network
from typing import NamedTuple

from incident_env.kube.api.kinds import NAMESPACE, NETWORK_POLICY
from incident_env.kube.api.objects import Object, labels_of
from incident_env.kube.api.selectors import selects
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.runs import PodRun

USERS_ADDRESS = "203.0.113.7"


class Flow(NamedTuple):
    source: PodRun | None  # With none, it is a user who connects from outside.
    target: PodRun
    port: int
    protocol: str


def policies_on(cluster: Cluster, run: PodRun) -> list[Object]:
    """The specs of those that select a pod. None binds a pod on its node's network."""
    if run.pod["spec"].get("hostNetwork"):
        return []
    labels = labels_of(run.pod)
    found = cluster.store.selecting(NETWORK_POLICY, run.key[0], labels)
    return found and [each["spec"] for each in found if selects(each["spec"].get("podSelector", {}), labels)]


def lets(cluster: Cluster, policies: list[Object], direction: str, flow: Flow) -> bool:
    """With no policy for a direction, a pod is open. With some, it takes what any of their rules allows."""
    source, target, port, protocol = flow
    subject, other, side = (source, target, "to") if direction == "Egress" else (target, source, "from")
    assert subject
    binding = [spec for spec in policies if direction in spec["policyTypes"]]
    for spec in binding:
        for rule in spec.get(direction.lower(), ()):
            peers, ports = rule.get(side), rule.get("ports")
            if peers and not any(_is_peer(cluster, each, subject.key[0], other) for each in peers):
                continue
            if not ports or any(_is_port(each, target, port, protocol) for each in ports):
                return True
    return not binding


def _is_peer(cluster: Cluster, peer: Object, namespace: str, other: PodRun | None) -> bool:
    if block := peer.get("ipBlock"):
        address = ip_address(other.address if other else USERS_ADDRESS)
        ranges = [ip_network(each, strict=False) for each in (block["cidr"], *block.get("except", ()))]
        return address in ranges[0] and not any(address in each for each in ranges[1:])
    if other is None:
        return False
    if "namespaceSelector" in peer:
        own = cluster.store.get(NAMESPACE, ("", other.key[0])) or {}
        near = selects(peer["namespaceSelector"], labels_of(own))
    else:
        near = other.key[0] == namespace
    return near and selects(peer.get("podSelector", {}), labels_of(other.pod))


def _is_port(allowed: Object, target: PodRun, port: int, protocol: str) -> bool:
    if allowed.get("protocol", "TCP") != protocol:
        return False
    first = port_number(target.pod["spec"]["containers"], allowed.get("port", port), protocol)
    return first is not None and first <= port <= allowed.get("endPort", first)


def port_number(containers: list[Object], port: int | str, protocol: str = "TCP") -> int | None:
    """A port may go by the name that a container gives it."""
    if isinstance(port, int):
        return port
    for container in containers:
        for each in container.get("ports", ()):
            if each.get("name") == port and each.get("protocol", "TCP") == protocol:
                number: int = each["containerPort"]
                return number
    return None
