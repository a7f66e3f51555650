"""Metadata, labels and label selectors."""

from collections.abc import Mapping

from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members

_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


def check_metadata(causes: Causes, metadata: Object, name_rule: names.Rule) -> None:
    if prefix := metadata.get("generateName"):
        for complaint in name_rule(f"{prefix[:-2]}a" if prefix.endswith("-") and prefix != "-" else prefix):
            causes.invalid("metadata.generateName", prefix, complaint)
    causes.needed_form("metadata.name", metadata.get("name"), name_rule, "name or generateName is required")
    causes.optional_form(metadata, "namespace", "metadata", names.label)
    check_labels_and_annotations(causes, metadata, "metadata")
    if "ownerReferences" in metadata:
        _check_owners(causes, metadata["ownerReferences"])
    finalizers = metadata.get("finalizers", ())
    for finalizer in finalizers:
        causes.form("metadata.finalizers", finalizer, names.qualified)
    if "orphan" in finalizers and "foregroundDeletion" in finalizers:
        causes.invalid(
            "metadata.finalizers", finalizers, "finalizer orphan and foregroundDeletion cannot be both set"
        )


def check_finalizer_names(causes: Causes, part: Object, path: str) -> None:
    for finalizer, at in members(part, "finalizers", path):
        if "/" not in finalizer and finalizer not in _STANDARD_FINALIZERS:
            causes.invalid(
                at, finalizer, "name is neither a standard finalizer name nor is it fully qualified"
            )


def check_metadata_update(causes: Causes, metadata: Object, old: Object) -> None:
    causes.immutable(
        metadata, old, "metadata", "name", *(field for field in ("namespace", "uid") if field in metadata)
    )
    if "deletionTimestamp" in old and (
        added := set(metadata.get("finalizers", ())) - set(old.get("finalizers", ()))
    ):
        listed = ", ".join(f'"{finalizer}"' for finalizer in sorted(added))
        causes.forbidden(
            "metadata.finalizers",
            f"no new finalizers can be added if the object is being deleted, "
            f"found new finalizers []string{{{listed}}}",
        )


def _check_owners(causes: Causes, owners: list[Object]) -> None:
    path = "metadata.ownerReferences"
    for owner in owners:
        if not owner["apiVersion"].rpartition("/")[2] or owner["apiVersion"].count("/") > 1:
            causes.invalid(f"{path}.apiVersion", owner["apiVersion"], "version must not be empty")
        for field in ("kind", "name", "uid"):
            if not owner[field]:
                causes.invalid(f"{path}.{field}", "", "must not be empty")
    controllers = [f"{owner['kind']}/{owner['name']}" for owner in owners if owner.get("controller")]
    if len(controllers) > 1:
        found = f'Found "true" in references for {controllers[0]} and {controllers[1]}'
        causes.invalid(path, owners, f"Only one reference can have Controller set to true. {found}")


def check_labels_and_annotations(causes: Causes, metadata: Object, path: str) -> None:
    check_labels(causes, metadata.get("labels", NOTHING), f"{path}.labels")
    for key in metadata.get("annotations", ()):
        for complaint in names.qualified(key.lower()):
            causes.invalid(f"{path}.annotations", key, complaint)


def check_labels(causes: Causes, labels: Mapping[str, str], path: str) -> None:
    for key, value in labels.items():
        causes.form(path, key, names.qualified)
        causes.form(path, value, names.label_value)


def check_selector(causes: Causes, selector: Object | None, path: str) -> bool:
    """Returns whether it is valid."""
    if not selector:
        return True
    before = len(causes.found)
    check_labels(causes, selector.get("matchLabels", NOTHING), f"{path}.matchLabels")
    for expression, at in members(selector, "matchExpressions", path):
        if not check_set_operator(causes, expression, at):
            causes.invalid(f"{at}.operator", expression["operator"], "not a valid selector operator")
        causes.form(f"{at}.key", expression["key"], names.qualified)
        for value, value_at in members(expression, "values", at):
            causes.form(value_at, value, names.label_value)
    return len(causes.found) == before


def check_set_operator(causes: Causes, expression: Object, path: str) -> bool:
    """Returns whether the operator is one of the four that every selector has."""
    operator = expression["operator"]
    if operator in ("In", "NotIn") and "values" not in expression:
        causes.required(f"{path}.values", "must be specified when `operator` is 'In' or 'NotIn'")
    if operator in ("Exists", "DoesNotExist") and "values" in expression:
        causes.forbidden(
            f"{path}.values", "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"
        )
    return operator in ("In", "NotIn", "Exists", "DoesNotExist")
