"""A ReplicaSet keeps a number of pods."""

from collections import Counter

from incident_env.kube.api.kinds import POD, REPLICA_SET
from incident_env.kube.api.objects import Key, Object, annotations_of, name_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import (
    census_of,
    claimed,
    counts,
    live,
    may_create,
    pod_from,
    try_creating,
)
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes
from incident_env.kube.state.runs import PodRun
from incident_env.pacing import paced

_EVENTS = Recorder("replicaset-controller")
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (owner := live(cluster, REPLICA_SET, key)):
        return
    runs = [run for run in cluster.runs_of(claimed(cluster, owner)) if run.is_active]
    missing, refusal = owner["spec"]["replicas"] - len(runs), ""
    for _ in paced(range(missing)) if missing > 0 else ():
        if not may_create(cluster, owner, reconcile):
            break
        made = try_creating(cluster, POD, pod_from(owner, owner["spec"]["template"]), reconcile, owner)
        if isinstance(made, ApiError):
            _EVENTS.warning(cluster, owner, "FailedCreate", f"Error creating: {made}")
            refusal = str(made)
            break
        _EVENTS.normal(cluster, owner, "SuccessfulCreate", f"Created pod: {name_of(made)}")
        runs += cluster.runs_of([made])
    for run in _least_missed(runs)[:-missing] if missing < 0 else ():
        writes.delete(cluster, POD, run.pod, routine=True)
        _EVENTS.normal(cluster, owner, "SuccessfulDelete", f"Deleted pod: {run.key[1]}")
    if missing < 0:
        runs = [run for run in runs if run.is_active]
    cluster.set_status(REPLICA_SET, owner, status_of(cluster, owner, runs, refusal))


def status_of(cluster: Cluster, owner: Object, runs: list[PodRun], refusal: str = "") -> Object:
    pods, ready, available = census_of(cluster, runs, owner, reconcile)
    status = {"replicas": pods, "observedGeneration": owner["metadata"]["generation"]}
    status |= counts(fullyLabeledReplicas=pods, readyReplicas=ready, availableReplicas=available)
    if refusal:
        failure = {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": refusal}
        status["conditions"] = owner["status"].get("conditions") or [
            failure | {"lastTransitionTime": cluster.stamp()}
        ]
    return status


def _least_missed(runs: list[PodRun]) -> list[PodRun]:
    """In the order in which Kubernetes gives pods up."""
    crowding = Counter(run.node for run in runs)

    def worth(run: PodRun) -> tuple[float, ...]:
        cost = annotations_of(run.pod).get(_DELETION_COST, "0")
        restarts = max(each.restarts for each in run.containers)
        stated = int(cost) if cost.removeprefix("-").isdecimal() and len(cost) < 12 else 0
        since_s = run.ready_since_s * run.ready
        return (
            bool(run.node),
            run.phase == "Running",
            run.ready,
            stated,
            -crowding[run.node],
            -since_s,
            -restarts,
            -run.created_s,
        )

    return sorted(runs, key=worth)
