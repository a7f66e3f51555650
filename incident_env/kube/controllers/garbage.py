"""What goes when its owner does, and what a namespace is given and takes with it."""

from incident_env.kube.api.kinds import BY_NAME, CONFIG_MAP, EVENT, KINDS, NAMESPACE, SERVICE_ACCOUNT, Kind
from incident_env.kube.api.objects import Key, Object, with_metadata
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
    """Delete an object whose owners are all gone."""
    kind, key = subject
    whole = live(cluster, kind, key)
    if whole and (references := whole["metadata"].get("ownerReferences")):
        known = all(each["kind"] in BY_NAME for each in references)
        if known and not any(each["uid"] in cluster.store.born for each in references):
            writes.delete(cluster, kind, whole)


def finalize(cluster: Cluster, subject: tuple[Kind, Key]) -> None:
    """Orphan the dependents of an object that is being deleted, or delete them before it."""
    kind, key = subject
    if not (whole := cluster.store.get(kind, key)):
        return
    finalizers, uid = whole["metadata"].get("finalizers", ()), whole["metadata"]["uid"]
    if writes.ORPHAN not in finalizers and writes.FOREGROUND not in finalizers:
        return
    for own, each in cluster.store.dependents(uid):
        if writes.ORPHAN in finalizers:
            others = [other for other in each["metadata"]["ownerReferences"] if other["uid"] != uid]
            writes.change(cluster, own, with_metadata(each, ownerReferences=others), each)
        else:
            writes.delete(cluster, own, each, propagation="Foreground")
    if cluster.store.dependents(uid):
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
