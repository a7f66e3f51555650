"""A claim binds to a volume that satisfies it, or has one made by its class."""

from incident_env.kube.api.kinds import CLAIM, NODE, POD, STORAGE_CLASS, VOLUME
from incident_env.kube.api.objects import (
    Key,
    Object,
    annotations_of,
    dig,
    key_of,
    labels_of,
    name_of,
    with_metadata,
    with_spec,
)
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.selectors import node_terms_match, selects
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.events import Recorder
from incident_env.kube.server import writes
from incident_env.kube.server.admission.chain import PROTECTIONS
from incident_env.kube.server.admission.defaults import with_storage_class
from incident_env.kube.state.software import Role

PROVISIONER = "disk.csi.platform.example"
ZONE = "topology.kubernetes.io/zone"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
RESYNC_S = 15.0

_EVENTS = Recorder("persistentvolume-controller")
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_NO_PROVISIONER = "kubernetes.io/no-provisioner"


def reconcile_claim(cluster: Cluster, key: Key) -> None:
    if not (claim := cluster.store.get(CLAIM, key)):
        return
    if "deletionTimestamp" in claim["metadata"]:
        if _is_in_use(cluster, key):
            cluster.agenda.at(cluster.now_s + RESYNC_S, reconcile_claim, key)
        else:
            _unprotect(cluster, claim)
    elif claim["status"]["phase"] != "Pending":
        _follow_volume(cluster, claim)
    elif not _bind(cluster, claim):
        cluster.agenda.at(cluster.now_s + RESYNC_S, reconcile_claim, key)


def reconcile_volume(cluster: Cluster, key: Key) -> None:
    if not (volume := cluster.store.get(VOLUME, key)):
        return
    reference = volume["spec"].get("claimRef", {})
    claim = cluster.store.get(CLAIM, (reference.get("namespace", ""), reference.get("name", "")))
    phase = (
        "Available"
        if "uid" not in reference
        else "Bound"
        if claim and claim["metadata"]["uid"] == reference["uid"]
        else "Released"
    )
    volume = cluster.set_status(VOLUME, volume, {"phase": phase})
    if phase == "Released" and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete":
        if annotations_of(volume).get(_PROVISIONED_BY) == PROVISIONER:
            volume = writes.delete(cluster, VOLUME, volume)
        else:
            message = "error getting deleter volume plugin for volume: no deletable volume plugin matched"
            volume = cluster.set_status(VOLUME, volume, {"phase": "Failed", "message": message})
    if phase != "Bound" and "deletionTimestamp" in volume["metadata"] and cluster.store.get(VOLUME, key):
        _unprotect(cluster, volume)


def waits_for_a_pod(cluster: Cluster, claim: Object) -> bool:
    own = cluster.store.get(STORAGE_CLASS, ("", claim["spec"].get("storageClassName", "")))
    return bool(
        own and own["volumeBindingMode"] == "WaitForFirstConsumer" and "volumeName" not in claim["spec"]
    )


