"""A pod's status, as its kubelet would report it."""

from functools import lru_cache
from hashlib import sha256

from incident_env.kube.api.objects import Object
from incident_env.kube.cluster import Cluster
from incident_env.kube.software.registry import reference_of
from incident_env.kube.state.runs import ContainerRun, Past, PodRun


def shown_pod(cluster: Cluster, run: PodRun) -> Object:
    if run.shown is None:
        metadata = run.pod["metadata"] | {"resourceVersion": str(run.version)}
        run.shown = run.pod | {"metadata": metadata, "status": _status(cluster, run)}
    return run.shown


def listed_pod(cluster: Cluster, run: PodRun) -> Object:
    """With as much of its status as its row in a table shows, which for an untroubled pod is little."""
    is_untroubled = all(each.ready and each.part == "app" and not each.last for each in run.containers)
    if run.shown or run.reason or not (run.ready and is_untroubled):
        return shown_pod(cluster, run)
    containers = [
        {"ready": True, "restartCount": each.restarts, "state": {"running": {}}} for each in run.containers
    ]
    return {**run.pod, "status": {"phase": run.phase, "podIP": run.address, "containerStatuses": containers}}


def _status(cluster: Cluster, run: PodRun) -> Object:
    status: Object = {"phase": run.phase, "qosClass": run.needs.quality}
    if run.scheduled_s is None:
        why = {"reason": run.reason, "message": run.message}
        status |= (
            {"conditions": [_condition(cluster, "PodScheduled", False, run.created_s) | why]}
            if run.reason
            else {}
        )
        return status | ({"nominatedNodeName": run.nominated} if run.nominated else {})
    status["conditions"] = [_condition(cluster, "PodScheduled", True, run.scheduled_s)]
    if run.accepted_s is None:
        return status
    host = cluster.machines[run.node].address
    status |= {"hostIP": host, "hostIPs": [{"ip": host}], "startTime": cluster.stamp(run.accepted_s)}
    status["conditions"][:0] = _conditions(cluster, run, run.accepted_s)
    if run.address:
        status |= {"podIP": run.address, "podIPs": [{"ip": run.address}]}
    if run.reason:
        status |= {"reason": run.reason, "message": run.message}
    for container in run.containers:
        field = "containerStatuses" if container.part == "app" else "initContainerStatuses"
        status.setdefault(field, []).append(_container_status(cluster, run, container))
    return status


def _condition(cluster: Cluster, sort: str, holds: bool, since_s: float) -> Object:
    return {
        "type": sort,
        "status": str(holds),
        "lastProbeTime": None,
        "lastTransitionTime": cluster.stamp(since_s),
    }


def _conditions(cluster: Cluster, run: PodRun, accepted_s: float) -> list[Object]:
    waited_for = [each.name for each in run.containers if each.part != "app" and not each.ready]
    initialized = _condition(
        cluster,
        "Initialized",
        run.initialized_s is not None or not waited_for,
        run.initialized_s or accepted_s,
    )
    if initialized["status"] == "False":
        initialized |= {
            "reason": "ContainersNotInitialized",
            "message": f"containers with incomplete status: [{' '.join(waited_for)}]",
        }
    why = {}
    if run.is_over:
        why = {"reason": "PodCompleted" if run.phase == "Succeeded" else "PodFailed"}
    elif unready := [each.name for each in run.containers if each.part != "init" and not each.ready]:
        why = {
            "reason": "ContainersNotReady",
            "message": f"containers with unready status: [{' '.join(unready)}]",
        }
    return [
        _condition(cluster, "PodReadyToStartContainers", bool(run.address) and not run.is_over, accepted_s),
        initialized,
        _condition(cluster, "Ready", run.ready, run.ready_since_s) | why,
        _condition(cluster, "ContainersReady", not why, run.ready_since_s) | why,
    ]


def _container_status(cluster: Cluster, run: PodRun, container: ContainerRun) -> Object:
    image, restarts = container.spec["image"], container.restarts
    status = {
        "name": container.name,
        "image": image,
        "imageID": "",
        "ready": container.ready,
        "started": container.started,
        "restartCount": restarts,
    }
    if container.process:
        state = {"running": {"startedAt": cluster.stamp(container.started_s)}}
    elif container.ended:
        state = _terminated(cluster, run, container, container.ended, restarts)
    else:
        reason, message = container.waiting
        state = {"waiting": {"reason": reason} | ({"message": message} if message else {})}
    if container.process or container.ended or container.last:
        status["imageID"] = _image_id(image)
        status["containerID"] = _container_id(run, container, restarts)
    earlier = restarts - bool(container.process or container.ended)
    return status | {
        "state": state,
        "lastState": _terminated(cluster, run, container, container.last, earlier) if container.last else {},
    }


def _terminated(cluster: Cluster, run: PodRun, container: ContainerRun, past: Past, turn: int) -> Object:
    at_s, code, reason, message = past.exit
    times = {"startedAt": cluster.stamp(past.started_s), "finishedAt": cluster.stamp(at_s)}
    said = {"message": message} if message else {}
    return {
        "terminated": {"exitCode": code, "reason": reason, "containerID": _container_id(run, container, turn)}
        | times
        | said
    }


@lru_cache(maxsize=1024)
def _image_id(image: str) -> str:
    reference = reference_of(image)
    return f"{str(reference).rpartition(':')[0]}@{reference.digest}"


def _container_id(run: PodRun, container: ContainerRun, turn: int) -> str:
    return (
        "containerd://" + sha256(f"{run.pod['metadata']['uid']}{container.name}{turn}".encode()).hexdigest()
    )
