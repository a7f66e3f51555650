"""What goes when its owner does, and what a namespace is given and takes with it."""

from contextlib import suppress

from incident_env.kube.api.kinds import BY_NAME, CONFIG_MAP, EVENT, KINDS, NAMESPACE, SERVICE_ACCOUNT, Kind
from incident_env.kube.api.objects import Key, Object, key_of, with_metadata
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.pods import live
from incident_env.kube.network.certificates import Certificate, certificate_pem
from incident_env.kube.server import writes
from incident_env.kube.server.admission.defaults import ROOT_CERTIFICATE

RECHECK_S = 3.0  # of something that waits for others to go

_ROOT = {
    "ca.crt": certificate_pem(
        Certificate(("kubernetes",), "kubernetes", 1_700_000_000, 2_015_000_000, "cluster")
    )
}
FURNITURE: dict[Kind, Object] = {
    SERVICE_ACCOUNT: {"metadata": {"name": "default"}},
    CONFIG_MAP: {"metadata": {"name": ROOT_CERTIFICATE}, "data": _ROOT},
}


def collect(cluster: Cluster, subject: tuple[Kind, Key]) -> None:
    """Delete an object whose owners are all gone or waiting for it. If it has others, it forgets those."""
    kind, key = subject
    if not (whole := live(cluster, kind, key)):
        return
    references = whole["metadata"].get("ownerReferences", [])
    waiting = [each for each in references if _is_waiting(cluster, key[0], each)]
    solid = [
        each
        for each in references
        if each not in waiting and (each["uid"] in cluster.store.born or each["kind"] not in BY_NAME)
    ]
    if solid == references:
        return
    if solid:
        writes.change(cluster, kind, with_metadata(whole, ownerReferences=solid), whole)
        return
    in_front = waiting and cluster.store.dependents(whole["metadata"]["uid"])
    with suppress(ApiError):  # Some namespaces may not be deleted.
        writes.delete(cluster, kind, whole, propagation="Foreground" if in_front else "Background")


def _is_waiting(cluster: Cluster, namespace: str, reference: Object) -> bool:
    """Whether an owner is being deleted in the foreground."""
    kind = BY_NAME.get(reference["kind"])
    owner = kind and cluster.store.get(kind, (namespace * kind.namespaced, reference["name"]))
    metadata = owner["metadata"] if owner else {}
    is_going = metadata.get("uid") == reference["uid"] and "deletionTimestamp" in metadata
    return is_going and writes.FOREGROUND in metadata.get("finalizers", ())


def finalize(cluster: Cluster, subject: tuple[Kind, Key]) -> None:
    """Orphan the dependents of an object that is being deleted, or delete them before it."""
    kind, key = subject
    if not (whole := cluster.store.get(kind, key)) or "deletionTimestamp" not in whole["metadata"]:
        return
    finalizers, uid = whole["metadata"].get("finalizers", ()), whole["metadata"]["uid"]
    if writes.ORPHAN not in finalizers and writes.FOREGROUND not in finalizers:
        return
    for own, each in cluster.store.dependents(uid):
        if writes.ORPHAN in finalizers:
            others = [other for other in each["metadata"]["ownerReferences"] if other["uid"] != uid]
            writes.change(cluster, own, with_metadata(each, ownerReferences=others), each)
        else:
            collect(cluster, (own, key_of(each)))
    if any(
        reference["uid"] == uid and reference.get("blockOwnerDeletion")
        for _, each in cluster.store.dependents(uid)
        for reference in each["metadata"]["ownerReferences"]
    ):
        cluster.agenda.at(cluster.now_s + RECHECK_S, finalize, subject)
    elif whole := cluster.store.get(kind, key):
        left = [each for each in finalizers if each not in (writes.ORPHAN, writes.FOREGROUND)]
        writes.change(cluster, kind, with_metadata(whole, finalizers=left), whole)


def reconcile_namespace(cluster: Cluster, key: Key) -> None:
    store, name = cluster.store, key[1]
    if not (namespace := store.get(NAMESPACE, key)):
        return
    if "deletionTimestamp" not in namespace["metadata"]:
        for kind, whole in FURNITURE.items():
            if not store.get(kind, (name, whole["metadata"]["name"])):
                writes.keep(cluster, kind, writes.as_new(cluster, kind, with_metadata(whole, namespace=name)))
        return
    namespaced = [kind for kind in KINDS if kind.namespaced]
    for kind in namespaced:
        for each in store.within(kind, name):
            writes.delete(cluster, kind, each)
    if namespace["metadata"].get("finalizers") or any(
        store.within(kind, name) for kind in namespaced if kind is not EVENT
    ):
        cluster.agenda.at(cluster.now_s + 5 * RECHECK_S, reconcile_namespace, key)
    else:
        writes.discard(cluster, NAMESPACE, namespace)
