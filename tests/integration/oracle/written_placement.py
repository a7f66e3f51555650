"""Sequences about where pods go, and which volumes their claims get."""

from tests.integration.oracle.steps import (
    Sequence,
    cordon,
    create,
    delete,
    edit,
    kill,
    mark,
    release,
    scale,
    taint,
)
from tests.kube.manifests import (
    HOSTNAME,
    NEWER,
    ZONE,
    apart_from,
    beside,
    claim,
    container,
    daemon_set,
    deployment,
    marked,
    mounting,
    on_nodes,
    pod,
    rolling,
    spread,
    stateful_set,
    storage_class,
    volume,
)

CLAIM, VOLUME = "PersistentVolumeClaim", "PersistentVolume"
TOLERANT = {"tolerations": [{"key": "example.com/own", "operator": "Exists"}]}
BRIEFLY = {
    "tolerations": [
        {"key": "example.com/own", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 2}
    ]
}
LATE = storage_class(mode="WaitForFirstConsumer")
WITH_HOST_PORT = container(ports=[{"containerPort": 80, "hostPort": 8080}])


def on(node):
    return {"nodeSelector": {HOSTNAME: f"NS-{node}"}}


def ranked(name, priority, cpu, node="a"):
    return pod(name, container(cpu=cpu), priorityClassName=priority, **on(node))


