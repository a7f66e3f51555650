"""The rows of nodes, events, settings, limits and rights."""

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import NOTHING, Object, dig, labels_of, name_of
from incident_env.kube.api.quantities import amount
from incident_env.kube.printing.cells import (
    NONE,
    UNKNOWN,
    Row,
    Table,
    aged,
    condition,
    since,
    spec_and_status,
)

_ROLE = "node-role.kubernetes.io/"


def roles(node: Object) -> str:
    labels = labels_of(node)
    named = {key.removeprefix(_ROLE) for key in labels if key.startswith(_ROLE)}
    return ",".join(sorted((named | {labels.get("kubernetes.io/role", "")}) - {""})) or NONE


def _node(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    ready, system = condition(whole, "Ready"), status.get("nodeInfo", NOTHING)
    state = "Unknown" if not ready else "Ready" if ready["status"] == "True" else "NotReady"
    state += ",SchedulingDisabled" if spec.get("unschedulable") else ""
    addresses = {each["type"]: each["address"] for each in reversed(status.get("addresses", ()))}
    wide = [
        system.get("kubeletVersion", ""),
        *(addresses.get(scope, NONE) for scope in ("InternalIP", "ExternalIP")),
        *(system.get(field) or UNKNOWN for field in ("osImage", "kernelVersion", "containerRuntimeVersion")),
    ]
    return aged(whole, now, state, roles(whole), wide=wide)


def occurrences(event: Object) -> tuple[str, str, int]:
    """When it first and last happened, and how often. The two generations of events have different fields."""
    first = event.get("firstTimestamp") or event.get("eventTime") or ""
    if series := event.get("series"):
        return first, series["lastObservedTime"], series["count"]
    return first, event.get("lastTimestamp") or first, event.get("count") or 1


def reporter(event: Object) -> str:
    name: str = dig(event, "source", "component") or event.get("reportingComponent", "")
    return name


def _event(whole: Object, now: float) -> Row:
    first, last, count = occurrences(whole)
    about = whole.get("involvedObject", NOTHING)
    host = dig(whole, "source", "host") or whole.get("reportingInstance")
    return [
        since(last, now),
        whole.get("type", ""),
        whole.get("reason", ""),
        f"{about.get('kind', '').lower()}/{about.get('name', '')}".rstrip("/"),
        about.get("fieldPath", ""),
        f"{reporter(whole)}, {host}" if host else reporter(whole),
        whole.get("message", "").strip(),
        since(first, now),
        count,
        name_of(whole),
    ]


def _quota(whole: Object, now: float) -> Row:
    hard, used = (dig(whole, "status", field, default=NOTHING) for field in ("hard", "used"))
    shares = [f"{name}: {used.get(name, 0)}/{hard[name]}" for name in sorted(hard)]
    requests = ", ".join(each for each in shares if not each.startswith("limits."))
    return aged(whole, now, requests, ", ".join(each for each in shares if each.startswith("limits.")))


def _binding(whole: Object, now: float) -> Row:
    subjects: dict[str, list[str]] = {"User": [], "Group": [], "ServiceAccount": []}
    for each in whole.get("subjects") or ():
        place = f"{each.get('namespace', '')}/" if each["kind"] == "ServiceAccount" else ""
        subjects.get(each["kind"], []).append(place + each["name"])
    return aged(
        whole, now, "{kind}/{name}".format_map(whole["roleRef"]), wide=map(", ".join, subjects.values())
    )


def _priority_class(whole: Object, now: float) -> Row:
    is_default = str(whole.get("globalDefault", False)).lower()
    return aged(whole, now, whole.get("value", 0), is_default, wide=[whole.get("preemptionPolicy", "")])


def usage(metrics: Object) -> tuple[float, float]:
    """Cores and bytes, of a node or of all a pod's containers."""
    parts = [each["usage"] for each in metrics.get("containers", [metrics])]
    return sum(amount(each["cpu"]) for each in parts), sum(amount(each["memory"]) for each in parts)


def _metrics(whole: Object, now: float) -> Row:
    cores, size = usage(whole)
    return [name_of(whole), f"{round(1000 * cores)}m", f"{round(size / 1024)}Ki", whole.get("window", "")]


def _counting(heading: str, *fields: str) -> Table:
    return Table(
        heading, lambda whole, now: aged(whole, now, sum(len(whole.get(each) or ()) for each in fields))
    )


_DATED = Table("Name,Created At", lambda whole, _: [name_of(whole), whole["metadata"]["creationTimestamp"]])

TABLES = {
    kinds.NODE: Table(
        "Name,Status,Roles,Age,Version,+Internal-IP,+External-IP,+OS-Image,+Kernel-Version,+Container-Runtime",
        _node,
    ),
    kinds.NAMESPACE: Table(
        "Name,Status,Age", lambda whole, now: aged(whole, now, dig(whole, "status", "phase", default=""))
    ),
    kinds.EVENT: Table(
        "Last Seen,Type,Reason,Object,+Subobject,+Source,Message,+First Seen,+Count,+Name", _event
    ),
    kinds.CONFIG_MAP: _counting("Name,Data,Age", "data", "binaryData"),
    kinds.SECRET: Table(
        "Name,Type,Data,Age",
        lambda whole, now: aged(whole, now, whole.get("type", "Opaque"), len(whole.get("data") or ())),
    ),
    kinds.SERVICE_ACCOUNT: _counting("Name,Secrets,Age", "secrets"),
    kinds.QUOTA: Table("Name,Request,Limit,Age", _quota),
    kinds.PRIORITY_CLASS: Table("Name,Value,Global-Default,Age,PreemptionPolicy", _priority_class),
    **dict.fromkeys((kinds.LIMIT_RANGE, kinds.ROLE, kinds.CLUSTER_ROLE), _DATED),
    **dict.fromkeys(
        (kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING),
        Table("Name,Role,Age,+Users,+Groups,+ServiceAccounts", _binding),
    ),
    **dict.fromkeys(
        (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS), _counting("Name,Webhooks,Age", "webhooks")
    ),
    **dict.fromkeys((kinds.NODE_METRICS, kinds.POD_METRICS), Table("Name,cpu,memory,Window", _metrics)),
}
