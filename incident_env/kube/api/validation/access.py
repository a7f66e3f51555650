"""Roles and their bindings."""

from incident_env.kube.api.defaults.structs import RBAC_GROUP
from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_selector


def check_role(causes: Causes, role: Object, old: Object | None) -> None:
    for rule, at in members(role, "rules", ""):
        _check_rule(causes, rule, at, is_namespaced=role["kind"] == "Role")
    if "aggregationRule" in role:
        if not role["aggregationRule"]:
            detail = "at least one clusterRoleSelector required if aggregationRule is non-nil"
            causes.required("aggregationRule.clusterRoleSelectors", detail)
        for selector, at in members(role["aggregationRule"], "clusterRoleSelectors", "aggregationRule"):
            if not check_selector(causes, selector, at):
                causes.invalid(at, selector, "invalid label selector.")


def _check_rule(causes: Causes, rule: Object, path: str, *, is_namespaced: bool) -> None:
    if not rule["verbs"]:
        causes.required(f"{path}.verbs", "verbs must contain at least one value")
    if urls := rule.get("nonResourceURLs"):
        if is_namespaced:
            causes.invalid(
                f"{path}.nonResourceURLs", urls, "namespaced rules cannot apply to non-resource URLs"
            )
        if rule.keys() & {"apiGroups", "resources", "resourceNames"}:
            causes.invalid(
                f"{path}.nonResourceURLs",
                urls,
                "rules cannot apply to both regular resources and non-resource URLs",
            )
        return
    for field, what in (("apiGroups", "api group"), ("resources", "resource")):
        if field not in rule:
            causes.required(f"{path}.{field}", f"resource rules must supply at least one {what}")


def check_binding(causes: Causes, binding: Object, old: Object | None) -> None:
    reference, is_namespaced = binding["roleRef"], binding["kind"] == "RoleBinding"
    causes.choice("roleRef.apiGroup", reference["apiGroup"], (RBAC_GROUP,))
    causes.choice(
        "roleRef.kind", reference["kind"], ("Role", "ClusterRole") if is_namespaced else ("ClusterRole",)
    )
    causes.needed_form("roleRef.name", reference["name"], names.path_segment)
    for subject, at in members(binding, "subjects", ""):
        causes.present(subject, at, "name")
        causes.choice(f"{at}.kind", subject["kind"], ("ServiceAccount", "User", "Group"))
        if subject["kind"] == "ServiceAccount":
            if subject["name"]:
                causes.form(f"{at}.name", subject["name"], names.subdomain)
            causes.optional_choice(subject, "apiGroup", at, ("",))
            if not is_namespaced:
                causes.present(subject, at, "namespace")
        elif subject["kind"] in ("User", "Group"):
            causes.optional_choice(subject, "apiGroup", at, (RBAC_GROUP,))
    if old and reference != old["roleRef"]:
        causes.invalid("roleRef", reference, "cannot change roleRef")
