"""The containers of a pod."""

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import PROTOCOLS, Causes, members
from incident_env.kube.api.validation.environment import check_environment
from incident_env.kube.api.validation.probes import PROBES, check_probes_and_hooks
from incident_env.kube.api.validation.resources import check_requirements
from incident_env.kube.api.validation.security import check_container_security


def check_containers(causes: Causes, spec: Object, path: str, volumes: set[str]) -> None:
    causes.present(spec, path, "containers")
    seen: set[str] = set()
    host_ports: set[str] = set()
    grace_s = spec["terminationGracePeriodSeconds"]
    for container, at in members(spec, "containers", path):
        _check_container(causes, container, at, volumes)
        causes.unique(f"{at}.name", container["name"], seen)
        check_probes_and_hooks(causes, container, at, grace_s)
        _check_ports(causes, container, at, host_ports)
    for container, at in members(spec, "initContainers", path):
        _check_container(causes, container, at, volumes)
        causes.unique(f"{at}.name", container["name"], seen)
        _check_ports(causes, container, at, set())
        if container.get("restartPolicy") == "Always":
            check_probes_and_hooks(causes, container, at, grace_s)
            continue
        for field in ("lifecycle", *PROBES):
            if field in container:
                causes.forbidden(
                    f"{at}.{field}", "may not be set for init containers without restartPolicy=Always"
                )


def _check_container(causes: Causes, container: Object, path: str, volumes: set[str]) -> None:
    causes.needed_form(f"{path}.name", container["name"], names.label)
    causes.present(container, path, "image")
    causes.optional_choice(container, "terminationMessagePolicy", path, ("File", "FallbackToLogsOnError"))
    check_environment(causes, container, path)
    if "volumeMounts" in container:
        _check_mounts(causes, container, path, volumes)
    for device, at in members(container, "volumeDevices", path):
        causes.present(device, at, "name", "devicePath")
        if device["name"] not in volumes:
            causes.not_found(f"{at}.name", device["name"])
    causes.optional_choice(container, "imagePullPolicy", path, ("Always", "IfNotPresent", "Never"))
    check_requirements(causes, container["resources"], f"{path}.resources")
    for policy in container.get("resizePolicy", ()):
        causes.needed_choice(f"{path}.resizePolicy", policy["resourceName"], ("cpu", "memory"))
        causes.needed_choice(
            f"{path}.resizePolicy", policy["restartPolicy"], ("NotRequired", "RestartContainer")
        )
    if "securityContext" in container:
        check_container_security(causes, container["securityContext"], f"{path}.securityContext")


def _check_ports(causes: Causes, container: Object, path: str, host_ports: set[str]) -> None:
    seen: set[str] = set()
    for port, at in members(container, "ports", path):
        if "name" in port:
            causes.form(f"{at}.name", port["name"], names.port_name)
            causes.unique(f"{at}.name", port["name"], seen)
        if port["containerPort"]:
            causes.port(f"{at}.containerPort", port["containerPort"])
        else:
            causes.required(f"{at}.containerPort")
        if "hostPort" in port:
            causes.port(f"{at}.hostPort", port["hostPort"])
            causes.unique(
                f"{at}.hostPort",
                f"{port['protocol']}/{port.get('hostIP', '')}/{port['hostPort']}",
                host_ports,
            )
        causes.choice(f"{at}.protocol", port["protocol"], PROTOCOLS)


def _check_mounts(causes: Causes, container: Object, path: str, volumes: set[str]) -> None:
    taken = set()
    for mount, at in members(container, "volumeMounts", path):
        causes.present(mount, at, "name", "mountPath")
        if mount["name"] not in volumes:
            causes.not_found(f"{at}.name", mount["name"])
        if mount["mountPath"] in taken:
            causes.invalid(f"{at}.mountPath", mount["mountPath"], "must be unique")
        taken.add(mount["mountPath"])
        for field in ("subPath", "subPathExpr"):
            causes.optional_form(mount, field, f"{path}.volumeMounts", names.inner_path)
        if "subPath" in mount and "subPathExpr" in mount:
            causes.invalid(
                f"{at}.subPathExpr", mount["subPathExpr"], "subPathExpr and subPath are mutually exclusive"
            )
        causes.optional_choice(
            mount, "mountPropagation", f"{path}.volumeMounts", ("Bidirectional", "HostToContainer", "None")
        )
        causes.optional_choice(
            mount, "recursiveReadOnly", f"{path}.volumeMounts", ("Disabled", "Enabled", "IfPossible")
        )
        if mount.get("mountPropagation") == "Bidirectional" and not container.get("securityContext", {}).get(
            "privileged"
        ):
            detail = "Bidirectional mount propagation is available only to privileged containers"
            causes.forbidden(f"{path}.volumeMounts.mountPropagation", detail)
