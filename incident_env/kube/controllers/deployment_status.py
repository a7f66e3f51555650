"""How far a Deployment has come, as its counts and its conditions."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from incident_env.kube.api.objects import Object, key_of, name_of
from incident_env.kube.api.quantities import scaled
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import counts
from incident_env.kube.state.agenda import Reconcile

DONE, OVERDUE, REFUSED = "NewReplicaSetAvailable", "ProgressDeadlineExceeded", "ReplicaSetCreateError"

_SAYINGS = {
    "MinimumReplicasAvailable": "Deployment has minimum availability.",
    "MinimumReplicasUnavailable": "Deployment does not have minimum availability.",
    "NewReplicaSetCreated": "Created new replica set {}",
    "FoundNewReplicaSet": "Found new replica set {}",
    "ReplicaSetUpdated": "ReplicaSet {} is progressing.",
    DONE: "ReplicaSet {} has successfully progressed.",
    OVERDUE: "ReplicaSet {} has timed out progressing.",
    REFUSED: "{}",
    "DeploymentPaused": "Deployment is paused",
    "DeploymentResumed": "Deployment is resumed",
}
_STATES = {
    "MinimumReplicasUnavailable": "False",
    OVERDUE: "False",
    REFUSED: "False",
    "DeploymentPaused": "Unknown",
    "DeploymentResumed": "Unknown",
}


class Bounds(NamedTuple):
    surge: int
    unavailable: int


class Sets(NamedTuple):
    """A Deployment's ReplicaSets."""

    new: Object | None
    every: list[Object]
    begun: str = ""  # the reason to give, if a rollout has just begun
    held: bool = False
    refusal: str = ""  # why the new one could not be made


def bounds_of(deployment: Object) -> Bounds:
    spec = deployment["spec"]
    if spec["strategy"]["type"] != "RollingUpdate":
        return Bounds(0, 0)
    rolling = spec["strategy"]["rollingUpdate"]
    return _bounds(rolling["maxSurge"], rolling["maxUnavailable"], spec["replicas"])


@lru_cache(maxsize=256)
def _bounds(most_surge: int | str, most_unavailable: int | str, wanted: int) -> Bounds:
    surge, unavailable = scaled(most_surge, wanted, True), scaled(most_unavailable, wanted, False)
    return Bounds(surge, min(unavailable or int(not surge), wanted))


def replicas_of(sets: Iterable[Object]) -> int:
    return sum([each["spec"]["replicas"] for each in sets])


def available_in(sets: Iterable[Object]) -> int:
    return sum([each["status"].get("availableReplicas", 0) for each in sets])


def is_complete(deployment: Object, status: Object) -> bool:
    pods, updated = status.get("replicas", 0), status.get("updatedReplicas", 0)
    return bool(deployment["spec"]["replicas"] == pods == updated == status.get("availableReplicas", 0))


def status_of(cluster: Cluster, deployment: Object, sets: Sets, again: Reconcile) -> Object:
    earlier = {each["type"]: each for each in deployment["status"].get("conditions", ())}
    if sets.refusal:  # The controller gets no further than saying so.
        refused = _condition(cluster, "Progressing", REFUSED, sets.refusal, earlier.get("Progressing"))
        kept: Object = deployment["status"]
        return kept | {"conditions": [*(earlier | {"Progressing": refused}).values()]}
    wanted = pods = ready = available = 0
    for each in sets.every:
        wanted += each["spec"]["replicas"]
        pods += each["status"].get("replicas", 0)
        ready += each["status"].get("readyReplicas", 0)
        available += each["status"].get("availableReplicas", 0)
    status = {"observedGeneration": deployment["metadata"]["generation"]} | counts(
        replicas=pods,
        updatedReplicas=sets.new["status"].get("replicas", 0) if sets.new else 0,
        readyReplicas=ready,
        availableReplicas=available,
        unavailableReplicas=max(wanted - available, 0),
    )
    enough = available >= deployment["spec"]["replicas"] - bounds_of(deployment).unavailable
    reason = "MinimumReplicasAvailable" if enough else "MinimumReplicasUnavailable"
    conditions = [_condition(cluster, "Available", reason, "", earlier.get("Available"))]
    progressing = _progressing(cluster, deployment, sets, status, earlier.get("Progressing"))
    if progressing["reason"] not in (DONE, OVERDUE, "DeploymentPaused"):
        cluster.agenda.at(_deadline_s(cluster, deployment, progressing), again, key_of(deployment))
    failures = [failure for each in reversed(sets.every) for failure in each["status"].get("conditions", ())]
    conditions += [
        progressing,
        *(each | {"lastUpdateTime": each["lastTransitionTime"]} for each in failures[:1]),
    ]
    return status | {"conditions": conditions}


def _progressing(
    cluster: Cluster, deployment: Object, sets: Sets, status: Object, earlier: Object | None
) -> Object:
    spec, before, name = deployment["spec"], deployment["status"], name_of(sets.new or deployment)
    was, updated = earlier["reason"] if earlier else "", status.get("updatedReplicas", 0)
    if spec.get("paused") or sets.held:
        reason = "DeploymentPaused"
    elif sets.new and is_complete(deployment, status):
        reason = DONE
    elif was == "DeploymentPaused":
        reason = "DeploymentResumed"
    elif sets.begun or not earlier:
        return _condition(
            cluster, "Progressing", sets.begun or "FoundNewReplicaSet", name, earlier, anew=True
        )
    elif was == DONE and updated == status.get("replicas", 0):  # Scaling is no rollout.
        return earlier
    elif _has_advanced(before, status):
        return _condition(cluster, "Progressing", "ReplicaSetUpdated", name, earlier, anew=True)
    elif was != DONE and cluster.now_s >= _deadline_s(cluster, deployment, earlier):
        reason = OVERDUE
    else:
        return earlier
    return _condition(cluster, "Progressing", reason, name, earlier)


def _has_advanced(before: Object, now: Object) -> bool:
    old_pods = [each.get("replicas", 0) - each.get("updatedReplicas", 0) for each in (before, now)]
    rising = ("updatedReplicas", "readyReplicas", "availableReplicas")
    return old_pods[1] < old_pods[0] or any(now.get(field, 0) > before.get(field, 0) for field in rising)


def _deadline_s(cluster: Cluster, deployment: Object, progressing: Object) -> float:
    since_s = unix_s(progressing["lastUpdateTime"]) - cluster.scene.start_unix_s
    return float(since_s + deployment["spec"]["progressDeadlineSeconds"] + 1)


def _condition(
    cluster: Cluster, sort: str, reason: str, name: str, earlier: Object | None, *, anew: bool = False
) -> Object:
    message = _SAYINGS[reason].format(name if reason == REFUSED else f'"{name}"')
    state = _STATES.get(reason, "True")
    if earlier and earlier["message"] == message and not anew:
        return earlier
    now = cluster.stamp()
    since = earlier["lastTransitionTime"] if earlier and earlier["status"] == state else now
    times = {"lastUpdateTime": now, "lastTransitionTime": since}
    return {"type": sort, "status": state, "reason": reason, "message": message} | times
