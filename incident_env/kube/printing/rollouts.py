"""How far a workload's rollout has come, in the words of `kubectl rollout status`."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from incident_env.kube.api.kinds import DAEMON_SET, DEPLOYMENT, Kind
from incident_env.kube.api.objects import Object, dig, name_of
from incident_env.kube.printing.cells import condition, spec_and_status


class Progress(NamedTuple):
    state: Literal["waiting", "done", "failed"]
    message: str


def progress(kind: Kind, workload: Object) -> Progress:
    spec, status = spec_and_status(workload)
    if dig(spec, "updateStrategy", "type", default="RollingUpdate") != "RollingUpdate":
        return Progress("failed", "rollout status is only available for RollingUpdate strategy type")
    noun = "daemon set" if kind is DAEMON_SET else kind.name.lower()
    if status.get("observedGeneration", 0) < workload["metadata"].get("generation", 0):
        return Progress("waiting", f"Waiting for {noun} spec update to be observed...")
    if kind not in (DEPLOYMENT, DAEMON_SET):
        return _stateful_set(spec, status)
    named = f'{noun} "{name_of(workload)}"'
    if condition(workload, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        return Progress("failed", f"{named} exceeded its progress deadline")
    if left := _left_of_deployment(spec, status) if kind is DEPLOYMENT else _left_of_daemon_set(status):
        return Progress("waiting", f"Waiting for {named} rollout to finish: {left}...")
    return Progress("done", f"{named} successfully rolled out")


def _left_of_deployment(spec: Mapping[str, Any], status: Mapping[str, Any]) -> str:
    pods, updated, ready = (
        status.get(each, 0) for each in ("replicas", "updatedReplicas", "availableReplicas")
    )
    if updated < spec["replicas"]:
        return f"{updated} out of {spec['replicas']} new replicas have been updated"
    if pods > updated:
        return f"{pods - updated} old replicas are pending termination"
    return f"{ready} of {updated} updated replicas are available" if ready < updated else ""


def _left_of_daemon_set(status: Mapping[str, Any]) -> str:
    wanted, updated, ready = (
        status.get(each, 0)
        for each in ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    )
    if updated < wanted:
        return f"{updated} out of {wanted} new pods have been updated"
    return f"{ready} of {wanted} updated pods are available" if ready < wanted else ""


def _stateful_set(spec: Mapping[str, Any], status: Mapping[str, Any]) -> Progress:
    updated, revision = status.get("updatedReplicas", 0), status.get("updateRevision", "")
    if (unready := spec["replicas"] - status.get("readyReplicas", 0)) > 0:
        return Progress("waiting", f"Waiting for {unready} pods to be ready...")
    if (rolling := dig(spec, "updateStrategy", "rollingUpdate")) is not None:
        if updated < (wanted := spec["replicas"] - rolling.get("partition", 0)):
            left = f"{updated} out of {wanted} new pods have been updated"
            return Progress("waiting", f"Waiting for partitioned roll out to finish: {left}...")
        return Progress("done", f"partitioned roll out complete: {updated} new pods have been updated...")
    if revision != status.get("currentRevision", ""):
        left = f"{updated} pods at revision {revision}"
        return Progress("waiting", f"waiting for statefulset rolling update to complete {left}...")
    done = f"{status.get('currentReplicas', 0)} pods at revision {revision}"
    return Progress("done", f"statefulset rolling update complete {done}...")
