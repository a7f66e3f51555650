"""Nodes, with what their pods ask of them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from incident_env.kube.api.kinds import NODE, POD, Kind
from incident_env.kube.api.objects import NOTHING, Object, dig, key_of, name_of
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import condition, since, spec_and_status
from incident_env.kube.printing.cluster import roles
from incident_env.shell.kubectl.describe.lines import (
    Describer,
    Lines,
    created,
    date,
    grid,
    listed,
    marks,
    names,
    plain,
    present,
)

_SYSTEM = {
    "Machine ID": "machineID",
    "System UUID": "systemUUID",
    "Boot ID": "bootID",
    "Kernel Version": "kernelVersion",
    "OS Image": "osImage",
    "Operating System": "operatingSystem",
    "Architecture": "architecture",
    "Container Runtime Version": "containerRuntimeVersion",
    "Kubelet Version": "kubeletVersion",
    "Kube-Proxy Version": "kubeProxyVersion",
}
_BOUNDS = ("requests", "limits")
_BINARY = {"Ti": 2**40, "Gi": 2**30, "Mi": 2**20, "Ki": 2**10}
_DECIMAL = {"T": 10**12, "G": 10**9, "M": 10**6, "k": 10**3}

_Sizes = Counter[tuple[str, str]]  # by resource and bound, in thousandths


def taint_text(taint: Object) -> str:
    value = f"={taint['value']}" if taint.get("value") else ""
    return f"{taint['key']}{value}:{taint.get('effect', '')}"


def _node(client: Client, node: Object) -> Lines:
    spec, status = spec_and_status(node)
    yield from (*names(node), f"Roles:\t{roles(node)}", *marks(node), created(node))
    taints = sorted(spec.get("taints", ()), key=lambda each: f"{each['effect']},{each['key']}")
    yield listed("Taints", map(taint_text, taints))
    yield f"Unschedulable:\t{plain(spec.get('unschedulable', False))}"
    # The cluster keeps no leases. A kubelet's last heartbeat tells the same.
    yield f"Lease:\n  HolderIdentity:\t{name_of(node)}\n  AcquireTime:\t<unset>"
    yield f"  RenewTime:\t{date(condition(node, 'Ready').get('lastHeartbeatTime'))}"
    if status.get("conditions"):
        yield "Conditions:"
        yield from grid(
            "Type,Status,LastHeartbeatTime,LastTransitionTime,Reason,Message",
            map(_condition, status["conditions"]),
            rule="----,------,-----------------,------------------,------,-------",
        )
    yield "Addresses:"
    yield from (f"  {each['type']}:\t{each['address']}" for each in status.get("addresses", ()))
    for field in ("capacity", "allocatable"):
        if status.get(field):
            yield f"{field.title()}:"
            yield from (f"  {name}:\t{size}" for name, size in sorted(status[field].items()))
    yield "System Info:"
    yield from (
        f"  {title}:\t{dig(status, 'nodeInfo', field, default='')}" for title, field in _SYSTEM.items()
    )
    yield from present(spec, {"PodCIDR": "podCIDR"})
    if spec.get("podCIDRs"):
        yield f"PodCIDRs:\t{','.join(spec['podCIDRs'])}"
    yield from present(spec, {"ProviderID": "providerID"})
    yield from _pods(client, name_of(node), status.get("allocatable") or status.get("capacity") or NOTHING)


def _condition(each: Object) -> list[str]:
    times = [date(each.get(field)) for field in ("lastHeartbeatTime", "lastTransitionTime")]
    cells = [each["type"], each["status"], *times, each.get("reason", "")]
    return [*(f"{cell} " for cell in cells), each.get("message", "")]


def _pods(client: Client, node: str, room: Mapping[str, Any]) -> Lines:
    try:
        pods = client.select(
            POD, "", "", f"spec.nodeName={node},status.phase!=Failed,status.phase!=Succeeded"
        )
    except ApiError as error:
        if error.reason != "Forbidden":
            raise
        yield "Pods:\tnot authorized"
        return
    yield f"Non-terminated Pods:\t({len(pods)} in total)"
    yield "  Namespace\tName\t\tCPU Requests\tCPU Limits\tMemory Requests\tMemory Limits\tAge"
    yield "  ---------\t----\t\t------------\t----------\t---------------\t-------------\t---"
    total: _Sizes = Counter()
    for pod in pods:
        total += (sizes := _sizes(pod["spec"]))
        shares = [_share(name, sizes[name, bound], room) for name in ("cpu", "memory") for bound in _BOUNDS]
        age = since(pod["metadata"]["creationTimestamp"], client.now_unix_s)
        yield "  " + "\t".join([*key_of(pod), "", *shares, age])
    yield "Allocated resources:\n  (Total limits may be over 100 percent, i.e., overcommitted.)"
    shown = [
        "cpu",
        "memory",
        "ephemeral-storage",
        *sorted(name for name in room if name.startswith("hugepages-")),
    ]
    rows = ([name, *(_share(name, total[name, bound], room) for bound in _BOUNDS)] for name in shown)
    yield from grid("Resource,Requests,Limits", rows)


def _sizes(spec: Object) -> _Sizes:
    """The sum for its containers and sidecars, or what an init container needs if that is more."""
    running: _Sizes = Counter()
    starting: _Sizes = Counter()
    for each in spec.get("initContainers", ()):
        if each.get("restartPolicy") == "Always":
            running += _own_sizes(each)
        else:
            starting |= running + _own_sizes(each)
    for each in spec["containers"]:
        running.update(_own_sizes(each))
    return running | starting


def _own_sizes(container: Object) -> _Sizes:
    resources = container.get("resources", NOTHING)
    return Counter(
        {
            (name, bound): round(1000 * amount(size))
            for bound in _BOUNDS
            for name, size in resources.get(bound, NOTHING).items()
        }
    )


def _share(name: str, thousandths: int, room: Mapping[str, Any]) -> str:
    whole, available = thousandths // 1000, round(1000 * amount(room.get(name, 0)))
    units = {} if name == "cpu" or not whole else _BINARY | _DECIMAL
    unit = max((each for each in units if whole % units[each] == 0), key=units.__getitem__, default="")
    text = f"{thousandths}m" if thousandths % 1000 else f"{whole // units.get(unit, 1)}{unit}"
    return f"{text} ({100 * thousandths // available if available else 0}%)"


DESCRIBERS: dict[Kind, Describer] = {NODE: _node}
