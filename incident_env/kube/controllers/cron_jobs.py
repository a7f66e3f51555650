"""A CronJob makes a Job each time its schedule comes round."""

from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim

from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.kinds import CRON_JOB, JOB
from incident_env.kube.api.objects import (
    Key,
    Object,
    annotations_of,
    labels_of,
    name_of,
    reference_to,
    with_metadata,
)
from incident_env.kube.api.schedules import cron_expression
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.times import stamp, unix_s
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.jobs import outcome_of
from incident_env.kube.controllers.pods import live, try_creating
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes

_EVENTS = Recorder("cronjob-controller")
_NEVER = 2.0**40


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (owner := live(cluster, CRON_JOB, key)):
        return
    spec, status = owner["spec"], dict(owner["status"])
    jobs = sorted(cluster.store.owned(owner, JOB), key=lambda each: each["metadata"]["creationTimestamp"])
    active = [each for each in jobs if not outcome_of(each)]
    _tidy(cluster, owner, jobs, status)
    if not spec["suspend"]:
        now_unix_s = cluster.scene.start_unix_s + cluster.now_s
        last, coming = times_around(spec["schedule"], spec.get("timeZone", ""), int(now_unix_s) // 60)
        cluster.agenda.at(coming - cluster.scene.start_unix_s, reconcile, key)
        is_due = last > unix_s(status.get("lastScheduleTime", owner["metadata"]["creationTimestamp"]))
        in_time = now_unix_s - last <= spec.get("startingDeadlineSeconds", _NEVER)
        if (
            is_due
            and in_time
            and _make_room(cluster, owner, active)
            and (made := _start(cluster, owner, last))
        ):
            active, status["lastScheduleTime"] = [*active, made], stamp(last)
    status["active"] = [
        {key: reference_to(each)[key] for key in ("apiVersion", "kind", "name", "uid")}
        | {"namespace": key[0]}
        for each in active
    ]
    cluster.set_status(CRON_JOB, owner, {field: value for field, value in status.items() if value})


def status_so_far(cluster: Cluster, owner: Object) -> Object:
    """For one that has kept to its schedule until now."""
    spec, minute = owner["spec"], int(cluster.scene.start_unix_s + cluster.now_s) // 60
    return dict.fromkeys(
        ("lastScheduleTime", "lastSuccessfulTime"),
        stamp(times_around(spec["schedule"], spec.get("timeZone", ""), minute)[0]),
    )


@lru_cache(maxsize=256)
def times_around(schedule: str, zone: str, minute: int) -> tuple[float, float]:
    """In Unix time, the schedule's latest moment up to that minute of the epoch, and its next."""
    now, expression = (
        datetime.fromtimestamp(60 * minute + 1, ZoneInfo(zone) if zone else UTC),
        cron_expression(schedule),
    )
    last, coming = (next(CronSim(expression, now, reverse=back), None) for back in (True, False))
    return last.timestamp() if last else 0.0, coming.timestamp() if coming else _NEVER


def _tidy(cluster: Cluster, owner: Object, jobs: list[Object], status: Object) -> None:
    """Note the Jobs that have ended, and delete the oldest of them."""
    watched = {each["uid"] for each in status.get("active", ())}
    for sort, limit in (("Complete", "successfulJobsHistoryLimit"), ("Failed", "failedJobsHistoryLimit")):
        ended = [each for each in jobs if (outcome_of(each) or {}).get("type") == sort]
        for each in ended:
            if each["metadata"]["uid"] in watched:
                _EVENTS.normal(
                    cluster,
                    owner,
                    "SawCompletedJob",
                    f"Saw completed job: {name_of(each)}, condition: {sort}",
                )
                status |= {"lastSuccessfulTime": cluster.stamp()} if sort == "Complete" else {}
        for each in ended[: max(len(ended) - owner["spec"][limit], 0)]:
            _delete(cluster, owner, each)


def _make_room(cluster: Cluster, owner: Object, active: list[Object]) -> bool:
    policy = owner["spec"]["concurrencyPolicy"]
    if active and policy == "Forbid":
        message = "Not starting job because prior execution is running and concurrency policy is Forbid"
        _EVENTS.normal(cluster, owner, "JobAlreadyActive", message)
        return False
    while active and policy == "Replace":
        _delete(cluster, owner, active.pop())
    return True


def _start(cluster: Cluster, owner: Object, due: float) -> Object | None:
    template = owner["spec"]["jobTemplate"]
    job = with_metadata(
        {"spec": template["spec"]},
        name=f"{name_of(owner)}-{int(due) // 60}",
        namespace=owner["metadata"]["namespace"],
        labels=labels_of(template),
        annotations={
            **annotations_of(template),
            "batch.kubernetes.io/cronjob-scheduled-timestamp": stamp(due),
        },
        ownerReferences=[reference_to(owner)],
    )
    made = try_creating(cluster, JOB, defaulted(JOB, job), reconcile, owner)
    if isinstance(made, ApiError):
        _EVENTS.warning(cluster, owner, "FailedCreate", f"Error creating job: {made}")
        return None
    _EVENTS.normal(cluster, owner, "SuccessfulCreate", f"Created job {name_of(made)}")
    return made


def _delete(cluster: Cluster, owner: Object, job: Object) -> None:
    if "deletionTimestamp" not in job["metadata"]:
        writes.delete(cluster, JOB, job)
        _EVENTS.normal(cluster, owner, "SuccessfulDelete", f"Deleted job {name_of(job)}")
