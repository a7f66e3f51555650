"""The Pod Security Standards, at the level that a namespace's label enforces."""

from collections.abc import Callable, Iterable, Iterator

from incident_env.kube.api.objects import NOTHING, Object, dig, labels_of
from incident_env.kube.api.status import Forbidden, Invalid, quoted
from incident_env.kube.state.needs import all_containers

ENFORCE = "pod-security.kubernetes.io/enforce"

_LEVELS = ("privileged", "baseline", "restricted")
_USUAL_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)


def check_level(namespace: Object) -> None:
    if (level := labels_of(namespace).get(ENFORCE, "baseline")) not in _LEVELS:
        complaint = f"Invalid value: {quoted(level)}: must be one of {', '.join(_LEVELS)}"
        raise Invalid(f"metadata.labels[{ENFORCE}]", complaint)


def check_pod_security(namespace: Object, spec: Object) -> None:
    level = labels_of(namespace).get(ENFORCE, "privileged")
    if level == "privileged":
        return
    if found := [*_baseline(spec, level), *(_restricted(spec) if level == "restricted" else ())]:
        version = labels_of(namespace).get(f"{ENFORCE}-version", "latest")
        raise Forbidden(f'violates PodSecurity "{level}:{version}": {", ".join(found)}')


def _listed(noun: str, names: Iterable[str]) -> str:
    """Empty, if there are no names."""
    each = [*map(quoted, names)]
    return f"{noun}{'s' * (len(each) > 1)} {', '.join(each)}" if each else ""


def _containers(spec: Object, offends: Callable[[Object], object]) -> str:
    """Those whose security contexts offend."""
    return _listed(
        "container",
        (each["name"] for each in all_containers(spec) if offends(each.get("securityContext", {}))),
    )


def _added(context: Object, allowed: tuple[str, ...]) -> list[str]:
    return [each for each in dig(context, "capabilities", "add", default=()) if each not in allowed]


def _capabilities(spec: Object, allowed: tuple[str, ...]) -> str:
    added = sorted(
        {name for each in all_containers(spec) for name in _added(each.get("securityContext", {}), allowed)}
    )
    who = _containers(spec, lambda context: _added(context, allowed))
    return (
        who and f"{who} must not include {', '.join(map(quoted, added))} in securityContext.capabilities.add"
    )


def _baseline(spec: Object, level: str) -> Iterator[str]:
    """At the restricted level, stricter checks take the place of some."""
    if level == "baseline" and (said := _capabilities(spec, _USUAL_CAPABILITIES)):
        yield f"non-default capabilities ({said})"
    if shared := [f"{field}=true" for field in ("hostNetwork", "hostPID", "hostIPC") if spec.get(field)]:
        yield f"host namespaces ({', '.join(shared)})"
    volumes = _listed("volume", (each["name"] for each in spec.get("volumes", ()) if "hostPath" in each))
    if level == "baseline" and volumes:
        yield f"hostPath volumes ({volumes})"
    ports = {
        each["name"]: own
        for each in all_containers(spec)
        if (own := [port["hostPort"] for port in each.get("ports", ()) if port.get("hostPort")])
    }
    if ports:
        numbers = sorted({str(number) for own in ports.values() for number in own})
        yield f"hostPort ({_listed('container', ports)} use{'s' * (len(ports) == 1)} hostPort{'s' * (len(numbers) > 1)} {', '.join(numbers)})"
    if who := _containers(spec, lambda context: context.get("privileged")):
        yield f"privileged ({who} must not set securityContext.privileged=true)"


def _restricted(spec: Object) -> Iterator[str]:
    shared = spec.get("securityContext", NOTHING)
    if who := _containers(spec, lambda context: context.get("allowPrivilegeEscalation", True)):
        yield f"allowPrivilegeEscalation != false ({who} must set securityContext.allowPrivilegeEscalation=false)"
    who = _containers(spec, lambda context: "ALL" not in dig(context, "capabilities", "drop", default=()))
    said = [
        who and f'{who} must set securityContext.capabilities.drop=["ALL"]',
        _capabilities(spec, ("NET_BIND_SERVICE",)),
    ]
    if any(said):
        yield f"unrestricted capabilities ({'; '.join(filter(None, said))})"
    if names := [each["name"] for each in spec.get("volumes", ()) if "hostPath" in each]:
        yield f'restricted volume types ({_listed("volume", names)} use{"s" * (len(names) == 1)} restricted volume type "hostPath")'
    if who := _containers(spec, lambda context: not context.get("runAsNonRoot", shared.get("runAsNonRoot"))):
        yield f"runAsNonRoot != true (pod or {who} must set securityContext.runAsNonRoot=true)"
    if (
        who := "pod"
        if shared.get("runAsUser") == 0
        else _containers(spec, lambda context: context.get("runAsUser") == 0)
    ):
        yield f"runAsUser=0 ({who} must not set runAsUser=0)"
    usual = dig(shared, "seccompProfile", "type", default="Unconfined")
    if who := _containers(
        spec, lambda context: dig(context, "seccompProfile", "type", default=usual) == "Unconfined"
    ):
        yield f'seccompProfile (pod or {who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")'
