"""Volumes, claims and their classes, and the data of config maps and secrets."""

from base64 import b64decode

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, annotations_of, dig, name_of, namespace_of
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import NONE, UNSET, since, spec_and_status
from incident_env.kube.printing.storage import access_modes, claim_of, is_default_class
from incident_env.shell.kubectl.describe.lines import (
    Describer,
    Lines,
    heading,
    listed,
    marks,
    names,
    plain,
    present,
)
from incident_env.shell.kubectl.describe.volumes import source


def _status(client: Client, whole: Object) -> str:
    if deleted := whole["metadata"].get("deletionTimestamp"):
        return f"Status:\tTerminating (lasts {since(deleted, client.now_unix_s)})"
    return f"Status:\t{dig(whole, 'status', 'phase', default='')}"


def _finalizers(whole: Object) -> str:
    return f"Finalizers:\t{plain(whole['metadata'].get('finalizers', []))}"


def _claim(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    volume = spec.get("volumeName", "")
    yield from names(whole)
    yield f"StorageClass:\t{spec.get('storageClassName', '')}"
    yield from (_status(client, whole), f"Volume:\t{volume}", *marks(whole), _finalizers(whole))
    yield f"Capacity:\t{dig(status, 'capacity', 'storage', default='0') if volume else ''}"
    yield f"Access Modes:\t{access_modes(status.get('accessModes', ())) if volume else ''}"
    yield from present(spec, {"VolumeMode": "volumeMode"})
    users = [
        name_of(pod)
        for pod in client.select(kinds.POD, namespace_of(whole))
        for each in pod["spec"].get("volumes", ())
        if dig(each, "persistentVolumeClaim", "claimName") == name_of(whole)
    ]
    yield listed("Used By", users)


def _volume(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from (*heading(whole), _finalizers(whole))
    yield f"StorageClass:\t{spec.get('storageClassName', '')}"
    yield _status(client, whole)
    yield f"Claim:\t{claim_of(whole)}\nReclaim Policy:\t{spec.get('persistentVolumeReclaimPolicy', '')}"
    yield f"Access Modes:\t{access_modes(spec.get('accessModes', ()))}"
    yield from present(spec, {"VolumeMode": "volumeMode"})
    yield f"Capacity:\t{dig(spec, 'capacity', 'storage', default='0')}"
    terms = dig(spec, "nodeAffinity", "required", "nodeSelectorTerms")
    yield "Node Affinity:\t\n  Required Terms:\t" if terms else f"Node Affinity:\t{NONE}"
    for place, term in enumerate(terms or ()):
        tests = [
            f"{each['key']} {each['operator'].lower()}"
            + (f" [{', '.join(each['values'])}]" if each.get("values") else "")
            for each in term.get("matchExpressions", ())
        ]
        yield listed(f"    Term {place}", tests)
    yield f"Message:\t{status.get('message', '')}\nSource:"
    yield from source(whole["spec"])


def _class(client: Client, whole: Object) -> Lines:
    yield from names(whole)
    yield f"IsDefaultClass:\t{'Yes' if is_default_class(whole) else 'No'}"
    yield f"Annotations:\t{selector_text(annotations_of(whole))}"
    yield f"Provisioner:\t{whole['provisioner']}\nParameters:\t{selector_text(whole.get('parameters'))}"
    yield f"AllowVolumeExpansion:\t{whole.get('allowVolumeExpansion', UNSET)}"
    yield "MountOptions:" if whole.get("mountOptions") else f"MountOptions:\t{NONE}"
    yield from (f"  {each}" for each in whole.get("mountOptions", ()))
    yield from present(whole, {"ReclaimPolicy": "reclaimPolicy", "VolumeBindingMode": "volumeBindingMode"})


def _config_map(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    yield "\nData\n===="
    yield from (f"{key}:\n----\n{value}\n" for key, value in sorted(whole.get("data", {}).items()))
    yield "\nBinaryData\n===="
    for key, value in sorted(whole.get("binaryData", {}).items()):
        yield f"{key}: {len(b64decode(value))} bytes"
    yield ""


def _secret(client: Client, whole: Object) -> Lines:
    yield from heading(whole)
    yield f"\nType:\t{whole.get('type', '')}\n\nData\n===="
    for key, value in sorted(whole.get("data", {}).items()):
        if (key, whole.get("type")) == ("token", "kubernetes.io/service-account-token"):
            yield f"{key}:\t{b64decode(value).decode(errors='replace')}"
        else:
            yield f"{key}:\t{len(b64decode(value))} bytes"


DESCRIBERS: dict[kinds.Kind, Describer] = {
    kinds.CLAIM: _claim,
    kinds.VOLUME: _volume,
    kinds.STORAGE_CLASS: _class,
    kinds.CONFIG_MAP: _config_map,
    kinds.SECRET: _secret,
}
