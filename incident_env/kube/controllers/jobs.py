"""A Job runs pods until enough of them have succeeded, or too many have failed."""

from typing import NamedTuple

from incident_env.kube.api.kinds import JOB, POD, Kind
from incident_env.kube.api.objects import Key, Object, key_of, name_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.times import unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import claimed, counts, live, may_create, pod_from, try_creating
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes
from incident_env.kube.state.runs import PodRun
from incident_env.pacing import paced

FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 10.0, 600.0

_EVENTS = Recorder("job-controller")
_FAILURES = {
    "BackoffLimitExceeded": "Job has reached the specified backoff limit",
    "DeadlineExceeded": "Job was active longer than specified deadline",
}
_GOING, _DISMISSED = ("Going", 0.0), ("Dismissed", 0.0)  # The Job itself had no more use for the latter.


class _Tally(NamedTuple):
    succeeded: int
    failed: int
    failed_s: float  # when a pod last did


def outcome_of(job: Object) -> Object | None:
    """Its condition Complete or Failed, once it has one."""
    return next(
        (each for each in job["status"].get("conditions", ()) if each["type"] in ("Complete", "Failed")), None
    )


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (job := live(cluster, JOB, key)):
        return
    if not outcome_of(job):
        job = cluster.set_status(JOB, job, _advance(cluster, job))
    if outcome := outcome_of(job):
        _expire(cluster, job, outcome)


def _advance(cluster: Cluster, job: Object) -> Object:
    """Gives its new status."""
    runs = cluster.runs_of(claimed(cluster, job))
    spec, active = job["spec"], [run for run in runs if run.is_active]
    tally, conditions = _tally(cluster, job, runs), job["status"].get("conditions", [])
    status = counts(succeeded=tally.succeeded, failed=tally.failed)
    if not spec["suspend"]:
        status["startTime"] = job["status"].get("startTime", cluster.stamp())
    if reason := _failure(cluster, job, status, active):
        _keep(cluster, job, active, 0)
        status |= counts(failed=tally.failed + len(active))
        sorts, message = ("FailureTarget", "Failed"), _FAILURES[reason]
        _EVENTS.warning(cluster, job, reason, message)
    elif tally.succeeded >= spec.get("completions", 1) and not active:
        sorts, reason = ("SuccessCriteriaMet", "Complete"), "CompletionsReached"
        message, status["completionTime"] = "Reached expected number of succeeded pods", cluster.stamp()
        _EVENTS.normal(cluster, job, "Completed", "Job completed")
    else:
        wanted = _wanted(cluster, job, tally, runs)
        status |= counts(active=_keep(cluster, job, active, wanted))
        status["ready"] = sum(run.ready and run.is_active for run in active)
        conditions = _suspension(cluster, job)
        return status | ({"conditions": conditions} if conditions else {})
    return status | {
        "conditions": conditions + [_condition(cluster, sort, reason, message) for sort in sorts]
    }


def _wanted(cluster: Cluster, job: Object, tally: _Tally, runs: list[PodRun]) -> int:
    """How many of its pods should be active now."""
    spec, active = job["spec"], sum(run.is_active for run in runs)
    if "completions" in spec:
        wanted: int = min(spec["parallelism"], spec["completions"] - tally.succeeded)
    else:  # Its pods share a queue, which is empty once one of them has succeeded.
        wanted = active if tally.succeeded else spec["parallelism"]
    if spec.get("podReplacementPolicy") == "Failed":
        wanted = min(wanted, max(wanted - sum(not (run.is_active or run.is_over) for run in runs), active))
    due_s = tally.failed_s + min(FIRST_BACKOFF_S * 2 ** min(tally.failed - 1, 9), LONGEST_BACKOFF_S)
    if tally.failed and cluster.now_s < due_s:
        cluster.agenda.at(due_s, reconcile, key_of(job))
        wanted = min(wanted, active)
    return 0 if spec["suspend"] else max(wanted, 0)


def _suspension(cluster: Cluster, job: Object) -> list[Object]:
    """Its conditions while it is not over."""
    suspended, conditions = job["spec"]["suspend"], list(job["status"].get("conditions", ()))
    if suspended == any(each["status"] == "True" for each in conditions):
        return conditions
    word = "Suspended" if suspended else "Resumed"
    _EVENTS.normal(cluster, job, word, f"Job {word.lower()}")
    return [
        _condition(cluster, "Suspended", f"Job{word}", f"Job {word.lower()}") | {"status": str(suspended)}
    ]


def _tally(cluster: Cluster, job: Object, runs: list[PodRun]) -> _Tally:
    """Pods that are gone still count, and one that somebody else deletes has failed."""
    fates = dict(cluster.notes.get(_place(job), ()))
    is_eager = job["spec"].get("podReplacementPolicy") != "Failed"
    for run in runs:
        has_ended = run.is_over or (is_eager and not run.is_active)
        if fates.setdefault(uid := run.pod["metadata"]["uid"], _GOING) == _GOING and has_ended:
            fates[uid] = run.phase if run.is_over else "Failed", cluster.now_s
    for uid, fate in fates.items():
        if fate == _GOING and uid not in cluster.store.born:
            fates[uid] = "Failed", cluster.now_s
    cluster.notes[_place(job)] = fates
    failures = [at_s for phase, at_s in fates.values() if phase == "Failed"]
    succeeded = sum(phase == "Succeeded" for phase, _ in fates.values())
    return _Tally(succeeded, len(failures), max(failures, default=0.0))


def _place(job: Object) -> tuple[Kind, str]:
    """Of the note that has the fate of each of its pods, and when it met it."""
    return JOB, job["metadata"]["uid"]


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
    dismissed = {run.pod["metadata"]["uid"]: _DISMISSED for run in active[wanted:]}
    cluster.notes[_place(job)] = cluster.notes[_place(job)] | dismissed
    for run in active[wanted:]:
        writes.delete(cluster, POD, run.pod)
        _EVENTS.normal(cluster, job, "SuccessfulDelete", f"Deleted pod: {run.key[1]}")
    for count in paced(range(len(active), wanted)):
        if not may_create(cluster, job, reconcile):
            return count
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
