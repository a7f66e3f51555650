"""Where pods may run: affinity, spread, tolerations, nodes and priority classes."""

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_labels, check_selector, check_set_operator

PREEMPTION_POLICIES = ("PreemptLowerPriority", "Never")

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_SYSTEM_PRIORITIES = {"system-node-critical": 2_000_001_000, "system-cluster-critical": 2_000_000_000}


def check_placement(causes: Causes, spec: Object, path: str) -> None:
    if "nodeSelector" in spec:
        check_labels(causes, spec["nodeSelector"], f"{path}.nodeSelector")
    for side, terms in spec.get("affinity", {}).items():
        check = _check_node_affinity if side == "nodeAffinity" else _check_pod_affinity
        check(causes, terms, f"{path}.affinity.{side}")
    gates: set[str] = set()
    for gate, at in members(spec, "schedulingGates", path):
        causes.form(at, gate["name"], names.qualified)
        causes.unique(at, gate["name"], gates)
    if "topologySpreadConstraints" in spec:
        _check_spread(causes, spec, path)
    for toleration, at in members(spec, "tolerations", path):
        _check_toleration(causes, toleration, at)


def check_node_selector(causes: Causes, selector: Object, path: str) -> None:
    if not selector["nodeSelectorTerms"]:
        causes.required(f"{path}.nodeSelectorTerms", "must have at least one node selector term")
    for term, at in members(selector, "nodeSelectorTerms", path):
        _check_node_term(causes, term, at, is_required=True)


def _check_node_term(causes: Causes, term: Object, path: str, *, is_required: bool) -> None:
    for expression, at in members(term, "matchExpressions", path):
        if expression["operator"] in ("Gt", "Lt"):
            if len(expression.get("values", ())) != 1:
                causes.required(
                    f"{at}.values", "must be specified single value when `operator` is 'Lt' or 'Gt'"
                )
        elif not check_set_operator(causes, expression, at):
            causes.invalid(f"{at}.operator", expression["operator"], "not a valid selector operator")
        causes.form(f"{at}.key", expression["key"], names.qualified)
        for value, value_at in members(expression, "values", at) if is_required else ():
            causes.form(value_at, value, names.label_value)
    for expression, at in members(term, "matchFields", path):
        _check_node_field(causes, expression, at)


def _check_node_field(causes: Causes, expression: Object, path: str) -> None:
    if expression["operator"] not in ("In", "NotIn"):
        causes.invalid(f"{path}.operator", expression["operator"], "not a valid selector operator")
    elif len(expression.get("values", ())) != 1:
        causes.required(
            f"{path}.values",
            "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
        )
    if expression["key"] != "metadata.name":
        causes.invalid(f"{path}.key", expression["key"], "not a valid field selector key")
    else:
        for value, at in members(expression, "values", path):
            causes.form(at, value, names.subdomain)


def _check_weight(causes: Causes, preference: Object, path: str) -> None:
    if not 1 <= preference["weight"] <= 100:
        causes.invalid(f"{path}.weight", preference["weight"], "must be in the range 1-100")


def _check_node_affinity(causes: Causes, affinity: Object, path: str) -> None:
    if _REQUIRED in affinity:
        check_node_selector(causes, affinity[_REQUIRED], f"{path}.{_REQUIRED}")
    for preference, at in members(affinity, _PREFERRED, path):
        _check_weight(causes, preference, at)
        _check_node_term(causes, preference["preference"], f"{at}.preference", is_required=False)


def _check_pod_affinity(causes: Causes, affinity: Object, path: str) -> None:
    for term, at in members(affinity, _REQUIRED, path):
        _check_pod_term(causes, term, at)
    for preference, at in members(affinity, _PREFERRED, path):
        _check_weight(causes, preference, at)
        _check_pod_term(causes, preference["podAffinityTerm"], f"{at}.podAffinityTerm")


def _check_pod_term(causes: Causes, term: Object, path: str) -> None:
    for field in ("labelSelector", "namespaceSelector"):
        check_selector(causes, term.get(field), f"{path}.{field}")
    for namespace in term.get("namespaces", ()):
        causes.form(f"{path}.namespace", namespace, names.label)
    _check_label_keys(causes, term, path)
    if not term["topologyKey"]:
        causes.required(f"{path}.topologyKey", "can not be empty")
    causes.form(f"{path}.topologyKey", term["topologyKey"], names.qualified)


def _check_label_keys(causes: Causes, term: Object, path: str) -> None:
    for field in ("matchLabelKeys", "mismatchLabelKeys"):
        if field in term and "labelSelector" not in term:
            causes.forbidden(f"{path}.{field}", "must not be specified when labelSelector is not set")
        else:
            for key, at in members(term, field, path):
                causes.form(at, key, names.qualified)


