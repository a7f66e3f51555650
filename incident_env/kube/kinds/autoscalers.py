"""Horizontal pod autoscalers. Their target is a share of the request, and the physics' is of the limit."""

from collections.abc import Iterable, Sequence
from typing import Any

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.kube import schemas
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import Forbidden, Invalid, not_found, quoted
from incident_env.kube.cluster import Object
from incident_env.kube.history import rollouts_of
from incident_env.kube.kind import Item, Kind
from incident_env.kube.kinds import quota
from incident_env.kube.templates import size_of
from incident_env.kube.visit import Visit
from incident_env.telemetry.vitals import vitals
from incident_env.world.pods import founded_s
from incident_env.world.system import Component

USUAL_PERCENT = 80


def cpu_metrics(percent: object) -> list[Object]:
    target = {"type": "Utilization", "averageUtilization": percent}
    return [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]


def from_v1(written: Object) -> Object:
    """`autoscaling/v1` is read as the `v2` that it amounts to."""
    if written.get("apiVersion") != "autoscaling/v1" or not isinstance(spec := written.get("spec"), dict):
        return written
    metrics = cpu_metrics(spec.get("targetCPUUtilizationPercentage", USUAL_PERCENT))
    patch = {
        "apiVersion": "autoscaling/v2",
        "spec": {"targetCPUUtilizationPercentage": None, "metrics": metrics},
    }
    converted: Object = merged(written, patch)
    return converted


def _headroom(template: Object) -> dict[str, float]:
    """Limits over requests."""
    (cores, memory_mb), (least_cores, least_mb) = size_of(template, "limits"), size_of(template, "requests")
    return {"cpu": cores / least_cores, "memory": memory_mb / least_mb}


def _items(visit: Visit, components: Sequence[Component]) -> Iterable[Item]:
    cluster = visit.cluster
    for each in components:
        if visit.spec(each)[Spec.AUTOSCALE_CPU]:
            name, created_s = cluster.autoscalers.get(each.index, (each.name, founded_s(visit.scene, each)))
            yield Item(cluster.site.namespace, name, {}, created_s, each, each)


def _body(visit: Visit, item: Item) -> Object:
    component, spec = item.source, visit.spec(item.source)
    now = vitals(visit.scene, component, visit.tick)
    headroom = _headroom(rollouts_of(visit, component).running.template)
    current = [
        {
            "type": "Resource",
            "resource": {"name": name, "current": {"averageUtilization": round(pct * headroom[name])}},
        }
        for name, pct in (("cpu", now.cpu_pct), ("memory", now.memory_pct))
    ]
    return {
        "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": component.name},
            "minReplicas": int(spec[Spec.AUTOSCALE_MIN]),
            "maxReplicas": int(spec[Spec.AUTOSCALE_MAX]),
            "metrics": cpu_metrics(round(100 * spec[Spec.AUTOSCALE_CPU] * headroom["cpu"])),
        },
        "status": {"currentReplicas": now.replicas, "desiredReplicas": int(spec[Spec.REPLICAS])}
        | ({"currentMetrics": current} if now.ready else {}),
    }


def readings(autoscaler: Object) -> list[tuple[str, str, str]]:
    """Each metric's resource, present value and target."""
    current = {
        each["resource"]["name"]: f"{each['resource']['current']['averageUtilization']}%"
        for each in autoscaler["status"].get("currentMetrics", ())
    }
    resources = [each["resource"] for each in autoscaler["spec"]["metrics"]]
    return [
        (each["name"], current.get(each["name"], "<unknown>"), f"{each['target']['averageUtilization']}%")
        for each in resources
    ]


def _cells(visit: Visit, item: Item) -> list[Any]:
    whole = AUTOSCALERS.object(visit, item)
    targets = ", ".join(f"{name}: {now}/{target}" for name, now, target in readings(whole))
    bounds = whole["spec"]["minReplicas"], whole["spec"]["maxReplicas"]
    return [f"Deployment/{item.source.name}", targets, *bounds, whole["status"]["currentReplicas"]]


