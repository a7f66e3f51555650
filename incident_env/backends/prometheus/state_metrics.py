"""What kube-state-metrics tells of the cluster's objects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from incident_env.backends.promql.values import Labels
from incident_env.catalog.vocabulary import Look
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import NOTHING, Object, controller_of, dig
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.times import unix_s
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import Glimpse

Figures = Iterable[tuple[Labels, float]]  # of one object in one state, each with the labels of its own

_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_TRUTHS = ("true", "false", "unknown")
_UNITS = {"cpu": "core", "memory": "byte", "ephemeral-storage": "byte"}


class StateFamily(NamedTuple):
    name: str
    help: str
    figures: Callable[[Any], Figures]
    kind: Kind
    name_label: str  # which holds the object's name
    look: Look | None = Look.HEALTH
    type: Literal["gauge", "counter"] = "gauge"
    labels: Labels = {}


def _one_of(label: str, choices: Sequence[str], chosen: str, own: Labels | None = None) -> Figures:
    return [({**(own or {}), label: each}, float(each == chosen)) for each in choices]


def _sizes(quantities: Any, own: Labels) -> Figures:
    for name, size in quantities.items():
        resource = name.translate(str.maketrans("-./", "___"))
        yield own | {"resource": resource, "unit": _UNITS.get(name, "integer")}, amount(size)


def _readiness(pod: Glimpse) -> Figures:
    """A pod has no such condition until a kubelet has taken it."""
    return _one_of("condition", _TRUTHS, str(pod.ready).lower()) if pod.containers else ()


def _info(pod: Glimpse) -> Figures:
    owner = controller_of(pod.pod) or NOTHING
    labels = {"created_by_kind": owner.get("kind"), "created_by_name": owner.get("name")}
    labels |= {"node": pod.pod["spec"].get("nodeName"), "pod_ip": pod.address}
    return [({name: value for name, value in labels.items() if value}, 1.0)]


def _created(whole: Object) -> Figures:
    return [({}, unix_s(whole["metadata"]["creationTimestamp"]))]


def _resources(bound: str, pod: Glimpse) -> Figures:
    for container in pod.pod["spec"]["containers"]:
        yield from _sizes(stated(container, bound), {"container": container["name"]})


def _of_pods() -> Iterator[StateFamily]:
    own = partial(StateFamily, kind=kinds.POD, name_label="pod")
    yield own("kube_pod_status_phase", "The pod's phase.", lambda pod: _one_of("phase", _PHASES, pod.phase))
    yield own("kube_pod_status_ready", "Whether the pod is ready.", _readiness)
    yield own("kube_pod_created", "When the pod was made.", lambda pod: _created(pod.pod))
    yield own("kube_pod_info", "Where the pod runs.", _info, look=None)
    for bound in ("limits", "requests"):
        name = f"kube_pod_container_resource_{bound}"
        yield own(name, f"Resource {bound}.", partial(_resources, bound), look=None)


def _statuses(is_app: bool, place: int, pod: Glimpse) -> Figures:
    """One field of each container's status. A reason is a label, and has a series only while there is one."""
    for each in pod.containers:
        value = each[place]
        if each[1] == is_app and value != "":
            labels = {"container": each[0]}
            yield (labels | {"reason": value}, 1.0) if isinstance(value, str) else (labels, float(value))


def _of_containers() -> Iterator[StateFamily]:
    abouts = {
        "ready": "Whether the container is ready.",
        "restarts_total": "Restarts of the container.",
        "waiting_reason": "Why it waits.",
        "terminated_reason": "Why it has ended.",
        "last_terminated_reason": "Why it last died.",
    }
    for stem, is_app in (("kube_pod_container_status", True), ("kube_pod_init_container_status", False)):
        for place, (name, about) in enumerate(abouts.items(), 2):
            family = StateFamily(f"{stem}_{name}", about, partial(_statuses, is_app, place), kinds.POD, "pod")
            yield family._replace(type="counter") if name.endswith("_total") else family


def _field(path: Sequence[str], whole: Object) -> Figures:
    return [({}, float(dig(whole, *path) or 0))]


def _conditions(whole: Object) -> Figures:
    for each in dig(whole, "status", "conditions") or ():
        yield from _one_of("status", _TRUTHS, each["status"].lower(), {"condition": each["type"]})


