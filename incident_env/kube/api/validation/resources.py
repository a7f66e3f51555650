"""Amounts of resources: in containers, in quotas and in limit ranges."""

from itertools import combinations

from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import NON_NEGATIVE, Causes, members
from incident_env.kube.api.validation.metadata import check_set_operator

_OF_CONTAINERS = {"cpu", "memory", "ephemeral-storage"}
_COUNTS = {"pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers"}
_COUNTS |= {"resourcequotas", "secrets", "configmaps", "persistentvolumeclaims"}
_OF_QUOTAS = {f"{side}{name}" for side in ("", "requests.", "limits.") for name in _OF_CONTAINERS}
_OF_QUOTAS |= _COUNTS | {"requests.storage"}
_HUGE_PAGES = ("hugepages-", "requests.hugepages-")

# The pairs of bounds whose complaint shows the upper one.
_SHOWING_UPPER = {("min", "defaultRequest"), ("default", "max")}

_OF_PODS = {"pods"} | {name for name in _OF_QUOTAS if name.endswith(("cpu", "memory"))}
_SCOPES = dict.fromkeys(("Terminating", "NotTerminating", "NotBestEffort", "PriorityClass"), _OF_PODS)
_SCOPES |= {"CrossNamespacePodAffinity": _OF_PODS, "BestEffort": {"pods"}}
_SCOPES |= {"VolumeAttributesClass": {"persistentvolumeclaims", "requests.storage"}}


def _is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource and not resource.startswith("requests.")


def _check_name(causes: Causes, resource: str, path: str, standard: set[str], of_what: str) -> None:
    if resource in standard:
        return
    causes.form(path, resource, names.qualified)
    if "/" not in resource and not resource.startswith(_HUGE_PAGES):
        if not names.qualified(resource) and resource not in _OF_QUOTAS and resource != "storage":
            causes.invalid(path, resource, "must be a standard resource type or fully qualified")
        if of_what:
            causes.invalid(path, resource, f"must be a standard resource for {of_what}")


def check_amount(causes: Causes, resource: str, quantity: str, path: str) -> None:
    if quantity.startswith("-"):
        causes.invalid(path, quantity, NON_NEGATIVE)
    if (resource in _COUNTS or _is_extended(resource)) and not amount(quantity).is_integer():
        causes.invalid(path, quantity, "must be an integer")


def check_requirements(causes: Causes, resources: Object, path: str) -> None:
    for side in ("limits", "requests"):
        for resource, quantity in resources.get(side, NOTHING).items():
            if resource not in _OF_CONTAINERS or quantity.startswith("-"):
                _check_name(causes, resource, f"{path}.{side}[{resource}]", _OF_CONTAINERS, "containers")
                check_amount(causes, resource, quantity, f"{path}.{side}[{resource}]")
    limits = resources.get("limits", NOTHING)
    for resource, request in resources.get("requests", NOTHING).items():
        limit, is_exact = limits.get(resource), _is_extended(resource) or resource.startswith("hugepages-")
        if limit is None:
            if is_exact:
                causes.required(f"{path}.limits", "Limit must be set for non overcommitable resources")
        elif is_exact and amount(request) != amount(limit):
            causes.invalid(f"{path}.requests", request, f"must be equal to {resource} limit of {limit}")
        elif amount(request) > amount(limit):
            causes.invalid(
                f"{path}.requests", request, f"must be less than or equal to {resource} limit of {limit}"
            )


def check_quota(causes: Causes, quota: Object, old: Object | None) -> None:
    spec = quota["spec"]
    hard = spec.get("hard", {})
    for resource, quantity in hard.items():
        _check_name(causes, resource, f"spec.hard[{resource}]", _OF_QUOTAS, "quota")
        check_amount(causes, resource, quantity, f"spec.hard[{resource}]")
    scopes = spec.get("scopes", [])
    _check_scopes(causes, scopes, hard, "spec.scopes")
    expressions, path = (
        spec.get("scopeSelector", {}).get("matchExpressions", []),
        "spec.scopeSelector.matchExpressions",
    )
    _check_scopes(causes, [each["scopeName"] for each in expressions], hard, path, ".scopeName")
    for expression in expressions:
        _check_scope_expression(causes, expression, path)
    if old and set(scopes) != set(old["spec"].get("scopes", ())):
        causes.invalid("spec.scopes", scopes or None, "field is immutable")


