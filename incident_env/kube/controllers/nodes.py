"""A Node's taints follow its kubelet's reports, and pods leave a node whose taints they cannot tolerate."""

import math

from incident_env.kube.api.kinds import NODE, POD, VERSION
from incident_env.kube.api.objects import Key, Object, name_of, with_spec
from incident_env.kube.cluster import Cluster
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes
from incident_env.kube.server.admission.defaults import NOT_READY, UNREACHABLE
from incident_env.kube.server.admission.quotas import quantity_text
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.needs import toleration_of
from incident_env.kube.state.runs import PodRun

GRACE_S = 50.0  # of silence, after which a node counts as unreachable
ORPHANS_KEPT_S = 40.0  # Then the pods of a node that does not exist are deleted.

_EVENTS, _EVICTIONS = Recorder("node-controller"), Recorder("taint-eviction-controller")
_UNSCHEDULABLE = "node.kubernetes.io/unschedulable"
_PRESSURES = {  # each with its taint, and its reasons while it holds and while it does not
    "MemoryPressure": (
        "node.kubernetes.io/memory-pressure",
        "KubeletHasInsufficientMemory",
        "KubeletHasSufficientMemory",
    ),
    "DiskPressure": (
        "node.kubernetes.io/disk-pressure",
        "KubeletHasDiskPressure",
        "KubeletHasNoDiskPressure",
    ),
    "PIDPressure": (
        "node.kubernetes.io/pid-pressure",
        "KubeletHasInsufficientPID",
        "KubeletHasSufficientPID",
    ),
}
_MESSAGES = {
    "KubeletHasInsufficientMemory": "kubelet has insufficient memory available",
    "KubeletHasSufficientMemory": "kubelet has sufficient memory available",
    "KubeletHasDiskPressure": "kubelet has disk pressure",
    "KubeletHasNoDiskPressure": "kubelet has no disk pressure",
    "KubeletHasSufficientPID": "kubelet has sufficient PID available",
    "KubeletReady": "kubelet is posting ready status",
    "NodeStatusUnknown": "Kubelet stopped posting node status.",
}
_OWN_TAINTS = (NOT_READY, UNREACHABLE, _UNSCHEDULABLE, *(taint for taint, _, _ in _PRESSURES.values()))
_SOFTWARE = {
    "architecture": "amd64",
    "containerRuntimeVersion": "containerd://2.1.4",
    "kernelVersion": "6.8.0-79-generic",
    "kubeletVersion": VERSION,
    "kubeProxyVersion": "",
    "operatingSystem": "linux",
    "osImage": "Ubuntu 24.04.3 LTS",
}


def is_unreachable(cluster: Cluster, machine: Machine | None) -> bool:
    return machine is None or (
        machine.silent_since_s is not None and cluster.now_s >= machine.silent_since_s + GRACE_S
    )


def reconcile(cluster: Cluster, key: Key) -> None:
    node, machine = cluster.store.get(NODE, key), cluster.machines.get(key[1])
    runs = [cluster.runs[each] for each in machine.pods] if machine else []
    if node is None:
        for run in runs:
            cluster.agenda.at(cluster.now_s + ORPHANS_KEPT_S, evict, run.key)
        return
    lost = is_unreachable(cluster, machine)
    if machine and machine.silent_since_s is not None and not lost:
        cluster.agenda.at(machine.silent_since_s + GRACE_S, reconcile, key)
    node = _tainted(cluster, node, machine, lost=lost)
    # When each taint that evicts was first seen.
    seen, evicting = (
        cluster.notes.get((NODE, key[1]), {}),
        (each for each in node["spec"].get("taints", ()) if each["effect"] == "NoExecute"),
    )
    cluster.notes[NODE, key[1]] = {each["key"]: seen.get(each["key"], cluster.now_s) for each in evicting}
    for run in runs:
        if lost and run.ready:
            run.ready, run.ready_since_s = False, cluster.now_s
            cluster.touch(run)
            _EVENTS.warning(cluster, run.pod, "NodeNotReady", "Node is not ready")
        if has_evicting_taints(node):
            cluster.agenda.wake(evict, run.key)


def has_evicting_taints(node: Object) -> bool:
    return any(each["effect"] == "NoExecute" for each in node["spec"].get("taints", ()))


