"""The volumes of a pod."""

from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import fields_of
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.environment import (
    IN_FILES,
    check_field_reference,
    check_resource_reference,
)
from incident_env.kube.api.validation.metadata import check_labels_and_annotations
from incident_env.kube.api.validation.storage import check_claim_spec, check_plain_source

# Of two sources, the server blames the later one in this order.
_ORDER = ["emptyDir", "hostPath", "gitRepo", "gcePersistentDisk", "awsElasticBlockStore", "secret", "nfs"]
_ORDER += ["iscsi", "glusterfs", "flocker", "persistentVolumeClaim", "rbd", "cinder", "cephfs", "quobyte"]
_ORDER += ["downwardAPI", "fc", "flexVolume", "configMap", "azureFile", "vsphereVolume"]
_ORDER += ["photonPersistentDisk", "portworxVolume", "azureDisk", "storageos", "projected", "scaleIO"]
_ORDER += ["csi", "ephemeral"]


def check_volumes(causes: Causes, spec: Object, path: str) -> set[str]:
    """Returns the names of those that are valid, which are the only ones that can be mounted."""
    valid: set[str] = set()
    for volume, at in members(spec, "volumes", path):
        before = len(causes.found)
        sources = sorted(volume.keys() - {"name"}, key=_ORDER.index)
        if source := causes.one_of(volume, at, sources, "volume type"):
            _check_source(causes, source, volume[source], f"{at}.{source}")
        causes.needed_form(f"{at}.name", volume["name"], names.label)
        if volume["name"] in valid:
            causes.duplicate(f"{at}.name", volume["name"])
        if len(causes.found) == before:
            valid.add(volume["name"])
    return valid


def _check_source(causes: Causes, field: str, source: Object, path: str) -> None:
    if field in ("configMap", "secret", "downwardAPI", "projected"):
        _check_mode(causes, source, "defaultMode", path)
    if field in ("configMap", "secret"):
        _check_keys(causes, source, path, "name" if field == "configMap" else "secretName")
    elif field == "downwardAPI":
        _check_pod_fields(causes, source, path)
    elif field == "projected":
        for projection, at in members(source, "sources", path):
            _check_projection(causes, projection, at, path)
    elif field == "emptyDir":
        if source.get("sizeLimit", "").startswith("-"):
            causes.forbidden(f"{path}.sizeLimit", "SizeLimit field must be a valid resource quantity")
    elif field == "ephemeral":
        _check_ephemeral(causes, source.get("volumeClaimTemplate"), f"{path}.volumeClaimTemplate")
    else:
        check_plain_source(causes, fields_of("Volume")[field].type, source, path)


def _check_mode(causes: Causes, part: Object, field: str, path: str) -> None:
    if not 0 <= part.get(field, 0) <= 0o777:
        causes.invalid(
            f"{path}.{field}", part[field], "must be a number between 0 and 0777 (octal), both inclusive"
        )


def _check_file(causes: Causes, item: Object, path: str) -> None:
    causes.needed_form(f"{path}.path", item["path"], names.inner_path)
    if item["path"].startswith("..") and not item["path"].startswith("../"):
        causes.invalid(f"{path}.path", item["path"], "must not start with '..'")
    _check_mode(causes, item, "mode", path)


def _check_keys(causes: Causes, source: Object, path: str, name_field: str) -> None:
    causes.present(source, path, name_field)
    for item, at in members(source, "items", path):
        causes.present(item, at, "key")
        _check_file(causes, item, at)


def _check_pod_fields(causes: Causes, source: Object, path: str) -> None:
    for item in source.get("items", ()):
        _check_file(causes, item, path)
        if "fieldRef" in item:
            check_field_reference(causes, item["fieldRef"], f"{path}.fieldRef", IN_FILES)
            if "resourceFieldRef" in item:
                causes.invalid(
                    path, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously"
                )
        elif "resourceFieldRef" in item:
            causes.present(item["resourceFieldRef"], f"{path}.resourceFieldRef", "containerName")
            check_resource_reference(causes, item["resourceFieldRef"], f"{path}.resourceFieldRef")
        else:
            causes.required(path, "one of fieldRef and resourceFieldRef is required")


def _check_projection(causes: Causes, projection: Object, path: str, volume_path: str) -> None:
    for field in ("secret", "configMap"):
        if field in projection:
            _check_keys(causes, projection[field], f"{path}.{field}", "name")
    if "downwardAPI" in projection:
        _check_pod_fields(causes, projection["downwardAPI"], f"{path}.downwardAPI")
    if token := projection.get("serviceAccountToken"):
        if token["expirationSeconds"] < 600:
            detail = "may not specify a duration less than 10 minutes"
            causes.invalid(
                f"{path}.serviceAccountToken.expirationSeconds", token["expirationSeconds"], detail
            )
        causes.present(token, volume_path, "path")
    if len(projection) > 1:
        causes.forbidden(path, "may not specify more than 1 volume type per source")


def _check_ephemeral(causes: Causes, template: Object | None, path: str) -> None:
    if template is None:
        causes.required(path)
    else:
        check_labels_and_annotations(causes, template["metadata"], f"{path}.metadata")
        check_claim_spec(causes, template["spec"], f"{path}.spec")
