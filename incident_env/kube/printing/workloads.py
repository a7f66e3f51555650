"""The rows of what makes pods, scales them and guards them."""

from collections.abc import Mapping
from typing import Any

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import NOTHING, Object, controller_of, dig
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.api.times import unix_s
from incident_env.kube.printing.cells import (
    NONE,
    UNKNOWN,
    Row,
    Table,
    aged,
    holds,
    selecting,
    since,
    spec_and_status,
)

_WIDE = "+Containers,+Images,+Selector"


def _contents(spec: Mapping[str, Any]) -> list[str]:
    containers = spec["template"]["spec"]["containers"]
    return [
        ",".join([each["name"] for each in containers]),
        ",".join([each.get("image", "") for each in containers]),
        selecting(spec.get("selector")),
    ]


def _counts(status: Mapping[str, Any], *fields: str) -> list[int]:
    return [status.get(field, 0) for field in fields]


def _readiness(spec: Mapping[str, Any], status: Mapping[str, Any]) -> str:
    return f"{status.get('readyReplicas', 0)}/{spec.get('replicas', 1)}"


def _deployment(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    counts = _counts(status, "updatedReplicas", "availableReplicas")
    return aged(whole, now, _readiness(spec, status), *counts, wide=_contents(spec))


def _replica_set(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    counts = _counts(status, "replicas", "readyReplicas")
    return aged(whole, now, spec.get("replicas", 1), *counts, wide=_contents(spec))


def _stateful_set(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    return aged(whole, now, _readiness(spec, status), wide=_contents(spec)[:2])


def _daemon_set(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    counts = _counts(status, "desiredNumberScheduled", "currentNumberScheduled", "numberReady")
    counts += _counts(status, "updatedNumberScheduled", "numberAvailable")
    nodes = selector_text(spec["template"]["spec"].get("nodeSelector"))
    return aged(whole, now, *counts, nodes, wide=_contents(spec))


def _revision(whole: Object, now: float) -> Row:
    owner = controller_of(whole)
    group = owner["apiVersion"].rpartition("/")[0] if owner else ""
    controller = f"{owner['kind'].lower()}.{group}".rstrip(".") + f"/{owner['name']}" if owner else NONE
    return aged(whole, now, controller, whole.get("revision", 0))


def _job(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    done = f"{status.get('succeeded', 0)}/{spec.get('completions', 1)}"
    if "completions" not in spec and spec.get("parallelism", 1) > 1:
        done += f" of {spec['parallelism']}"
    end = unix_s(status["completionTime"]) if "completionTime" in status else now
    duration = since(status["startTime"], end) if "startTime" in status else ""
    return aged(whole, now, _job_status(whole), done, duration, wide=_contents(spec))


def _job_status(job: Object) -> str:
    for name in ("Complete", "Failed", "Terminating", "Suspended", "FailureTarget", "SuccessCriteriaMet"):
        if "deletionTimestamp" in job["metadata"] if name == "Terminating" else holds(job, name):
            return name
    return "Running"


def _cron_job(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    last = since(status["lastScheduleTime"], now) if "lastScheduleTime" in status else NONE
    timing = spec["schedule"], spec.get("timeZone", NONE), str(spec.get("suspend", False))
    active = len(status.get("active", ()))
    return aged(whole, now, *timing, active, last, wide=_contents(spec["jobTemplate"]["spec"]))


def readings(autoscaler: Object) -> list[tuple[Object, Mapping[str, Any], Mapping[str, Any]]]:
    """Each of its metrics, with that metric's source and its present value."""
    spec, status = spec_and_status(autoscaler)
    present, found = status.get("currentMetrics") or [], []
    for place, metric in enumerate(spec.get("metrics", ())):
        field = metric["type"][:1].lower() + metric["type"][1:]
        current = dig(present[place], field, "current") if place < len(present) else None
        found.append((metric, metric.get(field, NOTHING), current or NOTHING))
    return found


def _against_target(metric: Object, source: Mapping[str, Any], current: Mapping[str, Any]) -> str:
    target = source.get("target", NOTHING)
    field = next((each for each in ("averageValue", "value") if each in target), "averageUtilization")
    unit = "%" * (field == "averageUtilization")
    value = f"{current[field]}{unit}" if field in current else UNKNOWN
    text = f"{value}/{target[field]}{unit}" if field in target else f"{value}/<auto>"
    if "name" in source:
        return f"{source['name']}: {text}"
    return f"{text} (avg)" if field == "averageValue" and metric["type"] != "Pods" else text


def _autoscaler(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    targets = [_against_target(*each) for each in readings(whole)]
    shown = ", ".join(targets[:2]) + (f" + {len(targets) - 2} more..." if len(targets) > 2 else "")
    reference = "{kind}/{name}".format_map(spec["scaleTargetRef"])
    sizes = str(spec.get("minReplicas", "<unset>")), spec["maxReplicas"], status.get("currentReplicas", 0)
    return aged(whole, now, reference, shown or NONE, *sizes)


def _budget(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    bounds = [str(spec.get(field, "N/A")) for field in ("minAvailable", "maxUnavailable")]
    return aged(whole, now, *bounds, status.get("disruptionsAllowed", 0))


TABLES = {
    kinds.DEPLOYMENT: Table(f"Name,Ready,Up-to-date,Available,Age,{_WIDE}", _deployment),
    kinds.REPLICA_SET: Table(f"Name,Desired,Current,Ready,Age,{_WIDE}", _replica_set),
    kinds.STATEFUL_SET: Table("Name,Ready,Age,+Containers,+Images", _stateful_set),
    kinds.DAEMON_SET: Table(
        f"Name,Desired,Current,Ready,Up-to-date,Available,Node Selector,Age,{_WIDE}", _daemon_set
    ),
    kinds.CONTROLLER_REVISION: Table("Name,Controller,Revision,Age", _revision),
    kinds.JOB: Table(f"Name,Status,Completions,Duration,Age,{_WIDE}", _job),
    kinds.CRON_JOB: Table(f"Name,Schedule,Timezone,Suspend,Active,Last Schedule,Age,{_WIDE}", _cron_job),
    kinds.AUTOSCALER: Table("Name,Reference,Targets,MinPods,MaxPods,Replicas,Age", _autoscaler),
    kinds.BUDGET: Table("Name,Min Available,Max Unavailable,Allowed Disruptions,Age", _budget),
}