def evict(cluster: Cluster, key: Key) -> None:
    """Delete a pod once it has tolerated its node's taints for as long as it will."""
    if not (run := cluster.runs.get(key)) or not run.node:
        return
    if not (node := cluster.store.get(NODE, ("", run.node))):
        writes.delete(cluster, POD, run.pod, grace_s=0)
    elif (due_s := _tolerated_until_s(cluster, run, node)) > cluster.now_s:
        cluster.agenda.at(due_s, evict, key)
    elif run.deleted_s >= cluster.now_s:  # Its DaemonSet may have deleted it at this same instant.
        _EVICTIONS.normal(
            cluster, run.pod, "TaintManagerEviction", f"Marking for deletion Pod {key[0]}/{key[1]}"
        )
        writes.delete(cluster, POD, run.pod)


def _tolerated_until_s(cluster: Cluster, run: PodRun, node: Object) -> float:
    until_s = math.inf
    for taint in node["spec"].get("taints", ()):
        if taint["effect"] == "NoExecute":
            toleration = toleration_of(run.pod["spec"].get("tolerations", ()), taint)
            added_s = cluster.notes.get((NODE, name_of(node)), {}).get(taint["key"], cluster.now_s)
            patience_s = 0 if toleration is None else toleration.get("tolerationSeconds", math.inf)
            until_s = min(until_s, max(added_s, run.scheduled_s or 0.0) + patience_s)
    return until_s


def _tainted(cluster: Cluster, node: Object, machine: Machine | None, *, lost: bool) -> Object:
    present = node["spec"].get("taints", [])
    wanted = [(_UNSCHEDULABLE, "NoSchedule")] * bool(node["spec"].get("unschedulable"))
    if lost:
        wanted += (
            [(UNREACHABLE, "NoSchedule"), (UNREACHABLE, "NoExecute")]
            if machine
            else [(NOT_READY, "NoSchedule")]
        )
    elif machine:
        wanted += [(_PRESSURES[each][0], "NoSchedule") for each in machine.pressures]
    kept = [
        each for each in present if each["key"] not in _OWN_TAINTS or (each["key"], each["effect"]) in wanted
    ]
    had = [(each["key"], each["effect"]) for each in kept]
    taints = kept + [
        {"key": key, "effect": effect, "timeAdded": cluster.stamp()}
        for key, effect in wanted
        if (key, effect) not in had
    ]
    if taints == present:
        return node
    if (UNREACHABLE, "NoExecute") in wanted and (UNREACHABLE, "NoExecute") not in had:
        _EVENTS.normal(cluster, node, "NodeNotReady", f"Node {name_of(node)} status is now: NodeNotReady")
    return writes.change(cluster, NODE, with_spec(node, taints=taints or None), node)


def node_status(cluster: Cluster, node: Object) -> Object:
    if not (machine := cluster.machines.get(name_of(node))):
        return {"daemonEndpoints": {"kubeletEndpoint": {"Port": 0}}, "nodeInfo": dict.fromkeys(_SOFTWARE, "")}
    lost, since = (
        is_unreachable(cluster, machine),
        cluster.notes.get((Machine, machine.name), node["metadata"]["creationTimestamp"]),
    )
    states = [
        (sort, sort in machine.pressures, raised if sort in machine.pressures else calm)
        for sort, (_, raised, calm) in _PRESSURES.items()
    ]
    heard = cluster.stamp(machine.silent_since_s)
    conditions = [
        {
            "type": sort,
            "status": "Unknown" if lost else str(holds),
            "reason": "NodeStatusUnknown" if lost else reason,
            "message": _MESSAGES["NodeStatusUnknown" if lost else reason],
            "lastHeartbeatTime": heard,
            "lastTransitionTime": heard
            if lost
            else cluster.stamp(machine.pressures[sort])
            if sort in machine.pressures
            else since,
        }
        for sort, holds, reason in (*states, ("Ready", True, "KubeletReady"))
    ]
    room = {name: quantity_text(name, size) for name, size in machine.allocatable.items()}
    identity = node["metadata"]["uid"]
    return {
        "addresses": [
            {"type": "InternalIP", "address": machine.address},
            {"type": "Hostname", "address": machine.name},
        ],
        "capacity": room,
        "allocatable": room,
        "conditions": conditions,
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
        "nodeInfo": _SOFTWARE
        | {
            "machineID": identity.replace("-", ""),
            "systemUUID": identity,
            "bootID": identity[::-1].replace("-", ""),
        },
    }
