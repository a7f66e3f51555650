"""A Job runs pods until enough of them have succeeded, or too many have failed."""

import math

from incident_env.kube.api.kinds import JOB, POD
from incident_env.kube.api.objects import Key, Object, key_of, name_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import claimed, counts, live, pod_from, try_creating
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes
from incident_env.kube.state.runs import PodRun

FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 10.0, 600.0

_EVENTS = Recorder("job-controller")
_FAILURES = {
    "BackoffLimitExceeded": "Job has reached the specified backoff limit",
    "DeadlineExceeded": "Job was active longer than specified deadline",
}


def outcome_of(job: Object) -> Object | None:
    """Its condition Complete or Failed, once it has one."""
    return next(
        (each for each in job["status"].get("conditions", ()) if each["type"] in ("Complete", "Failed")), None
    )


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (job := live(cluster, JOB, key)):
        return
    if outcome := outcome_of(job):
        _expire(cluster, job, outcome)
        return
    runs = cluster.runs_of(claimed(cluster, job))
    spec, active = job["spec"], [run for run in runs if run.is_active]
    succeeded, failed, failed_s = _tally(cluster, job, runs)
    status = counts(succeeded=succeeded, failed=failed)
    if not spec["suspend"]:
        status["startTime"] = job["status"].get("startTime", cluster.stamp())
    if reason := _failure(cluster, job, status, active):
        _keep(cluster, job, active, 0)
        status["conditions"] = [_condition(cluster, "Failed", reason, _FAILURES[reason])]
        _EVENTS.warning(cluster, job, reason, _FAILURES[reason])
    elif succeeded >= spec.get("completions", 1) and not active:
        status["conditions"] = [
            _condition(cluster, "Complete", "CompletionsReached", "Reached expected number of succeeded pods")
        ]
        status["completionTime"] = cluster.stamp()
        _EVENTS.normal(cluster, job, "Completed", "Job completed")
    else:
        left = (
            spec["completions"] - succeeded
            if "completions" in spec
            else len(active)
            if succeeded
            else math.inf
        )
        wanted = 0 if spec["suspend"] else int(min(spec["parallelism"], left))
        if failed and cluster.now_s < (
            due_s := failed_s + min(FIRST_BACKOFF_S * 2 ** min(failed - 1, 9), LONGEST_BACKOFF_S)
        ):
            cluster.agenda.at(due_s, reconcile, key)
            wanted = min(wanted, len(active))
        status |= counts(active=_keep(cluster, job, active, wanted)) | {
            "ready": sum(run.ready for run in active)
        }
        if spec["suspend"]:
            status["conditions"] = job["status"].get("conditions") or [
                _condition(cluster, "Suspended", "JobSuspended", "Job suspended")
            ]
            if not job["status"].get("conditions"):
                _EVENTS.normal(cluster, job, "Suspended", "Job suspended")
    if outcome := outcome_of(job := cluster.set_status(JOB, job, status)):
        _expire(cluster, job, outcome)


def _tally(cluster: Cluster, job: Object, runs: list[PodRun]) -> tuple[int, int, float]:
    """Its pods that have succeeded and failed, and when one last failed. Those that are gone still count."""
    place = JOB, job["metadata"]["uid"]
    ended = dict(cluster.notes.get(place, ()))
    for run in runs:
        if run.is_over:
            ended.setdefault(run.pod["metadata"]["uid"], (run.phase, cluster.now_s))
    if ended:
        cluster.notes[place] = ended
    failures = [at_s for phase, at_s in ended.values() if phase == "Failed"]
    return len(ended) - len(failures), len(failures), max(failures, default=0.0)


def _failure(cluster: Cluster, job: Object, status: Object, active: list[PodRun]) -> str:
    spec, restarts = job["spec"], sum(each.restarts for run in active for each in run.containers)
    if status.get("failed", 0) > spec["backoffLimit"] or restarts >= max(spec["backoffLimit"], 1):
        return "BackoffLimitExceeded"
    if "activeDeadlineSeconds" in spec and "startTime" in status:
        due_s = unix_s(status["startTime"]) - cluster.scene.start_unix_s + spec["activeDeadlineSeconds"]
        if cluster.now_s >= due_s:
            return "DeadlineExceeded"
        cluster.agenda.at(due_s, reconcile, key_of(job))
    return ""


def _keep(cluster: Cluster, job: Object, active: list[PodRun], wanted: int) -> int:
    """Gives how many pods are active afterwards."""
    for run in active[wanted:]:
        writes.delete(cluster, POD, run.pod)
        _EVENTS.normal(cluster, job, "SuccessfulDelete", f"Deleted pod: {run.key[1]}")
    for count in range(len(active), wanted):
        made = try_creating(cluster, POD, pod_from(job, job["spec"]["template"]), reconcile, job)
        if isinstance(made, ApiError):
            _EVENTS.warning(cluster, job, "FailedCreate", f"Error creating: {made}")
            return count
        _EVENTS.normal(cluster, job, "SuccessfulCreate", f"Created pod: {name_of(made)}")
    return wanted


def _expire(cluster: Cluster, job: Object, outcome: Object) -> None:
    if (kept_s := job["spec"].get("ttlSecondsAfterFinished")) is not None:
        due_s = unix_s(outcome["lastTransitionTime"]) - cluster.scene.start_unix_s + kept_s
        if cluster.now_s >= due_s:
            writes.delete(cluster, JOB, job)
        else:
            cluster.agenda.at(due_s, reconcile, key_of(job))


def _condition(cluster: Cluster, sort: str, reason: str, message: str) -> Object:
    times = dict.fromkeys(("lastProbeTime", "lastTransitionTime"), cluster.stamp())
    return {"type": sort, "status": "True", "reason": reason, "message": message} | times
