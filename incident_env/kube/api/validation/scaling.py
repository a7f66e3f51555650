"""How many pods there may be: autoscalers and disruption budgets."""

from incident_env.kube.api.objects import Object
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_selector

# Each type of metric and its field, in the order in which the server looks for them.
_SOURCES = {
    "Object": "object",
    "External": "external",
    "Pods": "pods",
    "Resource": "resource",
    "ContainerResource": "containerResource",
}


def check_budget(causes: Causes, budget: Object, old: Object | None) -> None:
    spec = budget["spec"]
    if "minAvailable" in spec and "maxUnavailable" in spec:
        causes.invalid("spec", spec, "minAvailable and maxUnavailable cannot be both set")
    for field in ("minAvailable", "maxUnavailable"):
        if field in spec:
            causes.count_or_share(f"spec.{field}", spec[field])
    check_selector(causes, spec.get("selector"), "spec.selector")
    causes.optional_choice(spec, "unhealthyPodEvictionPolicy", "spec", ("AlwaysAllow", "IfHealthyBudget"))


def check_autoscaler(causes: Causes, whole: Object, old: Object | None) -> None:
    spec = whole["spec"]
    if spec["minReplicas"] < 1:
        causes.invalid("spec.minReplicas", spec["minReplicas"], "must be greater than or equal to 1")
    if spec["maxReplicas"] < 1:
        causes.invalid("spec.maxReplicas", spec["maxReplicas"], "must be greater than 0")
    if spec["maxReplicas"] < spec["minReplicas"]:
        causes.invalid(
            "spec.maxReplicas", spec["maxReplicas"], "must be greater than or equal to `minReplicas`"
        )
    _check_reference(causes, spec["scaleTargetRef"], "spec.scaleTargetRef")
    version = spec["scaleTargetRef"].get("apiVersion", "")
    is_same = old and old["spec"]["scaleTargetRef"] == spec["scaleTargetRef"]
    if not (
        version.rpartition("/")[0] or is_same or spec["scaleTargetRef"]["kind"] == "ReplicationController"
    ):
        causes.invalid("spec.scaleTargetRef.apiVersion", version, "apiVersion must specify API group")
    for metric, at in members(spec, "metrics", "spec"):
        _check_metric(causes, metric, at)
    if spec["minReplicas"] == 0 and not any(
        metric["type"] in ("Object", "External") for metric in spec["metrics"]
    ):
        causes.forbidden(
            "spec.metrics",
            "must specify at least one Object or External metric to support scaling to zero replicas",
        )
    for direction, rules in spec.get("behavior", {}).items():
        _check_behavior(causes, rules, f"spec.behavior.{direction}")


def _check_reference(causes: Causes, reference: Object, path: str) -> None:
    for field in ("kind", "name"):
        causes.needed_form(f"{path}.{field}", reference[field], names.path_segment)


def _check_metric(causes: Causes, metric: Object, path: str) -> None:
    if not metric["type"]:
        causes.required(f"{path}.type", "must specify a metric source type")
    causes.choice(f"{path}.type", metric["type"], sorted(_SOURCES))
    given, expected = [field for field in _SOURCES.values() if field in metric], _SOURCES.get(metric["type"])
    if given:
        _check_source(causes, given[0], metric[given[0]], f"{path}.{given[0]}")
    if expected and expected not in metric:
        causes.required(f"{path}.{expected}", "must populate information for the given metric source")
    for field in given if len(given) > 1 else ():
        if field != expected:
            causes.forbidden(f"{path}.{field}", "must populate the given metric source only")


def _check_source(causes: Causes, field: str, source: Object, path: str) -> None:
    target = source["target"]
    _check_target(causes, target, f"{path}.target")
    if "metric" in source:
        causes.needed_form(
            f"{path}.metric.name", source["metric"]["name"], names.path_segment, "must specify a metric name"
        )
        if field == "object":
            _check_reference(causes, source["describedObject"], f"{path}.describedObject")
        if "averageValue" not in target and (field == "pods" or "value" not in target):
            detail = {
                "pods": "must specify a positive target averageValue",
                "object": "must set either a target value or averageValue",
            }
            causes.required(
                f"{path}.target.averageValue",
                detail.get(field, "must set either a target value for metric or a per-pod target"),
            )
        return
    if not source["name"]:
        causes.required(f"{path}.name", "must specify a resource name")
    if field == "containerResource":
        causes.needed_form(f"{path}.container", source["container"], names.label, "must specify a container")
    if "averageUtilization" not in target and "averageValue" not in target:
        causes.required(
            f"{path}.target.averageUtilization", "must set either a target raw value or a target utilization"
        )
    if "averageUtilization" in target and "averageValue" in target:
        causes.forbidden(
            f"{path}.target.averageValue", "may not set both a target raw value and a target utilization"
        )


def _check_target(causes: Causes, target: Object, path: str) -> None:
    if not target["type"]:
        causes.required(f"{path}.type", "must specify a metric target type")
    if target["type"] not in ("Utilization", "Value", "AverageValue"):
        causes.invalid(f"{path}.type", target["type"], "must be either Utilization, Value, or AverageValue")
    for field in ("value", "averageValue"):
        if field in target and amount(target[field]) <= 0:
            causes.invalid(f"{path}.{field}", target[field], "must be positive")
    if target.get("averageUtilization", 1) < 1:
        causes.invalid(f"{path}.averageUtilization", target["averageUtilization"], "must be greater than 0")


def _check_behavior(causes: Causes, rules: Object, path: str) -> None:
    if not 0 <= (window_s := rules.get("stabilizationWindowSeconds", 0)) <= 3600:
        detail = (
            "must be greater than or equal to zero" if window_s < 0 else "must be less than or equal to 3600"
        )
        causes.invalid(f"{path}.stabilizationWindowSeconds", window_s, detail)
    causes.optional_choice(rules, "selectPolicy", path, ("Disabled", "Max", "Min"))
    for policy, at in members(rules, "policies", path):
        causes.choice(f"{at}.type", policy["type"], ("Percent", "Pods"))
        for field in ("value", "periodSeconds"):
            if policy[field] <= 0:
                causes.invalid(f"{at}.{field}", policy[field], "must be greater than zero")
        if policy["periodSeconds"] > 1800:
            causes.invalid(
                f"{at}.periodSeconds", policy["periodSeconds"], "must be less than or equal to 1800"
            )
