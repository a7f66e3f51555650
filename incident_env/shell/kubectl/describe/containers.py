"""The containers of a pod or of a template."""

import math
import re

from incident_env.kube.api.objects import NOTHING, Object, dig
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import quoted
from incident_env.kube.printing.cells import NONE
from incident_env.shell.kubectl.describe.lines import Lines, date, plain

_PROBES = {"Liveness": "livenessProbe", "Readiness": "readinessProbe", "Startup": "startupProbe"}
_MARK = re.compile(r"metadata\.(labels|annotations)\['(.*)'\]")


def containers(title: str, specs: list[Object], statuses: list[Object], pod: Object | None) -> Lines:
    """`pod` is None for a template."""
    by_name = {each["name"]: each for each in statuses}
    yield f"{'' if pod else '  '}{title}:"
    for spec in specs:
        yield f"{'  ' if pod else '   '}{spec['name']}:"
        status = by_name.get(spec["name"])
        yield from _program(spec, status)
        if status:
            yield from _status(status)
        for bound in ("limits", "requests"):
            if sizes := spec.get("resources", NOTHING).get(bound):
                yield f"    {bound.title()}:"
                yield from (f"      {name}:\t{size}" for name, size in sorted(sizes.items()))
        yield from (f"    {name}:\t{_probe(spec[field])}" for name, field in _PROBES.items() if field in spec)
        yield from _environment(spec, pod)
        yield from _mounts(spec)


def _program(spec: Object, status: Object | None) -> Lines:
    if status:
        yield f"    Container ID:\t{status.get('containerID', '')}"
    yield f"    Image:\t{spec.get('image', '')}"
    if status:
        yield f"    Image ID:\t{status.get('imageID', '')}"
    ports = spec.get("ports", ())
    for title, field in (("Port", "containerPort"), ("Host Port", "hostPort")):
        numbers = ", ".join(
            f"{port.get(field, 0)}/{port.get('protocol', '')}"
            + (f" ({port['name']})" if "name" in port else "")
            for port in ports
        )
        yield f"    {title}{'s' * (len(ports) > 1)}:\t{numbers or NONE}"
    if profile := dig(spec, "securityContext", "seccompProfile", "type"):
        yield f"    SeccompProfile:\t{profile}"
    for field in ("command", "args"):
        if spec.get(field):
            yield f"    {field.title()}:"
            yield from (f"      {line}" for word in spec[field] for line in word.split("\n"))


def _status(status: Object) -> Lines:
    yield from _state("State", status.get("state", {}))
    if "terminated" in status.get("lastState", NOTHING):
        yield from _state("Last State", status["lastState"])
    yield f"    Ready:\t{bool(status.get('ready'))}"
    yield f"    Restart Count:\t{status.get('restartCount', 0)}"


def _state(title: str, state: Object) -> Lines:
    if (ended := state.get("terminated")) is not None:
        yield f"    {title}:\tTerminated"
        yield from (
            f"      {each.title()}:\t{ended[each]}" for each in ("reason", "message") if ended.get(each)
        )
        yield f"      Exit Code:\t{ended.get('exitCode', 0)}"
        if ended.get("signal"):
            yield f"      Signal:\t{ended['signal']}"
        yield f"      Started:\t{date(ended.get('startedAt'))}"
        yield f"      Finished:\t{date(ended.get('finishedAt'))}"
    elif "running" in state:
        yield f"    {title}:\tRunning"
        yield f"      Started:\t{date(state['running'].get('startedAt'))}"
    else:
        yield f"    {title}:\tWaiting"
        if reason := dig(state, "waiting", "reason"):
            yield f"      Reason:\t{reason}"


def _probe(probe: Object) -> str:
    if http := probe.get("httpGet"):
        place = f"{http.get('host', '')}:{http['port']}/{http.get('path', '').removeprefix('/')}"
        check = f"http-get {http.get('scheme', '').lower()}://{place}"
    elif "exec" in probe:
        check = f"exec {plain(probe['exec'].get('command', []))}"
    elif grpc := probe.get("grpc"):
        check = f"grpc <pod>:{grpc['port']} {grpc.get('service') or ''}"
    elif tcp := probe.get("tcpSocket"):
        check = f"tcp-socket {tcp.get('host', '')}:{tcp['port']}"
    else:
        check = "unknown"
    delay, timeout, period = (
        probe.get(f"{each}Seconds", 0) for each in ("initialDelay", "timeout", "period")
    )
    counts = f"#success={probe.get('successThreshold', 0)} #failure={probe.get('failureThreshold', 0)}"
    return f"{check} delay={delay}s timeout={timeout}s period={period}s {counts}"


def _environment(spec: Object, pod: Object | None) -> Lines:
    if spec.get("envFrom"):
        yield "    Environment Variables from:"
    for each in spec.get("envFrom", ()):
        kind = "ConfigMap" if "configMapRef" in each else "Secret"
        source = each.get("configMapRef") or each.get("secretRef") or {}
        kind += f" with prefix '{each['prefix']}'" if each.get("prefix") else ""
        yield f"      {source.get('name', '')}\t{kind}\t{_optional(source)}"
    yield "    Environment:" if spec.get("env") else f"    Environment:\t{NONE}"
    for each in spec.get("env", ()):
        source = each.get("valueFrom")
        value = _reference(source, spec, pod) if source else each.get("value", "").replace("\n", "\n      \t")
        yield f"      {each['name']}:\t{value}"


def _optional(source: Object) -> str:
    return f"Optional: {plain(source.get('optional', False))}"


def _reference(source: Object, spec: Object, pod: Object | None) -> str:
    if field := source.get("fieldRef"):
        path = field["fieldPath"]
        return f"{_own_field(pod, path) if pod else ''} ({field.get('apiVersion', '')}:{path})"
    if field := source.get("resourceFieldRef"):
        size = amount(dig(spec, "resources", *field["resource"].split(".", 1), default=0))
        value = math.ceil(size / (amount(field.get("divisor", 1)) or 1))
        unbounded = not value and field["resource"] in ("limits.cpu", "limits.memory")
        return f"{'node allocatable' if unbounded else value} ({field['resource']})"
    key = source.get("secretKeyRef") or source.get("configMapKeyRef") or {}
    place = "in secret" if "secretKeyRef" in source else "of config map"
    return f"<set to the key '{key.get('key', '')}' {place} '{key.get('name', '')}'>\t{_optional(key)}"


def _own_field(pod: Object, path: str) -> str:
    """kubectl looks up only these."""
    if mark := _MARK.fullmatch(path):
        return str(dig(pod, "metadata", mark[1], mark[2], default=""))
    known = path in ("metadata.name", "metadata.namespace", "metadata.uid")
    return str(dig(pod, *path.split("."), default="")) if known else ""


def _mounts(spec: Object) -> Lines:
    mounts = spec.get("volumeMounts", ())
    yield "    Mounts:" if mounts else f"    Mounts:\t{NONE}"
    for each in sorted(mounts, key=lambda mount: mount["mountPath"]):
        part = f",path={quoted(each['subPath'])}" if each.get("subPath") else ""
        mode = "ro" if each.get("readOnly") else "rw"
        yield f"      {each['mountPath']} from {each['name']} ({mode}{part})"
