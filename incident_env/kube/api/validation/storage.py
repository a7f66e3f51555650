"""Persistent volumes, their claims and their classes."""

from incident_env.kube.api.objects import Object, dig
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.shapes import fields_of
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes
from incident_env.kube.api.validation.metadata import check_selector
from incident_env.kube.api.validation.resources import check_amount
from incident_env.kube.api.validation.scheduling import check_node_selector

_ACCESS_MODES = ("ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod")
_VOLUME_MODES = ("Block", "Filesystem")


def check_plain_source(causes: Causes, struct: str, source: Object, path: str) -> None:
    fields = fields_of(struct)
    causes.present(source, path, *(name for name, field in fields.items() if field.required))
    if struct in ("HostPathVolumeSource", "LocalVolumeSource") and ".." in source["path"].split("/"):
        causes.invalid(f"{path}.path", source["path"], "must not contain '..'")
    if struct == "HostPathVolumeSource" and source["path"]:
        causes.choice(f"{path}.type", source["type"], fields["type"].choices)
    if struct == "NFSVolumeSource" and not source["path"].startswith("/"):
        causes.invalid(f"{path}.path", source["path"], "must be an absolute path")


def _check_modes(causes: Causes, spec: Object, path: str) -> None:
    modes = spec.get("accessModes", ())
    for mode in modes:
        causes.choice(f"{path}.accessModes", mode, _ACCESS_MODES)
    if "ReadWriteOncePod" in modes and any(mode in modes for mode in _ACCESS_MODES[:3]):
        causes.forbidden(f"{path}.accessModes", "may not use ReadWriteOncePod with other access modes")
    for field in ("storageClassName", "volumeAttributesClassName"):
        if spec.get(field):
            causes.form(f"{path}.{field}", spec[field], names.subdomain)
    causes.optional_choice(spec, "volumeMode", path, _VOLUME_MODES)


def check_claim_spec(causes: Causes, spec: Object, path: str) -> None:
    if "accessModes" not in spec:
        causes.required(f"{path}.accessModes", "at least 1 access mode is required")
    check_selector(causes, spec.get("selector"), f"{path}.selector")
    if (size := dig(spec, "resources", "requests", "storage")) is None:
        causes.required(f"{path}.resources[storage]")
    elif amount(size) <= 0:
        causes.invalid(f"{path}.resources[storage]", size, "must be greater than zero")
    _check_modes(causes, spec, path)
    for field in ("dataSource", "dataSourceRef"):
        if field in spec:
            causes.present(source := spec[field], f"{path}.{field}", "name", "kind")
            if not source.get("apiGroup") and source["kind"] != "PersistentVolumeClaim":
                detail = "must be 'PersistentVolumeClaim' when referencing the default apiGroup"
                causes.invalid(f"{path}.{field}", source["kind"], detail)


def check_claim(causes: Causes, claim: Object, old: Object | None) -> None:
    spec = claim["spec"]
    check_claim_spec(causes, spec, "spec")
    if old is None:
        return
    before = old["spec"]
    free = {field for field in ("volumeName", "storageClassName") if field not in before}
    size, old_size = (
        amount(dig(each, "resources", "requests", "storage", default="0")) for each in (spec, before)
    )
    if dig(old, "status", "phase") == "Bound":
        requests = spec["resources"].get("requests", {}) | {
            "storage": before["resources"]["requests"]["storage"]
        }
        spec = spec | {"resources": spec["resources"] | {"requests": requests}}
        free.add("volumeAttributesClassName")
    if any(spec.get(field) != before.get(field) for field in (spec.keys() | before.keys()) - free):
        detail = (
            "spec is immutable after creation except resources.requests and volumeAttributesClassName "
            "for bound claims"
        )
        causes.forbidden("spec", detail)
    if size < old_size and size <= amount(dig(old, "status", "capacity", "storage", default="0")):
        causes.forbidden("spec.resources.requests.storage", "field can not be less than status.capacity")
    causes.immutable(spec, before, "", "volumeMode")


def check_volume(causes: Causes, volume: Object, old: Object | None) -> None:
    spec, fields = volume["spec"], fields_of("PersistentVolumeSpec")
    causes.present(spec, "spec", "accessModes", "capacity")
    _check_modes(causes, spec, "spec")
    _check_capacity(causes, spec.get("capacity", {}))
    causes.optional_choice(spec, "persistentVolumeReclaimPolicy", "spec", ("Delete", "Recycle", "Retain"))
    if "required" in spec.get("nodeAffinity", ()):
        check_node_selector(causes, spec["nodeAffinity"]["required"], "spec.nodeAffinity.required")
    elif "nodeAffinity" in spec:
        causes.required("spec.nodeAffinity.required", "must specify required node constraints")
    elif "local" in spec:
        causes.required("spec.nodeAffinity", "Local volume requires node affinity")
    sources = [name for name, field in fields.items() if field.type.endswith("Source")]
    sources.sort(
        key=lambda name: (name != "hostPath", name != "nfs", name in ("local", "csi"), name == "csi")
    )
    if source := causes.one_of(spec, "spec", sources, "volume type"):
        check_plain_source(causes, fields[source].type, spec[source], f"spec.{source}")
    if old:
        if any(spec.get(source) != old["spec"].get(source) for source in sources):
            causes.forbidden(
                "spec.persistentvolumesource", "spec.persistentvolumesource is immutable after creation"
            )
        causes.immutable(spec, old["spec"], "", "volumeMode")
        if "nodeAffinity" in old["spec"] and spec.get("nodeAffinity") != old["spec"]["nodeAffinity"]:
            detail = "field is immutable, except for updating from beta label to GA"
            causes.invalid("nodeAffinity", spec.get("nodeAffinity"), detail)


def _check_capacity(causes: Causes, capacity: Object) -> None:
    if capacity.keys() != {"storage"}:
        causes.choice("spec.capacity", capacity or None, ("storage",))
    for resource, quantity in capacity.items():
        check_amount(causes, resource, quantity, f"spec.capacity[{resource}]")
        if amount(quantity) <= 0:
            causes.invalid(f"spec.capacity[{resource}]", quantity, "must be greater than zero")


def check_storage_class(causes: Causes, whole: Object, old: Object | None) -> None:
    causes.needed_form("provisioner", whole["provisioner"].lower(), names.qualified)
    causes.optional_choice(whole, "reclaimPolicy", "", ("Delete", "Retain"))
    causes.optional_choice(whole, "volumeBindingMode", "", ("Immediate", "WaitForFirstConsumer"))
    for index, term in enumerate(whole.get("allowedTopologies", ())):
        for position, expression in enumerate(term.get("matchLabelExpressions", ())):
            path = f"allowedTopologies[{index}].matchLabelExpressions[{position}]"
            causes.present(expression, path, "values")
            causes.form(f"{path}.key", expression["key"], names.qualified)
    if old:
        for field in ("parameters", "provisioner", "reclaimPolicy"):
            if whole.get(field) != old.get(field):
                causes.forbidden(field, f"updates to {field} are forbidden.")
        causes.immutable(whole, old, "", "volumeBindingMode")
