"""A HorizontalPodAutoscaler sizes its target by what the pods use of their requests."""

import math
from typing import NamedTuple

from incident_env.kube.api.kinds import AUTOSCALER, BY_NAME
from incident_env.kube.api.objects import Key, Object, dig, with_spec
from incident_env.kube.api.quantities import MIB, amount, cpu_text
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import live
from incident_env.kube.events import Recorder
from incident_env.kube.kubelet.usage import has_metrics, is_measured, use_of
from incident_env.kube.server import writes
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import PodRun

PERIOD_S = 15.0
TOLERANCE = 0.1

_EVENTS = Recorder("horizontal-pod-autoscaler")
_USUAL_RULES: dict[str, Object] = {
    "scaleUp": {
        "stabilizationWindowSeconds": 0,
        "policies": [
            {"type": "Pods", "value": 4, "periodSeconds": 15},
            {"type": "Percent", "value": 100, "periodSeconds": 15},
        ],
    },
    "scaleDown": {
        "stabilizationWindowSeconds": 300,
        "policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}],
    },
}
_REMEMBERED_S = 3600.0  # the longest window that a rule may have


class _Blind(Exception):
    """Why a metric cannot be read."""


class _Sample(NamedTuple):
    at_s: float
    recommended: int
    replicas: int