def _check_scopes(causes: Causes, scopes: list[str], hard: Object, path: str, field: str = "") -> None:
    for scope in dict.fromkeys(scopes):
        if scope not in _SCOPES:
            causes.invalid(path + field, scope if field else scopes, "unsupported scope")
        elif (hard.keys() & _OF_QUOTAS) - _SCOPES[scope]:
            causes.invalid(path, scopes, "unsupported scope applied to resource")
    for scope in ("BestEffort", "Terminating"):
        if scope in scopes and f"Not{scope}" in scopes:
            causes.invalid(path, scopes, "conflicting scopes")


def _check_scope_expression(causes: Causes, expression: Object, path: str) -> None:
    operator, scope = expression["operator"], expression["scopeName"]
    if scope in _SCOPES and not scope.endswith("Class") and operator != "Exists":
        scopes = (
            "ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, "
        )
        scopes += "ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity"
        causes.invalid(f"{path}.operator", operator, f"must be 'Exists' when scope is any of {scopes}")
    if operator in ("In", "NotIn") and "values" not in expression:
        causes.required(
            f"{path}.values",
            "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
        )
    elif operator in ("Exists", "DoesNotExist") and "values" in expression:
        detail = "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector"
        causes.invalid(f"{path}.values", expression["values"], detail)
    elif not check_set_operator(causes, expression, path):
        causes.invalid(f"{path}.operator", operator, "not a valid selector operator")


def check_limit_range(causes: Causes, limit_range: Object, old: Object | None) -> None:
    types: set[str] = set()
    for limit, path in members(limit_range["spec"], "limits", "spec"):
        subject = limit["type"]
        causes.form(f"{path}.type", subject, names.qualified)
        if (
            not names.qualified(subject)
            and "/" not in subject
            and subject not in ("Pod", "Container", "PersistentVolumeClaim")
        ):
            causes.invalid(f"{path}.type", subject, "must be a standard limit type or fully qualified")
        causes.unique(f"{path}.type", subject, types)
        for field in ("default", "defaultRequest"):
            if subject == "Pod" and field in limit:
                causes.forbidden(f"{path}.{field}", "may not be specified when `type` is 'Pod'")
        if subject == "PersistentVolumeClaim" and "storage" not in limit.get("min", {}) | limit.get(
            "max", {}
        ):
            causes.required(
                f"{path}.limits",
                "either minimum or maximum storage value is required, but neither was provided",
            )
        _check_bounds(causes, limit, path)


def _check_bounds(causes: Causes, limit: Object, path: str) -> None:
    # For each pair of bounds in rising order: the field that is blamed, and what is said.
    complaints = {
        ("min", "defaultRequest"): (
            "defaultRequest",
            "min value {} is greater than default request value {}",
        ),
        ("min", "default"): ("default", "min value {} is greater than default value {}"),
        ("min", "max"): ("min", "min value {} is greater than max value {}"),
        ("defaultRequest", "default"): (
            "defaultRequest",
            "default request value {} is greater than default limit value {}",
        ),
        ("defaultRequest", "max"): (
            "defaultRequest",
            "default request value {} is greater than max value {}",
        ),
        ("default", "max"): ("default", "default value {} is greater than max value {}"),
    }
    bounds = ("min", "max") if limit["type"] == "Pod" else ("min", "defaultRequest", "default", "max")
    of_what = "containers" if limit["type"] in ("Pod", "Container") else ""
    for field in (*bounds, "maxLimitRequestRatio"):
        for resource in limit.get(field, ()):
            _check_name(causes, resource, f"{path}.{field}[{resource}]", _OF_CONTAINERS, of_what)
    for lower, upper in combinations(bounds, 2):
        blamed, complaint = complaints[lower, upper]
        for resource, low in limit.get(lower, {}).items():
            if (high := limit.get(upper, {}).get(resource)) and amount(low) > amount(high):
                causes.invalid(
                    f"{path}.{blamed}[{resource}]",
                    high if (lower, upper) in _SHOWING_UPPER else low,
                    complaint.format(low, high),
                )
    for resource, ratio in limit.get("maxLimitRequestRatio", {}).items():
        at = f"{path}.maxLimitRequestRatio[{resource}]"
        low, high = (amount(limit.get(field, {}).get(resource, "0")) for field in ("min", "max"))
        if amount(ratio) < 1:
            causes.invalid(at, ratio, f"ratio {ratio} is less than 1")
        if low and resource in limit.get("max", ()) and amount(ratio) > high / low:
            causes.invalid(at, ratio, f"ratio {ratio} is greater than max/min = {high / low:f}")
