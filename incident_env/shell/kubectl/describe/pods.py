"""Pods, and the templates that they are made from."""

from collections.abc import Mapping
from typing import Any

from incident_env.kube.api.kinds import POD, Kind
from incident_env.kube.api.objects import Object, annotations_of, dig, labels_of
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import NONE, condition, selecting, since, spec_and_status
from incident_env.kube.printing.pods import FINISHED
from incident_env.shell.kubectl.describe.containers import containers
from incident_env.shell.kubectl.describe.lines import (
    Describer,
    Lines,
    annotations,
    controlled_by,
    date,
    listed,
    marks,
    names,
    pairs,
    present,
)
from incident_env.shell.kubectl.describe.volumes import volumes

_GROUPS = {"Init Containers": "initContainer", "Containers": "container"}
_STANDING = {
    "Priority": "priority",
    "Priority Class Name": "priorityClassName",
    "Runtime Class Name": "runtimeClassName",
    "Service Account": "serviceAccountName",
}


def _pod(client: Client, pod: Object) -> Lines:
    spec, status = spec_and_status(pod)
    yield from names(pod)
    yield from present(spec, _STANDING)
    yield (
        f"Node:\t{spec['nodeName']}/{status.get('hostIP', '')}" if spec.get("nodeName") else f"Node:\t{NONE}"
    )
    if "startTime" in status:
        yield f"Start Time:\t{date(status['startTime'])}"
    yield from marks(pod)
    yield from _state(pod, client.now_unix_s)
    for title, field in _GROUPS.items():
        if spec.get(f"{field}s"):
            yield from containers(title, spec[f"{field}s"], status.get(f"{field}Statuses", []), pod)
    if gates := [each["conditionType"] for each in spec.get("readinessGates", ())]:
        yield "Readiness Gates:\n  Type\tStatus"
        yield from (f"  {gate} \t{condition(pod, gate).get('status', NONE)} " for gate in gates)
    if status.get("conditions"):
        yield "Conditions:\n  Type\tStatus"
        yield from (f"  {each['type']} \t{each['status']} " for each in status["conditions"])
    yield from volumes(spec.get("volumes", []))
    yield f"QoS Class:\t{status.get('qosClass', 'BestEffort')}"
    yield from _placement(spec, "")
    yield from _spread(spec, "")


def _state(pod: Object, now: float) -> Lines:
    metadata, (spec, status) = pod["metadata"], spec_and_status(pod)
    if "deletionTimestamp" in metadata and status.get("phase") not in FINISHED:
        yield f"Status:\tTerminating (lasts {since(metadata['deletionTimestamp'], now)})"
        yield f"Termination Grace Period:\t{metadata.get('deletionGracePeriodSeconds', 0)}s"
    else:
        yield f"Status:\t{status.get('phase', '')}"
    yield from present(status, {"Reason": "reason", "Message": "message"})
    if profile := dig(spec, "securityContext", "seccompProfile", "type"):
        yield f"SeccompProfile:\t{profile}"
    yield f"IP:\t{status.get('podIP', '')}"
    yield "IPs:" if status.get("podIPs") else f"IPs:\t{NONE}"
    yield from (f"  IP:\t{each['ip']}" for each in status.get("podIPs", ()))
    yield from controlled_by(pod)
    yield from present(status, {"NominatedNodeName": "nominatedNodeName"})


def pod_template(template: Object) -> Lines:
    spec = template["spec"]
    yield "Pod Template:"
    yield pairs("  Labels", labels_of(template))
    if annotations_of(template):
        yield annotations("  Annotations", template)
    yield from present(spec, {"  Service Account": "serviceAccountName"})
    for title, field in _GROUPS.items():
        if spec.get(f"{field}s"):
            yield from containers(title, spec[f"{field}s"], [], None)
    yield from volumes(spec.get("volumes", []), "  ")
    yield from _spread(spec, "  ")
    yield from present(spec, {"  Priority Class Name": "priorityClassName"})
    yield from _placement(spec, "  ")


def _placement(spec: Mapping[str, Any], indent: str) -> Lines:
    yield pairs(f"{indent}Node-Selectors", spec.get("nodeSelector"))
    tolerations = sorted(spec.get("tolerations", ()), key=lambda each: each.get("key", ""))
    yield listed(f"{indent}Tolerations", map(_toleration, tolerations))


def _toleration(each: Object) -> str:
    text: str = each.get("key", "")
    text += f"={each['value']}" if each.get("value") else ""
    text += f":{each['effect']}" if each.get("effect") else ""
    if each.get("operator") == "Exists" and not each.get("value"):
        text = f"{text} op=Exists".lstrip()
    return text + (f" for {each['tolerationSeconds']}s" if "tolerationSeconds" in each else "")


def _spread(spec: Mapping[str, Any], indent: str) -> Lines:
    rules = [
        f"{each['topologyKey']}:{each['whenUnsatisfiable']} when max skew {each['maxSkew']} is exceeded"
        + (f" for selector {selecting(each['labelSelector'])}" if "labelSelector" in each else "")
        for each in sorted(spec.get("topologySpreadConstraints", ()), key=lambda each: each["topologyKey"])
    ]
    if rules:
        yield listed(f"{indent}Topology Spread Constraints", rules)


DESCRIBERS: dict[Kind, Describer] = {POD: _pod}