def reconcile(cluster: Cluster, key: Key) -> None:
    if not (scaler := live(cluster, AUTOSCALER, key)):
        return
    cluster.agenda.at((cluster.now_s // PERIOD_S + 1) * PERIOD_S, reconcile, key)
    spec, aim = scaler["spec"], scaler["spec"]["scaleTargetRef"]
    kind = BY_NAME.get(aim["kind"])
    if not (kind and kind.scalable and (target := live(cluster, kind, (key[0], aim["name"])))):
        why = (
            f"{kind.resource}/scale {quoted(aim['name'])} not found"
            if kind
            else f"no matches for kind {quoted(aim['kind'])}"
        )
        _EVENTS.warning(cluster, scaler, "FailedGetScale", why)
        message = f"the HPA controller was unable to get the target's current scale: {why}"
        _report(cluster, scaler, {"desiredReplicas": 0}, [("AbleToScale", False, "FailedGetScale", message)])
        return
    replicas = target["spec"]["replicas"]
    conditions = [
        (
            "AbleToScale",
            True,
            "SucceededGetScale",
            "the HPA controller was able to get the target's current scale",
        )
    ]
    status: Object = {"currentReplicas": replicas}
    wanted = min(max(replicas, spec["minReplicas"]), spec["maxReplicas"])
    bound = "above Spec.MaxReplicas" if replicas > wanted else "below Spec.MinReplicas"
    why = f"Current number of replicas {bound}"
    if not replicas:
        wanted = 0
        conditions.append(
            (
                "ScalingActive",
                False,
                "ScalingDisabled",
                "scaling is disabled since the replica count of the target is zero",
            )
        )
    elif wanted == replicas:
        wanted, why = _decide(cluster, scaler, target, status, conditions)
    if cluster.most_replicas and wanted > replicas:
        wanted = min(wanted, max(cluster.most_replicas(cluster, target), replicas))
    if wanted != replicas:
        writes.change(cluster, kind, with_spec(target, replicas=wanted), target)
        _EVENTS.normal(cluster, scaler, "SuccessfulRescale", f"New size: {wanted}; reason: {why}")
        status["lastScaleTime"] = cluster.stamp()
    _report(cluster, scaler, status | {"desiredReplicas": wanted}, conditions)


def _decide(
    cluster: Cluster,
    scaler: Object,
    target: Object,
    status: Object,
    conditions: list[tuple[str, bool, str, str]],
) -> tuple[int, str]:
    """The size and the reason for it. What it finds on the way goes into the status and the conditions."""
    spec, replicas = scaler["spec"], target["spec"]["replicas"]
    pods = cluster.store.pods_selected(target["metadata"]["namespace"], target["spec"]["selector"])
    runs, readings = [run for run in cluster.runs_of(pods) if run.is_active], []
    failures = []
    for metric in spec["metrics"]:
        try:
            readings.append(_read(cluster, metric, runs, replicas))
        except _Blind as blind:
            reason = f"FailedGet{metric['type']}Metric"
            _EVENTS.warning(cluster, scaler, reason, str(blind))
            failures.append(
                ("ScalingActive", False, reason, f"the HPA was unable to compute the replica count: {blind}")
            )
    # A metric that cannot be read might ask for more pods, so the others may add some but remove none.
    if failures and all(size < replicas for size, _, _ in readings):
        conditions.append(failures[0])
        return replicas, ""
    recommended, what, _ = max(readings, key=lambda reading: reading[0])
    status["currentMetrics"] = [current for _, _, current in readings]
    conditions.append(
        (
            "ScalingActive",
            True,
            "ValidMetricFound",
            f"the HPA was able to successfully calculate a replica count from {what}",
        )
    )
    steadied = _steadied(cluster, scaler, recommended, replicas)
    wanted = min(max(steadied, spec["minReplicas"]), spec["maxReplicas"])
    if wanted == steadied:
        conditions.append(
            (
                "ScalingLimited",
                False,
                "DesiredWithinRange",
                "the desired count is within the acceptable range",
            )
        )
    else:
        reason, how = (
            ("TooManyReplicas", "more than the maximum")
            if wanted < steadied
            else ("TooFewReplicas", "less than the minimum")
        )
        conditions.append(
            ("ScalingLimited", True, reason, f"the desired replica count is {how} replica count")
        )
    return wanted, f"{what} above target" if wanted > replicas else "All metrics below target"


def _read(cluster: Cluster, metric: Object, runs: list[PodRun], replicas: int) -> tuple[int, str, Object]:
    """The size that one metric asks for, the metric in words, and its status."""
    if metric["type"] not in ("Resource", "ContainerResource"):
        raise _Blind(f"unable to get metric: no {metric['type'].lower()} metrics API is registered")
    field = "resource" if metric["type"] == "Resource" else "containerResource"
    name, only, aim = metric[field]["name"], metric[field].get("container"), metric[field]["target"]
    measured = [run for run in runs if run.ready and is_measured(cluster, run.node)]
    failing = f"failed to get {name} utilization"
    if not (has_metrics(cluster) and measured and name in ("cpu", "memory")):
        why = "no metrics returned from resource metrics API"
        raise _Blind(f"{failing}: unable to get metrics for resource {name}: {why}")
    for run in measured if only else ():
        if all(each.name != only or each.part == "init" for each in run.containers):
            raise _Blind(f"{failing}: container {only} not found in Pod {run.key[1]}")
    used = requested = 0.0
    containers = [(run, each) for run in measured for each in run.containers if each.part != "init"]
    for run, each in (pair for pair in containers if only in (None, pair[1].name)):
        use = use_of(cluster, run, each)
        used += use.cores if name == "cpu" else use.memory_mb * MIB
        requested += amount(stated(each.spec, "requests").get(name, 0))
        if "averageUtilization" in aim and not amount(stated(each.spec, "requests").get(name, 0)):
            raise _Blind(
                f"{failing}: missing request for {name} in container {each.name} of Pod {run.key[1]}"
            )
    mean = used / len(measured)
    current: Object = {"averageValue": cpu_text(mean) if name == "cpu" else str(round(mean))}
    if "averageUtilization" in aim:
        current["averageUtilization"] = int(100 * used / (requested or math.inf))
        ratio, what = (
            current["averageUtilization"] / aim["averageUtilization"],
            f"{name} resource utilization (percentage of request)",
        )
    else:
        ratio, what = mean / (amount(aim.get("averageValue", 0)) or math.inf), f"{name} resource"
    # Pods that are still starting count as idle, so that they are not asked for twice.
    damped = max(ratio * len(measured) / len(runs), 1.0) if ratio > 1.0 else ratio
    size = replicas if abs(damped - 1.0) <= TOLERANCE else math.ceil(ratio * len(measured))
    return (
        size,
        what,
        {
            "type": metric["type"],
            field: {"name": name, "current": current} | ({"container": only} if only else {}),
        },
    )


def _steadied(cluster: Cluster, scaler: Object, recommended: int, replicas: int) -> int:
    """A size is taken once it has been asked for all through a window, and at the rate that is allowed."""
    place, now_s = (AUTOSCALER, scaler["metadata"]["uid"]), cluster.now_s
    up, down = (
        usual | dig(scaler, "spec", "behavior", way, default={}) for way, usual in _USUAL_RULES.items()
    )
    longest_s = max(each["stabilizationWindowSeconds"] for each in (up, down))
    longest_s = min(
        max(longest_s, *(policy["periodSeconds"] for each in (up, down) for policy in each["policies"])),
        _REMEMBERED_S,
    )
    earlier = cluster.notes.get(place, (_Sample(now_s, replicas, replicas),))
    samples = cluster.notes[place] = (
        *(each for each in earlier if each.at_s > now_s - longest_s),
        _Sample(now_s, recommended, replicas),
    )
    rules, sign = (up, 1) if recommended > replicas else (down, -1)
    window = [
        each.recommended for each in samples[:-1] if each.at_s > now_s - rules["stabilizationWindowSeconds"]
    ]
    step = min(sign * (each - replicas) for each in (*window, recommended))
    allowed = []
    for policy in rules["policies"]:
        start = next(each.replicas for each in samples if each.at_s > now_s - policy["periodSeconds"])
        room = policy["value"] if policy["type"] == "Pods" else math.ceil(start * policy["value"] / 100)
        allowed.append(room - sign * (replicas - start))
    choice = rules.get("selectPolicy", "Max")
    return replicas + sign * max(
        min(step, 0 if choice == "Disabled" else min(allowed) if choice == "Min" else max(allowed)), 0
    )


def _report(
    cluster: Cluster, scaler: Object, status: Object, conditions: list[tuple[str, bool, str, str]]
) -> None:
    before = scaler["status"]
    since = {
        (each["type"], each["status"]): each["lastTransitionTime"] for each in before.get("conditions", ())
    }
    status["conditions"] = [
        {
            "type": sort,
            "status": str(holds),
            "reason": reason,
            "message": message,
            "lastTransitionTime": since.get((sort, str(holds)), cluster.stamp()),
        }
        for sort, holds, reason, message in conditions
    ]
    cluster.set_status(
        AUTOSCALER, scaler, {key: before[key] for key in ("lastScaleTime",) if key in before} | status
    )
