"""A container's variables, and the fields of its pod that they may show."""

import re

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members

_METADATA = ("metadata.name", "metadata.namespace", "metadata.uid")
IN_VARIABLES = (
    *_METADATA,
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
)
IN_FILES = ("metadata.annotations", "metadata.labels", *_METADATA)
_KNOWN = {*IN_VARIABLES, *IN_FILES, "spec.restartPolicy", "spec.schedulerName", "status.phase"}
_RESOURCES = [
    f"{side}.{name}" for side in ("limits", "requests") for name in ("cpu", "ephemeral-storage", "memory")
]
_SIZE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_SUBSCRIPT = re.compile(r"([^\[]*)\['(.*)'\]")


def check_environment(causes: Causes, container: Object, path: str) -> None:
    for variable, at in members(container, "env", path):
        causes.needed_form(f"{at}.name", variable["name"], names.variable_name)
        if "valueFrom" in variable:
            _check_source(causes, variable, f"{at}.valueFrom")
    for source, at in members(container, "envFrom", path):
        causes.optional_form(source, "prefix", at, names.variable_name)
        given = [field for field in ("configMapRef", "secretRef") if field in source]
        for field in given:
            causes.needed_form(f"{at}.{field}.name", source[field].get("name"), names.subdomain)
        if not given:
            causes.invalid(f"{path}.envFrom", "", "must specify one of: `configMapRef` or `secretRef`")
        elif len(given) > 1:
            causes.invalid(f"{path}.envFrom", "", "may not have more than one field specified at a time")


def _check_source(causes: Causes, variable: Object, path: str) -> None:
    source = variable["valueFrom"]
    if "fieldRef" in source:
        check_field_reference(causes, source["fieldRef"], f"{path}.fieldRef", IN_VARIABLES)
    if "resourceFieldRef" in source:
        check_resource_reference(causes, source["resourceFieldRef"], f"{path}.resourceFieldRef")
    for field in ("configMapKeyRef", "secretKeyRef"):
        if field in source:
            causes.form(f"{path}.{field}.name", source[field].get("name", ""), names.subdomain)
            causes.needed_form(f"{path}.{field}.key", source[field]["key"], names.config_key)
    if not source:
        causes.invalid(
            path,
            "",
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
        )
    elif "value" in variable:
        causes.invalid(path, "", "may not be specified when `value` is not empty")
    elif len(source) > 1:
        causes.invalid(path, "", "may not have more than one field specified at a time")


def check_field_reference(causes: Causes, reference: Object, path: str, allowed: tuple[str, ...]) -> None:
    field, at = reference["fieldPath"], f"{path}.fieldPath"
    subscript = _SUBSCRIPT.fullmatch(field)
    if not field:
        causes.required(at)
    elif reference["apiVersion"] != "v1":
        causes.invalid(
            at, field, f"error converting fieldPath: unsupported pod version: {reference['apiVersion']}"
        )
    elif subscript and subscript[1] in ("metadata.labels", "metadata.annotations"):
        causes.form(
            path, subscript[2] if subscript[1] == "metadata.labels" else subscript[2].lower(), names.qualified
        )
    elif field not in _KNOWN:
        causes.invalid(at, field, f"error converting fieldPath: field label not supported: {field}")
    else:
        causes.choice(at, field, allowed)


def check_resource_reference(causes: Causes, reference: Object, path: str) -> None:
    resource, divisor = reference["resource"], reference["divisor"]
    if ".hugepages-" not in resource:
        causes.needed_choice(f"{path}.resource", resource, _RESOURCES)
    if divisor != "0" and resource in _RESOURCES:
        name = resource.partition(".")[2].replace("ephemeral-", "local ephemeral ")
        allowed, listed = (
            (("1m", "1"), "1m and 1") if name == "cpu" else (_SIZE_DIVISORS, ", ".join(_SIZE_DIVISORS))
        )
        if divisor not in allowed:
            causes.invalid(
                f"{path}.divisor",
                resource,
                f"only divisor's values {listed} are supported with the {name} resource",
            )
