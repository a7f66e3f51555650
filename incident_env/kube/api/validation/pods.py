"""Pods and their templates."""

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.containers import check_containers
from incident_env.kube.api.validation.metadata import check_labels_and_annotations
from incident_env.kube.api.validation.resources import check_requirements
from incident_env.kube.api.validation.scheduling import PREEMPTION_POLICIES, check_placement
from incident_env.kube.api.validation.security import check_pod_security
from incident_env.kube.api.validation.volumes import check_volumes

_NAMES = {
    "serviceAccountName": names.subdomain,
    "nodeName": names.subdomain,
    "hostname": names.label,
    "subdomain": names.label,
    "priorityClassName": names.subdomain,
    "runtimeClassName": names.subdomain,
}
_FROZEN = (
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"
    "`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"
    "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"
)


def check_template(causes: Causes, template: Object, path: str) -> None:
    check_labels_and_annotations(causes, template["metadata"], path)
    _check_spec(causes, template["spec"], f"{path}.spec")
    if "ephemeralContainers" in template["spec"]:
        causes.forbidden(
            f"{path}.spec.ephemeralContainers", "ephemeral containers not allowed in pod template"
        )


def check_pod(causes: Causes, pod: Object, old: Object | None) -> None:
    spec = pod["spec"]
    if old and spec is old["spec"]:
        return
    _check_spec(causes, spec, "spec")
    for field in ("containers", "initContainers"):
        for container, at in members(spec, field, "spec"):
            if (image := container.get("image", "")) != image.strip():
                causes.invalid(f"{at}.image", image, "must not have leading or trailing whitespace")
    for volume, at in members(spec, "volumes", "spec") if "serviceAccountName" not in spec else ():
        for source, source_at in members(volume.get("projected", {}), "sources", f"{at}.projected"):
            if "serviceAccountToken" in source:
                causes.forbidden(
                    f"{source_at}.serviceAccountToken",
                    "must not be specified when serviceAccountName is not set",
                )
    if old:
        _check_update(causes, spec, old["spec"])
    else:
        _check_creation(causes, spec)


def _check_creation(causes: Causes, spec: Object) -> None:
    if "ephemeralContainers" in spec:
        causes.forbidden(
            "spec.ephemeralContainers", "cannot be set on create; use the ephemeralcontainers updates instead"
        )
    if "nodeName" in spec and "schedulingGates" in spec:
        causes.forbidden("spec.nodeName", "cannot be set until all schedulingGates have been cleared")


def _check_spec(causes: Causes, spec: Object, path: str) -> None:
    check_containers(causes, spec, path, check_volumes(causes, spec, path))
    causes.choice(f"{path}.restartPolicy", spec["restartPolicy"], ("Always", "OnFailure", "Never"))
    _check_network(causes, spec, path)
    if spec["securityContext"]:
        check_pod_security(causes, spec["securityContext"], f"{path}.securityContext")
    check_placement(causes, spec, path)
    for gate, at in members(spec, "readinessGates", path):
        causes.form(f"{at}.conditionType", gate["conditionType"], names.qualified)
    for field, rule in _NAMES.items():
        if field in spec:
            causes.form(f"{path}.{field}", spec[field], rule)
    if "activeDeadlineSeconds" in spec:
        causes.between(f"{path}.activeDeadlineSeconds", spec["activeDeadlineSeconds"], 1, 2**31 - 1)
    if "preemptionPolicy" in spec:
        causes.needed_choice(f"{path}.preemptionPolicy", spec["preemptionPolicy"], PREEMPTION_POLICIES)
    _check_runtime(causes, spec, path)


def _check_runtime(causes: Causes, spec: Object, path: str) -> None:
    if "resources" in spec:
        check_requirements(causes, spec["resources"], f"{path}.resources")
    if "overhead" in spec:
        check_requirements(causes, {"limits": spec["overhead"]}, f"{path}.overhead")
    if "os" in spec and spec["os"]["name"]:
        causes.choice(f"{path}.os", spec["os"]["name"], ("linux", "windows"))
    elif "os" in spec:
        causes.required(f"{path}.os.name")
    if spec.get("shareProcessNamespace") and spec.get("hostPID"):
        causes.invalid(
            f"{path}.shareProcessNamespace", True, "ShareProcessNamespace and HostPID cannot both be enabled"
        )


