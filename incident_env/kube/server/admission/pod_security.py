"""The Pod Security Standards, at the level that a namespace's label enforces."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from incident_env.kube.api.objects import NOTHING, Object, dig, labels_of
from incident_env.kube.api.status import Forbidden, Invalid, quoted
from incident_env.kube.state.needs import all_containers

ENFORCE = "pod-security.kubernetes.io/enforce"

_LEVELS = ("privileged", "baseline", "restricted")
_SELINUX_TYPES = ("", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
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


def _setters(spec: Object, offends: Callable[[Object], object]) -> str:
    """The same, of a field that the pod's own security context has too."""
    who = "pod" * bool(offends(spec.get("securityContext", {}))), _containers(spec, offends)
    return " and ".join(filter(None, who))


def _unconfined(spec: Object, profile: str) -> str:
    return _setters(spec, lambda context: dig(context, profile, "type") == "Unconfined")


def _uses(used: Mapping[str, Collection[object]], noun: str, text: Callable[[object], str]) -> str:
    """What each container uses, as one sentence. It is empty if none uses anything."""
    names = [name for name, own in used.items() if own]
    values = sorted({text(each) for own in used.values() for each in own})
    verb, plural = "uses" if len(names) == 1 else "use", "s" * (len(values) > 1)
    return f"{_listed('container', names)} {verb} {noun}{plural} {', '.join(values)}" if names else ""


def _host_paths(spec: Object) -> list[str]:
    return [each["name"] for each in spec.get("volumes", ()) if "hostPath" in each]


def _baseline(spec: Object, level: str) -> Iterator[str]:
    """At the restricted level, stricter checks take the place of some."""
    if who := _unconfined(spec, "appArmorProfile"):
        yield f'forbidden AppArmor profile ({who} must not set AppArmor profile type to "Unconfined")'
    if level == "baseline" and (said := _capabilities(spec, _USUAL_CAPABILITIES)):
        yield f"non-default capabilities ({said})"
    yield from _host_use(spec, level)
    if who := _containers(spec, lambda context: context.get("privileged")):
        yield f"privileged ({who} must not set securityContext.privileged=true)"
    yield from _selinux(spec)
    if level == "baseline":
        yield from _unconfined_calls(spec)


def _host_use(spec: Object, level: str) -> Iterator[str]:
    if shared := [f"{field}=true" for field in ("hostNetwork", "hostPID", "hostIPC") if spec.get(field)]:
        yield f"host namespaces ({', '.join(shared)})"
    if level == "baseline" and (volumes := _listed("volume", _host_paths(spec))):
        yield f"hostPath volumes ({volumes})"
    ports, hosts = {}, {}
    for each in all_containers(spec):
        ports[each["name"]] = [port["hostPort"] for port in each.get("ports", ()) if port.get("hostPort")]
        handlers = *(each.get(probe) for probe in _PROBES), *each.get("lifecycle", NOTHING).values()
        named = (dig(handler, how, "host") for handler in handlers for how in ("httpGet", "tcpSocket"))
        hosts[each["name"]] = [*filter(None, named)]
    if said := _uses(ports, "hostPort", str):
        yield f"hostPort ({said})"
    if said := _uses(hosts, "probe or lifecycle host", quoted):
        yield f"probe or lifecycle host ({said})"


def _selinux(spec: Object) -> Iterator[str]:
    def objections(context: Object) -> list[str]:
        options = context.get("seLinuxOptions", NOTHING)
        sort = [] if options.get("type", "") in _SELINUX_TYPES else [f"type {quoted(options['type'])}"]
        return sort + [f"{field} may not be set" for field in ("user", "role") if options.get(field)]

    if who := _setters(spec, objections):
        contexts = (each.get("securityContext", {}) for each in (spec, *all_containers(spec)))
        said = "; ".join(dict.fromkeys(each for context in contexts for each in objections(context)))
        yield f"seLinuxOptions ({who} set forbidden securityContext.seLinuxOptions: {said})"


def _unconfined_calls(spec: Object) -> list[str]:
    who = _unconfined(spec, "seccompProfile")
    said = f'seccompProfile ({who} must not set securityContext.seccompProfile.type to "Unconfined")'
    return [said] if who else []


def _restricted(spec: Object) -> Iterator[str]:
    if who := _containers(spec, lambda context: context.get("allowPrivilegeEscalation", True)):
        field = "allowPrivilegeEscalation"
        yield f"{field} != false ({who} must set securityContext.{field}=false)"
    who = _containers(spec, lambda context: "ALL" not in dig(context, "capabilities", "drop", default=()))
    said = [
        who and f'{who} must set securityContext.capabilities.drop=["ALL"]',
        _capabilities(spec, ("NET_BIND_SERVICE",)),
    ]
    if any(said):
        yield f"unrestricted capabilities ({'; '.join(filter(None, said))})"
    if names := _host_paths(spec):
        subject = f"{_listed('volume', names)} use{'s' * (len(names) == 1)}"
        yield f'restricted volume types ({subject} restricted volume type "hostPath")'
    yield from _root(spec)
    usual = dig(spec, "securityContext", "seccompProfile")
    if unconfined := _unconfined_calls(spec):
        yield from unconfined
    elif who := _containers(spec, lambda context: not context.get("seccompProfile", usual)):
        wanted = 'securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"'
        yield f"seccompProfile (pod or {who} must set {wanted})"


def _root(spec: Object) -> Iterator[str]:
    usual = dig(spec, "securityContext", "runAsNonRoot")
    if who := _setters(spec, lambda context: context.get("runAsNonRoot") is False):
        yield f"runAsNonRoot != true ({who} must not set securityContext.runAsNonRoot=false)"
    elif who := _containers(spec, lambda context: not context.get("runAsNonRoot", usual)):
        yield f"runAsNonRoot != true (pod or {who} must set securityContext.runAsNonRoot=true)"
    if who := _setters(spec, lambda context: context.get("runAsUser") == 0):
        yield f"runAsUser=0 ({who} must not set runAsUser=0)"