def is_reachable(volume: Object, node: Object) -> bool:
    terms = dig(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    return terms is None or node_terms_match(terms, labels_of(node), name_of(node))


def best_volume(cluster: Cluster, claim: Object, node: Object | None) -> Object | None:
    """The smallest that will do. One that is reserved for the claim comes first."""
    fitting = [
        each
        for each in cluster.store.within(VOLUME)
        if _fits(each, claim) and (not node or is_reachable(each, node))
    ]
    return min(
        fitting,
        key=lambda each: ("claimRef" not in each["spec"], amount(each["spec"]["capacity"]["storage"])),
        default=None,
    )


def can_be_made_for(cluster: Cluster, claim: Object, node: Object) -> bool:
    own = cluster.store.get(STORAGE_CLASS, ("", claim["spec"].get("storageClassName", "")))
    if not own or own["provisioner"] == _NO_PROVISIONER:
        return False
    return any(
        all(
            labels_of(node).get(each["key"]) in each["values"]
            for each in term.get("matchLabelExpressions", ())
        )
        for term in own.get("allowedTopologies", [{}])
    )


def volume_for(claim: Object, storage_class: Object, zone: str | None) -> Object:
    name, spec = f"pvc-{claim['metadata']['uid']}", claim["spec"]
    own = {
        "capacity": {"storage": spec["resources"]["requests"]["storage"]},
        "accessModes": spec["accessModes"],
        "csi": {"driver": PROVISIONER, "volumeHandle": f"vol-{name[-12:]}", "fsType": "ext4"},
        "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        "storageClassName": name_of(storage_class),
        "volumeMode": "Filesystem",
        "claimRef": _reference(claim),
    }
    if zone:
        terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
        own["nodeAffinity"] = {"required": {"nodeSelectorTerms": terms}}
    return with_metadata(
        {"spec": own}, name=name, annotations={_PROVISIONED_BY: PROVISIONER}, finalizers=[PROTECTIONS[VOLUME]]
    )


def bound_status(volume: Object) -> Object:
    return {
        "phase": "Bound",
        "accessModes": volume["spec"]["accessModes"],
        "capacity": volume["spec"]["capacity"],
    }


def _reference(claim: Object) -> Object:
    return {"apiVersion": "v1", "kind": CLAIM.name} | {
        key: claim["metadata"][key] for key in ("namespace", "name", "uid")
    }


def _fits(volume: Object, claim: Object) -> bool:
    own, wanted, reference = volume["spec"], claim["spec"], volume["spec"].get("claimRef")
    if "deletionTimestamp" in volume["metadata"] or wanted.get("volumeName", name_of(volume)) != name_of(
        volume
    ):
        return False
    large = amount(own["capacity"]["storage"]) >= amount(wanted["resources"]["requests"]["storage"])
    if not (
        large
        and {*wanted["accessModes"]} <= {*own["accessModes"]}
        and own["volumeMode"] == wanted["volumeMode"]
    ):
        return False
    if reference:
        return all(
            reference.get(key, value if key == "uid" else "") == value
            for key, value in _reference(claim).items()
            if key not in ("apiVersion", "kind")
        )
    chosen = "volumeName" in wanted or selects(wanted.get("selector", {}), labels_of(volume))
    return chosen and own.get("storageClassName", "") == wanted.get("storageClassName", "")


def _bind(cluster: Cluster, claim: Object) -> bool:
    node = cluster.store.get(NODE, ("", annotations_of(claim).get(SELECTED_NODE, "")))
    volume = best_volume(cluster, claim, node)
    if waits_for_a_pod(cluster, claim) and not node and not (volume and "claimRef" in volume["spec"]):
        _explain_waiting(cluster, claim)
        return False
    if volume:
        volume = writes.change(cluster, VOLUME, with_spec(volume, claimRef=_reference(claim)), volume)
    elif "volumeName" in claim["spec"]:
        _explain_mismatch(cluster, claim)
        return False
    elif (classed := with_storage_class(cluster, claim))["spec"] != claim["spec"]:
        writes.change(cluster, CLAIM, classed, claim)
        return False
    elif not (volume := _provision(cluster, claim, node)):
        return False
    bound = with_metadata(
        with_spec(claim, volumeName=name_of(volume)),
        annotations={**annotations_of(claim), "pv.kubernetes.io/bind-completed": "yes"},
    )
    writes.change(cluster, CLAIM, bound | {"status": bound_status(volume)}, claim)
    return True


def _explain_waiting(cluster: Cluster, claim: Object) -> None:
    namespace, name = key_of(claim)
    waiting = (cluster.runs[key] for key in cluster.unscheduled if key[0] == namespace)
    if pods := [run.key[1] for run in waiting if name in claims_of(run.pod["spec"])]:
        message = f"waiting for pod{'s' * (len(pods) > 1)} {','.join(pods)} to be scheduled"
        _EVENTS.normal(cluster, claim, "WaitForPodScheduled", message)
    else:
        message = "waiting for first consumer to be created before binding"
        _EVENTS.normal(cluster, claim, "WaitForFirstConsumer", message)


def _explain_mismatch(cluster: Cluster, claim: Object) -> None:
    name = claim["spec"]["volumeName"]
    if volume := cluster.store.get(VOLUME, ("", name)):
        if "claimRef" in volume["spec"]:
            _EVENTS.warning(
                cluster, claim, "FailedBinding", f"volume {quoted(name)} already bound to a different claim."
            )
        else:
            why = "its class, size or access modes do not match"
            _EVENTS.warning(
                cluster, claim, "VolumeMismatch", f"Cannot bind to requested volume {quoted(name)}: {why}"
            )


def _provision(cluster: Cluster, claim: Object, node: Object | None) -> Object | None:
    name = claim["spec"].get("storageClassName")
    if not name:
        _EVENTS.normal(
            cluster,
            claim,
            "FailedBinding",
            "no persistent volumes available for this claim and no storage class is set",
        )
    elif not (own := cluster.store.get(STORAGE_CLASS, ("", name))):
        _EVENTS.warning(
            cluster, claim, "ProvisioningFailed", f"storageclass.storage.k8s.io {quoted(name)} not found"
        )
    elif own["provisioner"] == _NO_PROVISIONER:
        _EVENTS.warning(
            cluster, claim, "ProvisioningFailed", f"no volume plugin matched name: {_NO_PROVISIONER}"
        )
    elif own["provisioner"] != PROVISIONER or not any(cluster.running(Role.PROVISIONER)):
        message = (
            f"Waiting for a volume to be created either by the external provisioner '{own['provisioner']}'"
            " or manually by the system administrator."
        )
        _EVENTS.normal(cluster, claim, "ExternalProvisioning", message)
    elif "selector" in claim["spec"] or claim["spec"]["accessModes"] not in (
        ["ReadWriteOnce"],
        ["ReadWriteOncePod"],
    ):
        why = (
            "claim Selector is not supported"
            if "selector" in claim["spec"]
            else "Volume capabilities not supported"
        )
        _EVENTS.warning(
            cluster,
            claim,
            "ProvisioningFailed",
            f"failed to provision volume with StorageClass {quoted(name)}: {why}",
        )
    else:
        whole = volume_for(claim, own, labels_of(node).get(ZONE) if node else None)
        _EVENTS.normal(
            cluster, claim, "ProvisioningSucceeded", f"Successfully provisioned volume {name_of(whole)}"
        )
        return writes.keep(cluster, VOLUME, writes.as_new(cluster, VOLUME, whole))
    return None


def _follow_volume(cluster: Cluster, claim: Object) -> None:
    """A bound claim is lost with its volume, and makes it grow when it asks for more."""
    volume = cluster.store.get(VOLUME, ("", claim["spec"]["volumeName"]))
    if (
        not volume
        or dig(volume, "spec", "claimRef", "uid", default=claim["metadata"]["uid"])
        != claim["metadata"]["uid"]
    ):
        if claim["status"]["phase"] != "Lost":
            _EVENTS.warning(
                cluster,
                claim,
                "ClaimLost",
                "Bound claim has lost its PersistentVolume. Data on the volume is lost!",
            )
            cluster.set_status(CLAIM, claim, {"phase": "Lost"})
        return
    wanted = claim["spec"]["resources"]["requests"]["storage"]
    grown = amount(wanted) > amount(volume["spec"]["capacity"]["storage"])
    if grown or "uid" not in volume["spec"].get("claimRef", ()):
        capacity = {"storage": wanted} if grown else volume["spec"]["capacity"]
        volume = writes.change(
            cluster, VOLUME, with_spec(volume, capacity=capacity, claimRef=_reference(claim)), volume
        )
    cluster.set_status(CLAIM, claim, bound_status(volume))


def claims_of(spec: Object) -> list[str]:
    return [
        each["persistentVolumeClaim"]["claimName"]
        for each in spec.get("volumes", ())
        if "persistentVolumeClaim" in each
    ]


def _is_in_use(cluster: Cluster, key: Key) -> bool:
    return any(
        "nodeName" in pod["spec"] and key[1] in claims_of(pod["spec"])
        for pod in cluster.store.within(POD, key[0])
    )


def _unprotect(cluster: Cluster, whole: Object) -> None:
    kind, finalizers = CLAIM if key_of(whole)[0] else VOLUME, whole["metadata"].get("finalizers", ())
    if PROTECTIONS[kind] in finalizers:
        writes.change(
            cluster,
            kind,
            with_metadata(whole, finalizers=[each for each in finalizers if each != PROTECTIONS[kind]]),
            whole,
        )