# For each kind: its metrics' stem, the label of its name, and the field that each plain metric gives.
_FIELDS = {
    (kinds.DEPLOYMENT, "deployment", "deployment"): {
        "spec_replicas": "spec.replicas",
        "spec_paused": "spec.paused",
        "status_replicas": "status.replicas",
        "status_replicas_ready": "status.readyReplicas",
        "status_replicas_available": "status.availableReplicas",
        "status_replicas_unavailable": "status.unavailableReplicas",
        "status_replicas_updated": "status.updatedReplicas",
    },
    (kinds.STATEFUL_SET, "statefulset", "statefulset"): {
        "replicas": "spec.replicas",
        "status_replicas": "status.replicas",
        "status_replicas_ready": "status.readyReplicas",
        "status_replicas_available": "status.availableReplicas",
        "status_replicas_updated": "status.updatedReplicas",
    },
    (kinds.DAEMON_SET, "daemonset", "daemonset"): {
        "status_desired_number_scheduled": "status.desiredNumberScheduled",
        "status_current_number_scheduled": "status.currentNumberScheduled",
        "status_updated_number_scheduled": "status.updatedNumberScheduled",
        "status_number_ready": "status.numberReady",
        "status_number_available": "status.numberAvailable",
        "status_number_unavailable": "status.numberUnavailable",
    },
    (kinds.JOB, "job", "job_name"): {
        "status_active": "status.active",
        "status_succeeded": "status.succeeded",
        "status_failed": "status.failed",
    },
    (kinds.AUTOSCALER, "horizontalpodautoscaler", "horizontalpodautoscaler"): {
        "spec_min_replicas": "spec.minReplicas",
        "spec_max_replicas": "spec.maxReplicas",
        "status_current_replicas": "status.currentReplicas",
        "status_desired_replicas": "status.desiredReplicas",
    },
    (kinds.NODE, "node", "node"): {"spec_unschedulable": "spec.unschedulable"},
}


def _of_fields() -> Iterator[StateFamily]:
    for (kind, stem, label), fields in _FIELDS.items():
        own = partial(StateFamily, kind=kind, name_label=label)
        for name, path in fields.items():
            yield own(f"kube_{stem}_{name}", f"The {kind.name}'s {path}.", partial(_field, path.split(".")))
        if kind in (kinds.DEPLOYMENT, kinds.AUTOSCALER, kinds.NODE):
            yield own(f"kube_{stem}_status_condition", f"The {kind.name}'s conditions.", _conditions)


def _taints(node: Object) -> Figures:
    for taint in node["spec"].get("taints", ()):
        yield {name: taint[name] for name in ("key", "value", "effect") if taint.get(name)}, 1.0


def _room(name: str, node: Object) -> Figures:
    return _sizes(dig(node, "status", name, default=NOTHING), {})


def _addresses(name: str, endpoints: Object) -> Figures:
    return [({}, float(sum(len(each.get(name, ())) for each in endpoints.get("subsets", ()))))]


def _quota(quota: Object) -> Figures:
    for sort in ("hard", "used"):
        for name, size in dig(quota, "status", sort, default=NOTHING).items():
            yield {"resource": name, "type": sort}, amount(size)


def _claim_phase(claim: Object) -> Figures:
    return _one_of("phase", ("Pending", "Bound", "Lost"), dig(claim, "status", "phase", default="Pending"))


def _of_others() -> Iterator[StateFamily]:
    of_node = partial(StateFamily, kind=kinds.NODE, name_label="node")
    yield of_node("kube_node_spec_taint", "The node's taints.", _taints)
    for name in ("allocatable", "capacity"):
        yield of_node(f"kube_node_status_{name}", f"The node's status.{name}.", partial(_room, name))
    for name, about, field in (
        ("available", "Addresses that are ready.", "addresses"),
        ("not_ready", "Addresses that are not ready.", "notReadyAddresses"),
    ):
        figures = partial(_addresses, field)
        yield StateFamily(f"kube_endpoint_address_{name}", about, figures, kinds.ENDPOINTS, "endpoint")
    yield StateFamily("kube_resourcequota", "Limits and their use.", _quota, kinds.QUOTA, "resourcequota")
    claim = "persistentvolumeclaim"
    yield StateFamily(f"kube_{claim}_status_phase", "The claim's phase.", _claim_phase, kinds.CLAIM, claim)


STATE_FAMILIES = (*_of_pods(), *_of_containers(), *_of_fields(), *_of_others())
