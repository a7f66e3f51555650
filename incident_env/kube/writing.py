"""Creating, changing and deleting objects. A kind does what a write amounts to, and the rest is kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from incident_env.kube import schemas
from incident_env.kube.api.documents import bounded
from incident_env.kube.api.patches import difference, merged, patched, pruned
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.api.status import ApiError, Forbidden, Invalid, not_found, quoted
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Kind
from incident_env.kube.kinds.autoscalers import from_v1
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.plain import NAMESPACES
from incident_env.kube.reading import denial, existing, find
from incident_env.kube.visit import Visit

MAX_WRITES = 5000  # to one cluster, which bounds what it keeps

_MARKS = ("labels", "annotations")


def rehearsal(visit: Visit) -> Visit:
    """A copy, for a dry run."""
    return deepcopy(visit)


def create(visit: Visit, kind: Kind, namespace: str, written: Any) -> Object:
    if visit.cluster.observe_only or not kind.create:
        raise denial(kind, "create", namespace)
    written = _checked(kind, namespace, written)
    name = written["metadata"]["name"]
    if kind.namespaced and not find(visit, NAMESPACES, "", namespace):
        raise not_found("namespaces", namespace)
    if find(visit, kind, namespace, name):
        raise ApiError("AlreadyExists", f"{kind.resource} {quoted(name)} already exists")
    with _admitting(visit, kind, name):
        kind.create(visit, written)
    return _keep(visit, kind, namespace, name, written)


def replace(visit: Visit, kind: Kind, namespace: str, name: str, written: Any) -> Object:
    _authorise(visit, kind, "update", namespace)
    item = existing(visit, kind, namespace, name)
    if not kind.update:
        raise denial(kind, "patch", namespace)
    written = _checked(kind, namespace, written)
    if written["metadata"]["name"] != name:
        raise ApiError("BadRequest", f"the name of the object does not match the name on the URL ({name})")
    with _admitting(visit, kind, name):
        kind.update(visit, item, written)
    return _keep(visit, kind, namespace, name, written)


def patch(visit: Visit, kind: Kind, namespace: str, name: str, change: Any, how: str = "strategic") -> Object:
    _authorise(visit, kind, "patch", namespace)
    present = kind.object(visit, existing(visit, kind, namespace, name))
    return replace(visit, kind, namespace, name, patched(present, change, how))


def delete(visit: Visit, kind: Kind, namespace: str, name: str, *, force: bool = False) -> Object:
    """With `force`, a pod is gone without a word from its kubelet."""
    _authorise(visit, kind, "delete", namespace)
    item = existing(visit, kind, namespace, name)
    if not kind.delete:
        raise denial(kind, "delete", namespace)
    last = kind.object(visit, item)
    with _admitting(visit, kind, name):
        kind.delete(visit, item)
    if force and (deletion := visit.cluster.unconfirmed.get(name)):
        visit.cluster.unconfirmed[name] = deletion._replace(forced=True)
    visit.cluster.edits.get(kind.plural, {}).pop((item.namespace, name), None)
    return last


def scale_of(deployment: Object) -> Object:
    """The subresource."""
    metadata = {key: deployment["metadata"][key] for key in ("name", "namespace", "uid", "resourceVersion")}
    selector = selector_text(deployment["spec"]["selector"]["matchLabels"])
    return {
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": metadata,
        "spec": {"replicas": deployment["spec"]["replicas"]},
        "status": {"replicas": deployment["status"].get("replicas", 0), "selector": selector},
    }


def rescale(visit: Visit, namespace: str, name: str, scale: Any) -> Object:
    schemas.check(schemas.Scale, scale, "Scale", name)
    replicas = scale["spec"].get("replicas", 0)
    return scale_of(patch(visit, DEPLOYMENTS, namespace, name, {"spec": {"replicas": replicas}}))


def _authorise(visit: Visit, kind: Kind, verb: str, namespace: str) -> None:
    """As with RBAC, this comes before any look at the object."""
    if visit.cluster.observe_only:
        raise denial(kind, verb, namespace)


def _checked(kind: Kind, namespace: str, written: Any) -> Object:
    if not isinstance(written, dict) or written.get("kind", kind.name) != kind.name:
        raise ApiError("BadRequest", f"the body of the request cannot be handled as a {kind.name}")
    whole: Object = from_v1(pruned(bounded(written)))
    name = str(metadata.get("name", "")) if isinstance(metadata := whole.get("metadata"), dict) else ""
    schemas.check(kind.schema or schemas.Anything, whole, kind.name, name)
    if kind.namespaced and whole["metadata"].get("namespace", namespace) != namespace:
        raise ApiError(
            "BadRequest",
            "the namespace of the provided object does not match the namespace sent on the request",
        )
    return whole | {"metadata": whole["metadata"] | {"namespace": namespace if kind.namespaced else ""}}


@contextmanager
def _admitting(visit: Visit, kind: Kind, name: str) -> Iterator[None]:
    try:
        if visit.cluster.writes >= MAX_WRITES:
            raise Forbidden(f"this cluster takes at most {MAX_WRITES} writes")
        yield
    except Invalid as invalid:
        raise invalid.of(kind.name, name) from None
    except Forbidden as why:
        raise ApiError("Forbidden", f"{kind.resource} {quoted(name)} is forbidden: {why}") from None
    visit.cluster.writes += 1
    visit.glance(None)


def _keep(visit: Visit, kind: Kind, namespace: str, name: str, written: Object) -> Object:
    """Remember how the written object differs from what the world now shows. Gives the two together."""
    edits, key = visit.cluster.edits.setdefault(kind.plural, {}), (namespace if kind.namespaced else "", name)
    edits.pop(key, None)
    item = existing(visit, kind, namespace, name)
    shown = kind.unedited(visit, item)
    if isinstance(shown.get("spec"), dict) and isinstance(written.get("spec"), dict):
        written = written | {"spec": shown["spec"] | written["spec"]}  # the server fills in what is left out
    edits[key] = difference(_writable(kind, shown), _writable(kind, written))
    return kind.object(visit, item)


def _writable(kind: Kind, whole: Object) -> Object:
    marks = {key: whole["metadata"].get(key, {}) for key in _MARKS}
    parts = {key: whole[key] for key in ("spec", "data") if key in whole} | {"metadata": marks}
    writable: Object = merged(parts, kind.owned or {})
    return writable
