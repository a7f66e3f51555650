"""What bounds the number, the size and the standing of pods, and the namespaces that it applies in."""

from collections.abc import Iterator, Mapping
from typing import Any

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import NOTHING, Object, annotations_of, dig, name_of
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import UNKNOWN, UNSET, selecting, spec_and_status
from incident_env.kube.printing.workloads import readings
from incident_env.shell.kubectl.describe.lines import (
    Describer,
    Lines,
    created,
    grid,
    heading,
    names,
    plain,
    present,
)

_BOUNDS = ("min", "max", "defaultRequest", "default", "maxLimitRequestRatio")
_RANGES = "Type,Resource,Min,Max,Default Request,Default Limit,Max Limit/Request Ratio"
_HEALTH = {
    "Allowed disruptions": "disruptionsAllowed",
    "Current": "currentHealthy",
    "Desired": "desiredHealthy",
    "Total": "expectedPods",
}


def _uses(quota: Object) -> Iterator[list[str]]:
    hard, used = (dig(quota, "status", field, default=NOTHING) for field in ("hard", "used"))
    return ([name, used.get(name, "0"), hard[name]] for name in sorted(hard))


def _quota(client: Client, whole: Object) -> Lines:
    yield from names(whole)
    if scopes := dig(whole, "spec", "scopes"):
        yield f"Scopes:\t{', '.join(sorted(scopes))}"
    yield from grid("Resource,Used,Hard", _uses(whole), "")


def _ranges(limit_range: Object) -> Iterator[list[str]]:
    for each in dig(limit_range, "spec", "limits") or ():
        for name in sorted({name for bound in _BOUNDS for name in each.get(bound, ())}):
            yield [each["type"], name, *(dig(each, bound, name, default="-") for bound in _BOUNDS)]


def _limit_range(client: Client, whole: Object) -> Lines:
    yield from names(whole)
    yield from grid(_RANGES, _ranges(whole), "")


def _namespace(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    yield f"Status:\t{dig(whole, 'status', 'phase', default='')}"
    quotas, ranges = (client.select(kind, name_of(whole)) for kind in (kinds.QUOTA, kinds.LIMIT_RANGE))
    yield "\nResource Quotas" if quotas else "\nNo resource quota."
    for each in quotas:
        yield f"  Name:\t{name_of(each)}"
        yield from grid("Resource,Used,Hard", _uses(each), rule="--------,---,---")
    yield "\nResource Limits" if ranges else "\nNo LimitRange resource."
    if ranges:
        yield from grid(_RANGES, [row for each in ranges for row in _ranges(each)], " ")


def _metric(metric: Object, source: Mapping[str, Any], current: Mapping[str, Any]) -> str:
    target = source.get("target", NOTHING)
    field = "value" if "value" in target else "averageValue"
    values = f"{current.get(field, UNKNOWN)} / {target.get(field)}"
    if "name" not in source:
        name = f'"{dig(source, "metric", "name")}"'
        if metric["type"] == "Pods":
            return f"  {name} on pods:\t{values}"
        if about := source.get("describedObject"):
            name += f" on {about['kind']}/{about['name']}"
        return f"  {name} (target {'value' if field == 'value' else 'average value'}):\t{values}"
    container = f' of container "{source["container"]}"' if "container" in source else ""
    title = f"  resource {source['name']}{container} on pods"
    if field in target:
        return f"{title}:\t{values}"
    share = current.get("averageUtilization")
    now = UNKNOWN if share is None else f"{share}% ({current.get('averageValue', 0)})"
    return f"{title}  (as a percentage of request):\t{now} / {target.get('averageUtilization')}%"


def _behavior(behavior: Object) -> Lines:
    yield "Behavior:"
    for title, field in (("Scale Up", "scaleUp"), ("Scale Down", "scaleDown")):
        if (rules := behavior.get(field)) is None:
            continue
        yield f"  {title}:"
        if "stabilizationWindowSeconds" in rules:
            yield f"    Stabilization Window: {rules['stabilizationWindowSeconds']} seconds"
        if rules.get("policies"):
            yield f"    Select Policy: {rules.get('selectPolicy', 'Max')}\n    Policies:"
        for each in rules.get("policies", ()):
            yield "      - Type: {type}\tValue: {value}\tPeriod: {periodSeconds} seconds".format_map(each)


def _autoscaler(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    target = spec["scaleTargetRef"]
    yield from (*heading(whole), created(whole))
    yield f"Reference:\t{target['kind']}/{target['name']}\nMetrics:\t( current / target )"
    yield from (_metric(*each) for each in readings(whole))
    yield f"Min replicas:\t{spec.get('minReplicas', UNSET)}\nMax replicas:\t{spec['maxReplicas']}"
    if "behavior" in spec:
        yield from _behavior(spec["behavior"])
    counts = f"{status.get('currentReplicas', 0)} current / {status.get('desiredReplicas', 0)} desired"
    yield f"{target['kind']} pods:\t{counts}"
    if status.get("conditions"):
        yield "Conditions:"
        fields = ("type", "status", "reason", "message")
        rows = ([each.get(field, "") for field in fields] for each in status["conditions"])
        yield from grid("Type,Status,Reason,Message", rows)


def _budget(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from names(whole)
    yield from present(spec, {"Min available": "minAvailable", "Max unavailable": "maxUnavailable"})
    yield f"Selector:\t{selecting(spec['selector']) if 'selector' in spec else UNSET}\nStatus:"
    yield from (f"    {title}:\t{status.get(field, 0)}" for title, field in _HEALTH.items())


def _priority_class(client: Client, whole: Object) -> Lines:
    yield from names(whole)
    yield f"Value:\t{whole.get('value', 0)}\nGlobalDefault:\t{plain(whole.get('globalDefault', False))}"
    yield f"PreemptionPolicy:\t{whole.get('preemptionPolicy', '')}"
    yield f"Description:\t{whole.get('description', '')}"
    yield f"Annotations:\t{selector_text(annotations_of(whole))}"


DESCRIBERS: dict[kinds.Kind, Describer] = {
    kinds.QUOTA: _quota,
    kinds.LIMIT_RANGE: _limit_range,
    kinds.NAMESPACE: _namespace,
    kinds.AUTOSCALER: _autoscaler,
    kinds.BUDGET: _budget,
    kinds.PRIORITY_CLASS: _priority_class,
}
