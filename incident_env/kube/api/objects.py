"""Objects as JSON has them. None is ever changed in place, so they may share their parts."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

Object = dict[str, Any]
Key = tuple[str, str]  # a namespace, which is "" for a kind that has none, and a name

NOTHING: Mapping[str, Any] = MappingProxyType({})


def name_of(whole: Object) -> str:
    name: str = whole["metadata"]["name"]
    return name


def namespace_of(whole: Object) -> str:
    namespace: str = whole["metadata"].get("namespace", "")
    return namespace


def key_of(whole: Object) -> Key:
    metadata = whole["metadata"]
    return metadata.get("namespace", ""), metadata["name"]


def labels_of(whole: Object) -> Mapping[str, str]:
    labels: Mapping[str, str] = whole.get("metadata", NOTHING).get("labels", NOTHING)
    return labels


def annotations_of(whole: Object) -> Mapping[str, str]:
    annotations: Mapping[str, str] = whole.get("metadata", NOTHING).get("annotations", NOTHING)
    return annotations


def controller_of(whole: Object) -> Object | None:
    """The owner reference of the object that manages it."""
    for reference in whole["metadata"].get("ownerReferences", ()):
        if reference.get("controller"):
            found: Object = reference
            return found
    return None


def with_metadata(whole: Object, **fields: Any) -> Object:
    """A field that is None or empty is left out."""
    metadata = whole.get("metadata", {}) | fields
    if not all(metadata.values()):
        metadata = {key: value for key, value in metadata.items() if value or value == 0}
    return {**whole, "metadata": metadata}


def with_spec(whole: Object, **fields: Any) -> Object:
    """A field that is None is left out."""
    spec = whole.get("spec", {}) | fields
    if None in spec.values():
        spec = {key: value for key, value in spec.items() if value is not None}
    return {**whole, "spec": spec}


def dig(whole: Any, *path: str, default: Any = None) -> Any:
    for key in path:
        if not isinstance(whole, (dict, Mapping)) or key not in whole:
            return default
        whole = whole[key]
    return whole


def reference_to(owner: Object) -> Object:
    """The owner reference of an object that `owner` controls."""
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
