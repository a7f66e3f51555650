"""Creating, changing and deleting objects, for clients and controllers alike."""

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import NAMESPACE, POD, SERVICE, Kind
from incident_env.kube.api.objects import Object, key_of, name_of, with_metadata
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.client import Propagation
from incident_env.kube.cluster import SYSTEM, Cluster, Disturbance
from incident_env.kube.server.admission.chain import admitted

ORPHAN, FOREGROUND = "orphan", "foregroundDeletion"  # finalizers of the garbage collector
MAX_STEM = 58  # characters of a generated name

_FIRST_STATUS: dict[Kind, Object] = {
    NAMESPACE: {"phase": "Active"},
    kinds.CLAIM: {"phase": "Pending"},
    kinds.VOLUME: {"phase": "Pending"},
    SERVICE: {"loadBalancer": {}},
    kinds.INGRESS: {"loadBalancer": {}},
    kinds.AUTOSCALER: {"desiredReplicas": 0},
    **{kind: {} for kind in (*kinds.WORKLOADS, kinds.REPLICA_SET, kinds.JOB, kinds.CRON_JOB)},
}
WITH_GENERATIONS = {
    *(*kinds.WORKLOADS, POD, kinds.REPLICA_SET, kinds.JOB, kinds.CRON_JOB),
    *(kinds.INGRESS, kinds.NETWORK_POLICY, kinds.BUDGET, kinds.ENDPOINT_SLICE),
    *(kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS),
}
_SERVERS_OWN = ("uid", "creationTimestamp", "generation", "deletionTimestamp", "deletionGracePeriodSeconds")
_LASTING_NAMESPACES = ("default", SYSTEM, "kube-public")


def as_new(cluster: Cluster, kind: Kind, whole: Object, at_s: float | None = None) -> Object:
    """With what the server gives every new object."""
    metadata = whole["metadata"].copy()
    for key in _SERVERS_OWN:
        if key in metadata:
            del metadata[key]
    if not metadata.get("name"):
        stem = metadata.get("generateName", "")[:MAX_STEM]
        metadata["name"] = stem and stem + cluster.new_suffix()
    metadata["uid"], metadata["creationTimestamp"] = cluster.new_uid(), cluster.stamp(at_s)
    if kind in WITH_GENERATIONS:
        metadata["generation"] = 1
    whole = {"apiVersion": kind.api_version, "kind": kind.name, **whole, "metadata": metadata}
    if kind in _FIRST_STATUS:
        whole["status"] = _FIRST_STATUS[kind]
    return whole


def create(cluster: Cluster, kind: Kind, whole: Object, *, trusted: bool = True, dry: bool = False) -> Object:
    """Of an object that is decoded and has its defaults."""
    whole = admitted(cluster, kind, as_new(cluster, kind, whole), None, trusted=trusted)
    if cluster.store.get(kind, key_of(whole)):
        details = {"name": name_of(whole), "kind": kind.plural}
        raise ApiError("AlreadyExists", f"{kind.resource} {quoted(name_of(whole))} already exists", details)
    return whole if dry else keep(cluster, kind, whole)


def update(cluster: Cluster, kind: Kind, whole: Object, old: Object, *, dry: bool = False) -> Object:
    """A client's. One that changes nothing leaves the version as it is."""
    own = {key: old["metadata"].get(key) for key in (*_SERVERS_OWN, "resourceVersion")}
    whole = with_metadata(whole, **own) | {key: old[key] for key in ("status",) if key in old}
    whole = admitted(cluster, kind, whole, old, trusted=False)
    if with_metadata(whole, managedFields=None) == with_metadata(old, managedFields=None):
        return old
    return _next_generation(kind, whole, old) if dry else change(cluster, kind, whole, old)


def change(cluster: Cluster, kind: Kind, whole: Object, old: Object) -> Object:
    """Store a new form of an object. One that is being deleted goes with its last finalizer."""
    whole = _next_generation(kind, whole, old)
    metadata = whole["metadata"]
    waits = kind is NAMESPACE or metadata.get("finalizers") or metadata.get("deletionGracePeriodSeconds")
    if "deletionTimestamp" in metadata and not waits:
        discard(cluster, kind, whole)
        return whole
    return keep(cluster, kind, whole)


def keep(cluster: Cluster, kind: Kind, whole: Object, version: int = 0) -> Object:
    if kind is SERVICE:
        _release_address(cluster, cluster.store.get(SERVICE, key_of(whole)))
        if (address := whole["spec"].get("clusterIP", "None")) != "None":
            cluster.addresses[address] = SERVICE, key_of(whole)
    return cluster.put(kind, whole, version)


def discard(cluster: Cluster, kind: Kind, last: Object) -> None:
    if kind is SERVICE:
        _release_address(cluster, last)
    cluster.remove(kind, last)


def delete(
    cluster: Cluster,
    kind: Kind,
    whole: Object,
    grace_s: int | None = None,
    propagation: Propagation = "Background",
    *,
    routine: bool = False,
) -> Object:
    metadata = whole["metadata"]
    if kind is NAMESPACE and name_of(whole) in _LASTING_NAMESPACES:
        raise ApiError(
            "Forbidden",
            f"namespaces {quoted(name_of(whole))} is forbidden: this namespace may not be deleted",
        )
    grace_s = _grace_s(cluster, whole, grace_s) if kind is POD else 0
    if "deletionTimestamp" in metadata and grace_s >= metadata.get("deletionGracePeriodSeconds", 0):
        return whole
    added = {"Orphan": [ORPHAN], "Foreground": [FOREGROUND]}.get(propagation, [])
    marked = with_metadata(
        whole,
        finalizers=[*metadata.get("finalizers", ()), *added],
        deletionTimestamp=cluster.stamp(cluster.now_s + grace_s),
        deletionGracePeriodSeconds=grace_s,
    )
    if kind is POD:
        run = cluster.runs[key_of(whole)]
        if run.component and run.is_active:
            cluster.disturbances.append(Disturbance(run.component, Spec.PROCESS, run.slot, run.node, routine))
        run.deleted_s = min(run.deleted_s, cluster.now_s)
    return change(
        cluster, kind, marked | {"status": {"phase": "Terminating"}} if kind is NAMESPACE else marked, whole
    )


def _grace_s(cluster: Cluster, pod: Object, asked_s: int | None) -> int:
    """A pod with no node, or one that is over, has nothing to wait for."""
    run = cluster.runs[key_of(pod)]
    if not run.node or run.is_over:
        return 0
    return min(max(pod["spec"]["terminationGracePeriodSeconds"] if asked_s is None else asked_s, 0), 86_400)


def _release_address(cluster: Cluster, service: Object | None) -> None:
    if service:
        cluster.addresses.pop(service["spec"].get("clusterIP", ""), None)


def _next_generation(kind: Kind, whole: Object, old: Object) -> Object:
    for field in ("spec", "webhooks", "endpoints", "ports") if kind in WITH_GENERATIONS else ():
        if whole.get(field) != old.get(field):
            return with_metadata(whole, generation=old["metadata"].get("generation", 0) + 1)
    return whole