def _check_spread(causes: Causes, spec: Object, path: str) -> None:
    constraints = spec["topologySpreadConstraints"]
    last = {(each["topologyKey"], each["whenUnsatisfiable"]): index for index, each in enumerate(constraints)}
    for index, (constraint, at) in enumerate(members(spec, "topologySpreadConstraints", path)):
        key, action = constraint["topologyKey"], constraint["whenUnsatisfiable"]
        for field in ("maxSkew", "minDomains"):
            if constraint.get(field, 1) <= 0:
                causes.invalid(f"{at}.{field}", constraint[field], "must be greater than zero")
        if not key:
            causes.required(f"{at}.topologyKey", "can not be empty")
        causes.choice(f"{at}.whenUnsatisfiable", action, ("DoNotSchedule", "ScheduleAnyway"))
        if last[key, action] != index:
            causes.duplicate(f"{at}.{{topologyKey, whenUnsatisfiable}}", f"{{{key}, {action}}}")
        if "minDomains" in constraint and action != "DoNotSchedule":
            detail = f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}"
            causes.invalid(f"{at}.minDomains", constraint["minDomains"], detail)
        for field in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            causes.optional_choice(constraint, field, at, ("Honor", "Ignore"))
        _check_label_keys(causes, constraint, at)
        check_selector(causes, constraint.get("labelSelector"), f"{at}.labelSelector")


def _check_toleration(causes: Causes, toleration: Object, path: str) -> None:
    operator, value = toleration.get("operator", ""), toleration.get("value", "")
    causes.optional_form(toleration, "key", path, names.qualified)
    if "key" not in toleration and operator != "Exists":
        detail = 'operator must be Exists when `key` is empty, which means "match all values and all keys"'
        causes.invalid(f"{path}.operator", operator, detail)
    if "tolerationSeconds" in toleration and toleration.get("effect") != "NoExecute":
        detail = "effect must be 'NoExecute' when `tolerationSeconds` is set"
        causes.invalid(f"{path}.effect", toleration.get("effect", ""), detail)
    if operator in ("", "Equal") and (complaints := names.label_value(value)):
        causes.invalid(f"{path}.operator", value, ";".join(complaints))
    if operator == "Exists" and value:
        causes.invalid(f"{path}.operator", toleration, "value must be empty when `operator` is 'Exists'")
    causes.optional_choice(toleration, "operator", path, ("Equal", "Exists"))
    causes.optional_choice(toleration, "effect", path, _EFFECTS)


def check_node(causes: Causes, node: Object, old: Object | None) -> None:
    spec, seen = node["spec"], set()
    for taint, at in members(spec, "taints", "metadata"):  # The server does name this wrong path.
        causes.form(f"{at}.key", taint["key"], names.qualified)
        if complaints := names.label_value(taint.get("value", "")):
            causes.invalid(f"{at}.value", taint["value"], ";".join(complaints))
        causes.needed_choice(f"{at}.effect", taint["effect"], _EFFECTS)
        if (taint["key"], taint["effect"]) in seen:
            causes.duplicate(at, taint, "taints must be unique by key and effect pair")
        seen.add((taint["key"], taint["effect"]))
    for block, at in members(spec, "podCIDRs", "spec"):
        causes.form(at, block, names.cidr)
    if len(blocks := spec.get("podCIDRs", ())) > len({":" in block for block in blocks}):
        causes.invalid("spec.podCIDRs", blocks, "may specify no more than one CIDR for each IP family")
    for field in ("podCIDRs", "providerID"):
        if old and field in old["spec"] and spec.get(field) != old["spec"][field]:
            causes.forbidden(
                f"spec.{field}",
                f'node updates may not change {field.removesuffix("s")} except from "" to valid',
            )


def check_priority_class(causes: Causes, whole: Object, old: Object | None) -> None:
    name = whole["metadata"].get("name", "")
    if name.startswith("system-"):
        if _SYSTEM_PRIORITIES.get(name) != whole["value"] and old is None:
            detail = "priority class names with 'system-' prefix are reserved for system use only. error: "
            causes.forbidden("metadata.name", f"{detail}{name} is not a known system priority class")
    elif whole["value"] > 1_000_000_000:
        causes.forbidden("value", "maximum allowed value of a user defined priority is 1000000000")
    if old is None:
        causes.needed_choice("preemptionPolicy", whole["preemptionPolicy"], PREEMPTION_POLICIES)
    else:
        if whole["value"] != old["value"]:
            causes.forbidden("value", "may not be changed in an update.")
        causes.immutable(whole, old, "", "preemptionPolicy")
