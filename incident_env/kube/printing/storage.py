"""The rows of volumes, claims and their classes."""

from collections.abc import Collection

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, annotations_of, dig
from incident_env.kube.printing.cells import UNSET, Row, Table, aged, spec_and_status

_MODES = {"ReadWriteOnce": "RWO", "ReadOnlyMany": "ROX", "ReadWriteMany": "RWX", "ReadWriteOncePod": "RWOP"}


def access_modes(modes: Collection[str]) -> str:
    return ",".join(short for mode, short in _MODES.items() if mode in modes)


def is_default_class(whole: Object) -> bool:
    return annotations_of(whole).get("storageclass.kubernetes.io/is-default-class") == "true"


def claim_of(volume: Object) -> str:
    claim = volume["spec"].get("claimRef")
    return f"{claim.get('namespace', '')}/{claim.get('name', '')}" if claim else ""


def _phase(whole: Object) -> str:
    phase: str = dig(whole, "status", "phase", default="")
    return "Terminating" if "deletionTimestamp" in whole["metadata"] else phase


def _claim(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    bound = ["", "", ""]
    if volume := spec.get("volumeName"):
        size = dig(status, "capacity", "storage", default="0")
        bound = [volume, size, access_modes(status.get("accessModes", ()))]
    classes = spec.get("storageClassName", ""), spec.get("volumeAttributesClassName", UNSET)
    return aged(whole, now, _phase(whole), *bound, *classes, wide=[spec.get("volumeMode", UNSET)])


def _volume(whole: Object, now: float) -> Row:
    spec, status = spec_and_status(whole)
    offer = dig(spec, "capacity", "storage", default="0"), access_modes(spec.get("accessModes", ()))
    use = spec.get("persistentVolumeReclaimPolicy", ""), _phase(whole), claim_of(whole)
    classes = spec.get("storageClassName", ""), spec.get("volumeAttributesClassName", UNSET)
    reason = status.get("reason", "")
    return aged(whole, now, *offer, *use, *classes, reason, wide=[spec.get("volumeMode", UNSET)])


def _class(whole: Object, now: float) -> Row:
    policies = whole.get("reclaimPolicy", "Delete"), whole.get("volumeBindingMode", "Immediate")
    row = aged(
        whole, now, whole["provisioner"], *policies, str(whole.get("allowVolumeExpansion", False)).lower()
    )
    row[0] += " (default)" * is_default_class(whole)
    return row


TABLES = {
    kinds.CLAIM: Table(
        "Name,Status,Volume,Capacity,Access Modes,StorageClass,VolumeAttributesClass,Age,+VolumeMode", _claim
    ),
    kinds.VOLUME: Table(
        "Name,Capacity,Access Modes,Reclaim Policy,Status,Claim,StorageClass,VolumeAttributesClass,"
        "Reason,Age,+VolumeMode",
        _volume,
    ),
    kinds.STORAGE_CLASS: Table(
        "Name,Provisioner,ReclaimPolicy,VolumeBindingMode,AllowVolumeExpansion,Age", _class
    ),
}
