"""The parts that descriptions have in common. Each is lines whose cells are parted by tabs."""

from collections.abc import Iterator
from datetime import datetime
from email.utils import format_datetime

from incident_env.kube import reading
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Item, Kind
from incident_env.kube.kinds.events import EVENTS, Event
from incident_env.kube.times import age
from incident_env.kube.visit import Visit
from incident_env.shell.kubectl.targets import Asked

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

Lines = Iterator[str]

_PROBES = {"Liveness": "livenessProbe", "Readiness": "readinessProbe", "Startup": "startupProbe"}


def date(stamp: str) -> str:
    return format_datetime(datetime.fromisoformat(stamp))


def _listed(title: str, values: list[str]) -> str:
    return f"{title}:\t" + "\n\t".join(values or [NONE])


def marks(whole: Object, indent: str = "") -> Lines:
    """A pod template's are indented, and it says nothing of annotations unless it has some."""
    labels, notes = (sorted(whole["metadata"].get(key, {}).items()) for key in ("labels", "annotations"))
    yield _listed(f"{indent}Labels", [f"{key}={value}" for key, value in labels])
    if not indent or "annotations" in whole["metadata"]:
        shown = [f"{key}: {one_line(value)}" for key, value in notes if key != LAST_APPLIED]
        yield _listed(f"{indent}Annotations", shown)


def one_line(text: str) -> str:
    """A client's text may not make cells or lines of its own."""
    return " ".join(text.split())


def pod_template(template: Object) -> Lines:
    yield "Pod Template:"
    yield from marks(template, "  ")
    yield "  Containers:"
    yield from container(template["spec"]["containers"][0], None)
    yield from (f"  {title}:\t{NONE}" for title in ("Volumes", "Node-Selectors", "Tolerations"))


def container(spec: Object, status: Object | None) -> Lines:
    yield f"{'  ' if status else '   '}{spec['name']}:"
    image = f"    Image:\t{spec['image']}"
    yield from ("    Container ID:\t", image, "    Image ID:\t") if status else (image,)
    ports = spec.get("ports", ())
    for title, field in (("Port", "containerPort"), ("Host Port", "hostPort")):
        numbers = ", ".join(f"{port.get(field, 0)}/{port['protocol']}" for port in ports)
        yield f"    {title}{'s' * (len(ports) > 1)}:\t{numbers or NONE}"
    for field in ("command", "args"):
        if field in spec:
            yield f"    {field.title()}:"
            yield from (f"      {one_line(word)}" for word in spec[field])
    if status:
        yield from _status(status)
    for bound in ("limits", "requests"):
        yield f"    {bound.title()}:"
        yield from (
            f"      {name}:\t{quantity}" for name, quantity in sorted(spec["resources"][bound].items())
        )
    yield from (f"    {title}:\t{_probe(spec[field])}" for title, field in _PROBES.items() if field in spec)
    yield from _environment(spec)
    yield f"    Mounts:\t{NONE}"


def _status(status: Object) -> Lines:
    for title, field in (("State", "state"), ("Last State", "lastState")):
        for state, details in status[field].items():
            yield f"    {title}:\t{state.title()}"
            if "reason" in details:
                yield f"      Reason:\t{details['reason']}"
            if "exitCode" in details:
                yield f"      Exit Code:\t{details['exitCode']}"
            times = [(name, details.get(f"{name.lower()}At")) for name in ("Started", "Finished")]
            yield from (f"      {name}:\t{date(stamp)}" for name, stamp in times if stamp)
    yield f"    Ready:\t{status['ready']}"
    yield f"    Restart Count:\t{status['restartCount']}"


def _probe(probe: Object) -> str:
    if http := probe.get("httpGet"):
        check = (
            f"http-get {http['scheme'].lower()}://:{http['port']}/{one_line(http['path']).removeprefix('/')}"
        )
    elif "exec" in probe:
        check = f"exec [{one_line(' '.join(probe['exec']['command']))}]"
    elif "grpc" in probe:
        check = f"grpc <pod>:{probe['grpc']['port']} "
    else:
        check = f"tcp-socket :{probe['tcpSocket']['port']}"
    check += f" delay={probe.get('initialDelaySeconds', 0)}s"
    times = f"timeout={probe['timeoutSeconds']}s period={probe['periodSeconds']}s"
    return f"{check} {times} #success={probe['successThreshold']} #failure={probe['failureThreshold']}"


def _environment(spec: Object) -> Lines:
    if "envFrom" in spec:
        yield "    Environment Variables from:"
        yield from (
            f"      {each['configMapRef']['name']}\tConfigMap\tOptional: false" for each in spec["envFrom"]
        )
    yield "    Environment:" if "env" in spec else f"    Environment:\t{NONE}"
    yield from (f"      {each['name']}:\t{one_line(each.get('value', ''))}" for each in spec.get("env", ()))


def event_age(visit: Visit, event: Event) -> str:
    last, first = (age(visit.now_s - at_s) for at_s in (event.last_s, event.first_s))
    return f"{last} (x{event.times} over {first})" if event.times > 1 else last


def events_about(visit: Visit, namespace: str, about: Asked | None) -> list[Item]:
    """About one object, or else about any. The latest come last."""
    fields = f"involvedObject.name={about.name},involvedObject.kind={about.kind.name}" if about else ""
    found = reading.select(visit, EVENTS, namespace, "", fields)
    return sorted(found, key=lambda item: item.source.last_s // 1)


def events(visit: Visit, kind: Kind, item: Item) -> Lines:
    found = [each.source for each in events_about(visit, item.namespace, Asked(kind, *item[:2]))]
    heading = "Events:\n  Type\tReason\tAge\tFrom\tMessage\n  ----\t------\t----\t----\t-------"
    yield heading if found else f"Events:\t{NONE}"
    for each in found:
        yield f"  {each.type}\t{each.reason}\t{event_age(visit, each)}\t{each.speaker}\t{each.message}"