def _check_network(causes: Causes, spec: Object, path: str) -> None:
    causes.choice(
        f"{path}.dnsPolicy", spec["dnsPolicy"], ("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None")
    )
    if "dnsConfig" in spec:
        _check_resolver(causes, spec["dnsConfig"], f"{path}.dnsConfig", is_alone=spec["dnsPolicy"] == "None")
    elif spec["dnsPolicy"] == "None":
        causes.required(f"{path}.dnsConfig", "must provide `dnsConfig` when `dnsPolicy` is None")
    for alias, at in members(spec, "hostAliases", path):
        causes.form(f"{at}.ip", alias["ip"], names.ip)
        for hostname, name_at in members(alias, "hostnames", at):
            causes.form(name_at, hostname, names.subdomain)
    for container, at in members(spec, "containers", path) if spec.get("hostNetwork") else ():
        for port, port_at in members(container, "ports", at):
            if port.get("hostPort", port["containerPort"]) != port["containerPort"]:
                causes.invalid(
                    f"{port_at}.hostPort",
                    port["hostPort"],
                    "must match `containerPort` when `hostNetwork` is true",
                )


def _check_resolver(causes: Causes, config: Object, path: str, *, is_alone: bool) -> None:
    if is_alone and "nameservers" not in config:
        causes.required(
            f"{path}.nameservers", "must provide at least one DNS nameserver when `dnsPolicy` is None"
        )
        return
    for field, most, what in (("nameservers", 3, "nameservers"), ("searches", 32, "search paths")):
        if len(config.get(field, ())) > most:
            causes.invalid(f"{path}.{field}", config[field], f"must not have more than {most} {what}")
    for server, at in members(config, "nameservers", path):
        causes.form(at, server, names.ip)
    for domain, at in members(config, "searches", path):
        if domain != ".":
            causes.form(at, domain.removesuffix("."), names.search_domain)
    for option, at in members(config, "options", path):
        if "name" not in option:
            causes.required(at, "must not be empty")


def _check_update(causes: Causes, spec: Object, old: Object) -> None:
    for field in ("containers", "initContainers"):
        if len(spec.get(field, ())) != len(old.get(field, ())):
            causes.forbidden(f"spec.{field}", "pod updates may not add or remove containers")
            return
    deadline, old_deadline = spec.get("activeDeadlineSeconds"), old.get("activeDeadlineSeconds")
    if old_deadline is not None and deadline is None:
        causes.invalid(
            "spec.activeDeadlineSeconds", None, "must not update from a positive integer to nil value"
        )
    elif old_deadline is not None and deadline > old_deadline:
        causes.invalid("spec.activeDeadlineSeconds", deadline, "must be less than or equal to previous value")
        return
    if not _tolerated(old) <= _tolerated(spec):
        causes.forbidden(
            "spec.tolerations", "existing toleration can not be modified except its tolerationSeconds"
        )
    gates = {gate["name"] for gate in old.get("schedulingGates", ())}
    for gate, at in members(spec, "schedulingGates", "spec"):
        if gate["name"] not in gates:
            causes.forbidden(
                f"{at}.name", f"only deletion is allowed, but found new scheduling gate '{gate['name']}'"
            )
    if _frozen_part(spec, old) != _frozen_part(old, old):
        causes.forbidden("spec", _FROZEN)


def _tolerated(spec: Object) -> set[tuple[str | None, ...]]:
    return {
        tuple(map(each.get, ("key", "operator", "value", "effect"))) for each in spec.get("tolerations", ())
    }


def _frozen_part(spec: Object, old: Object) -> Object:
    frozen = spec | dict.fromkeys(("activeDeadlineSeconds", "tolerations", "schedulingGates"))
    for field in ("containers", "initContainers"):
        frozen[field] = [container | {"image": None} for container in spec.get(field, ())]
    if "schedulingGates" in old:  # A gated pod may still be narrowed to fewer nodes.
        frozen["nodeSelector"] = {
            key: spec.get("nodeSelector", {}).get(key) for key in old.get("nodeSelector", ())
        }
    return frozen