def _set(visit: Visit, component: Component, fewest: float, most: float, share: float) -> None:
    """It may ask for more than the quota, as a real one may, and gets no more."""
    spec = visit.spec(component)
    most = min(most, quota.most_replicas(visit, component, spec[Spec.CPU_CORES]))
    fewest = min(fewest, most)
    replicas = spec[Spec.REPLICAS]
    wanted = {
        Spec.AUTOSCALE_MIN: fewest,
        Spec.AUTOSCALE_MAX: most,
        Spec.AUTOSCALE_CPU: share,
        Spec.REPLICAS: min(max(replicas, fewest), most) if share and replicas else replicas,
    }
    for field, value in wanted.items():
        if value != spec[field]:
            visit.change(component, field, float(value))


def follow_resources(visit: Visit, component: Component, before: Object) -> None:
    """Keep an autoscaler to its target, now that pods may have another size."""
    spec, template = visit.spec(component), rollouts_of(visit, component).running.template
    resized = any(size_of(before, bound) != size_of(template, bound) for bound in ("limits", "requests"))
    if spec[Spec.AUTOSCALE_CPU] and resized:
        share = spec[Spec.AUTOSCALE_CPU] * _headroom(before)["cpu"] / _headroom(template)["cpu"]
        _set(visit, component, spec[Spec.AUTOSCALE_MIN], spec[Spec.AUTOSCALE_MAX], share)


def _write(visit: Visit, component: Component, stated: Object) -> None:
    fewest, most = stated.get("minReplicas", 1), stated["maxReplicas"]
    if most < fewest:
        raise Invalid(
            "spec.maxReplicas", f"Invalid value: {most}: must be greater than or equal to `minReplicas`"
        )
    resources = [each["resource"] for each in stated.get("metrics", cpu_metrics(USUAL_PERCENT))]
    percents = [each["target"]["averageUtilization"] for each in resources if each["name"] == "cpu"]
    if not percents:
        raise Invalid("spec.metrics", "Required value: must have a target for cpu")
    headroom = _headroom(rollouts_of(visit, component).running.template)["cpu"]
    share = visit.spec(component)[Spec.AUTOSCALE_CPU]
    if round(100 * share * headroom) != min(percents):
        share = min(percents) / 100 / headroom
    _set(visit, component, fewest, most, share)


def _update(visit: Visit, item: Item, written: Object) -> None:
    if (name := written["spec"]["scaleTargetRef"]["name"]) != item.source.name:
        raise Invalid("spec.scaleTargetRef.name", f"Invalid value: {quoted(name)}: field is immutable")
    _write(visit, item.source, written["spec"])


def _create(visit: Visit, written: Object) -> None:
    cluster, name = visit.cluster, written["spec"]["scaleTargetRef"]["name"]
    component = visit.component(written["metadata"]["namespace"], name)
    if not component or not visit.has_deployment(component):
        raise not_found("deployments.apps", name)
    if visit.spec(component)[Spec.AUTOSCALE_CPU]:
        raise Forbidden(f"the deployment {quoted(name)} has an autoscaler already")
    _write(visit, component, written["spec"])
    cluster.autoscalers[component.index] = written["metadata"]["name"], visit.now_s


def _delete(visit: Visit, item: Item) -> None:
    _set(visit, item.source, 0.0, 0.0, 0.0)


AUTOSCALERS = Kind(
    "HorizontalPodAutoscaler",
    "horizontalpodautoscalers",
    "autoscaling/v2",
    ("hpa",),
    in_all=True,
    look=Look.HEALTH,
    items=_items,
    body=_body,
    columns=("Name", "Reference", "Targets", "MinPods", "MaxPods", "Replicas", "Age"),
    cells=_cells,
    schema=schemas.Autoscaler,
    create=_create,
    update=_update,
    delete=_delete,
)