# In these, there is only one right node for each pod.
EXACT = {
    "no node has the label": [
        create(deployment(pods={"nodeSelector": {"disk": "ssd"}})),
        mark("Node", "NS-b", labels={"disk": "ssd"}),
    ],
    "node affinity has operators": [
        mark("Node", "NS-c", labels={"size": "8"}),
        create(
            pod("one", **on_nodes("size", "Gt", "4")),
            pod("two", **on_nodes(HOSTNAME, "NotIn", "NS-a", "NS-c")),
            pod("three", **on_nodes("size", "Lt", "4")),
        ),
    ],
    "a taint keeps pods off": [
        taint("a", "NoSchedule"),
        create(pod("one", **on("a")), pod("two", **on("a"), **TOLERANT)),
        taint("a", None),
    ],
    "a taint evicts": [
        create(deployment(pods=on("a")), pod("one", **on("a"), **TOLERANT), pod("two", **on("a"), **BRIEFLY)),
        taint("a", "NoExecute"),
    ],
    "a node is cordoned": [
        create(deployment(pods=on("a"))),
        cordon("a"),
        kill(),
        create(daemon_set()),
        cordon("a", False),
    ],
    "a daemon set follows taints": [
        create(daemon_set()),
        taint("a", "NoSchedule"),
        taint("b", "NoExecute"),
        taint("b", None),
    ],
    "a daemon set follows labels": [
        create(daemon_set(pods={"nodeSelector": {"disk": "ssd"}})),
        mark("Node", "NS-b", labels={"disk": "ssd"}),
        mark("Node", "NS-b", labels={"disk": None}),
    ],
    "requests fill the nodes": [
        create(deployment(replicas=4, main=container(cpu="1500m")), pod("huge", container(cpu="3"))),
        scale(3),
    ],
    "a host port is taken": [create(deployment(replicas=4, main=WITH_HOST_PORT))],
    "pods keep apart": [create(deployment(replicas=4, pods=apart_from("web"))), scale(3)],
    "keeping apart stops a rollout": [
        create(deployment(replicas=3, pods=apart_from("web"), strategy=rolling(1, 0))),
        release(NEWER),
    ],
    "a placed pod repels another": [
        create(pod("one", **on("a"), **apart_from("two", ZONE))),
        create(pod("two")),
    ],
    "pods keep together": [create(deployment(pods=beside("db"))), create(pod("db", **on("b")))],
    "pods spread over nodes": [
        create(deployment(replicas=3, pods=spread("web"))),
        cordon("c"),
        scale(6),
        cordon("c", False),
    ],
    "spreading wants more domains": [create(deployment(replicas=4, pods=spread("web", minDomains=4)))],
    "a gate holds a pod": [
        create(pod("one", schedulingGates=[{"name": "wait"}], **on("a")), pod("two", schedulerName="other")),
        ("patch", "Pod", "one", {"spec": {"schedulingGates": None}}, "merge"),
    ],
    "a pod preempts another": [
        create(deployment(replicas=1, main=container(cpu="1500m"), pods=on("a"))),
        create(ranked("one", "high", "1")),
    ],
    "preemption spares what it can": [
        create(ranked("one", "low", "1"), pod("two", container(cpu="1"), **on("a"))),
        create(ranked("three", "high", "1")),
    ],
    "preemption is not wanted or no use": [
        create(ranked("one", "low", "1"), ranked("two", "high", "1")),
        create(ranked("three", "polite", "1"), ranked("four", "high", "1500m")),
    ],
    "a volume ties a pod to its node": [
        create(volume("NS-one", node="NS-b")),
        create(claim()),
        create(pod("one", **mounting()), pod("two", **mounting(), **on("a"))),
    ],
    "a claim waits for its pod": [
        create(LATE, volume("NS-one", node="NS-a"), volume("NS-two", node="NS-b")),
        cordon("b"),
        create(claim()),
        create(pod("one", **mounting(), **on("b"))),
        cordon("b", False),
    ],
    "no volume is near the pod": [
        create(LATE, volume("NS-one", node="NS-a")),
        create(claim()),
        create(pod("one", **mounting(), **on("b"))),
        create(volume("NS-two", node="NS-b")),
    ],
}
VOLUMES = {
    "the smallest volume is bound": [
        create(volume("NS-small"), volume("NS-middle", "2Gi"), volume("NS-large", "5Gi")),
        create(claim(size="2Gi")),
    ],
    "no volume fits": [
        create(storage_class(), volume("NS-one")),
        create(
            claim("large", "2Gi"),
            claim("shared", mode="ReadWriteMany"),
            claim("choosy", selector={"matchLabels": {"disk": "ssd"}}),
        ),
        create(marked(volume("NS-two"), labels={"disk": "ssd"})),
    ],
    "a claim or a class is missing": [
        create(pod("one", **mounting())),
        create(claim()),
        create(claim("classless", of="")),
        create(volume("NS-one")),
    ],
    "a provisioner is absent": [create(storage_class(provisioner="example.com/none")), create(claim())],
    "a claim names its volume": [
        create(volume("NS-one"), volume("NS-two")),
        create(claim("one", volumeName="NS-two"), claim("large", "2Gi", volumeName="NS-one")),
        create(claim("late", volumeName="NS-two")),
    ],
    "a volume is reserved": [
        create(volume("NS-one", claimRef={"namespace": "NS", "name": "data"})),
        create(claim("other")),
        create(claim()),
    ],
    "a released volume is freed": [
        create(volume("NS-one")),
        create(claim()),
        delete(CLAIM, "data"),
        create(claim()),
        edit(VOLUME, "NS-one", claimRef=None),
    ],
    "what is in use is protected": [
        create(volume("NS-one")),
        create(claim()),
        create(pod("one", **mounting())),
        [delete(CLAIM, "data"), delete(VOLUME, "NS-one")],
        create(pod("two", **mounting())),
        delete("Pod", "one"),
    ],
    "a claim cannot grow": [
        create(storage_class(), volume("NS-one")),
        create(claim()),
        edit(CLAIM, "data", resources={"requests": {"storage": "2Gi"}}),
    ],
    "a claim is for one pod": [
        create(volume("NS-one", mode="ReadWriteOncePod")),
        create(claim(mode="ReadWriteOncePod")),
        create(deployment(pods=mounting())),
    ],
    "a stateful set keeps its claims": [
        create(
            stateful_set(
                replicas=3, volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": claim()["spec"]}]
            )
        ),
        create(volume("NS-one")),
        create(volume("NS-two")),
        delete("StatefulSet", "db"),
    ],
}
SEQUENCES = [
    *(Sequence(*each, own_nodes=True, exact=True) for each in EXACT.items()),
    *(Sequence(*each) for each in VOLUMES.items()),
    Sequence(
        "a node is deleted",
        [create(deployment(pods=on("a"))), delete("Node", "NS-a")],
        own_nodes=True,
        slow_s=80,
    ),
]
