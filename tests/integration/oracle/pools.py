"""What both clusters are given before a sequence begins: nodes and priority classes."""

from tests.integration.oracle.steps import POOL, SHARED
from tests.kube.manifests import HOSTNAME, ZONE, marked, whole

CORES = 2  # that a node has for a sequence's pods
PRIORITIES = [
    whole("PriorityClass", "low", value=10),
    whole("PriorityClass", "high", value=1000),
    whole("PriorityClass", "polite", value=1000, preemptionPolicy="Never"),
]


def pool_of(sequence, namespace):
    return namespace if sequence.own_nodes else SHARED


def nodes_of(pool):
    """The nodes a and b are in one zone, and c is in another."""
    for letter, zone in zip("abc", ("east", "east", "west"), strict=True):
        name = f"{pool}-{letter}"
        labels = {POOL: pool, HOSTNAME: name, ZONE: f"{pool}-{zone}", "kubernetes.io/os": "linux"}
        yield marked(whole("Node", name, apiVersion="v1", spec={}), labels=labels)
