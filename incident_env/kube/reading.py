"""Finding objects, and noting what that has shown."""

from collections.abc import Sequence
from operator import itemgetter

from incident_env.kube.api.patches import merged
from incident_env.kube.api.selectors import Requirement, field_selector, label_selector, matches
from incident_env.kube.api.status import USER, ApiError, not_found, quoted
from incident_env.kube.kind import Item, Kind, edit_of
from incident_env.kube.kinds.autoscalers import AUTOSCALERS
from incident_env.kube.kinds.endpoints import SERVICE_LABEL
from incident_env.kube.registry import SECRETS
from incident_env.kube.visit import Visit
from incident_env.world.system import Component

_NAMING_FIELDS = ("metadata.name", "involvedObject.name")


def select(visit: Visit, kind: Kind, namespace: str, labels: str = "", fields: str = "") -> list[Item]:
    """In order of namespace and name, which tells nothing."""
    by_label, by_field = label_selector(labels) if labels else [], field_selector(fields) if fields else []
    items = _items(visit, kind, namespace, _candidates(visit, kind, by_label, by_field))
    if by_label:
        items = [item for item in items if matches(by_label, item.labels)]
    if by_field:
        items = [item for item in items if _has_fields(visit, kind, item, by_field)]
    if kind.look is not None:
        visit.glance(kind.look, [each for item in items for each in kind.shows(visit, item)])
    return sorted(items, key=itemgetter(0, 1))


def find(visit: Visit, kind: Kind, namespace: str, name: str) -> Item | None:
    """This shows nothing to anyone."""
    candidates = _candidates(visit, kind, [], [Requirement("metadata.name", (name,), True)])
    return next((item for item in _items(visit, kind, namespace, candidates) if item.name == name), None)


def existing(visit: Visit, kind: Kind, namespace: str, name: str) -> Item:
    """Like `find`, this shows nothing to anyone."""
    if (item := find(visit, kind, namespace, name)) is None:
        raise not_found(kind.resource, name)
    return item


def get(visit: Visit, kind: Kind, namespace: str, name: str) -> Item:
    item = existing(visit, kind, namespace, name)
    if kind.look is not None:
        visit.glance(kind.look, kind.shows(visit, item))
    return item


def denial(kind: Kind, verb: str, namespace: str) -> ApiError:
    scope = (
        f"in the namespace {quoted(namespace)}" if namespace and kind.namespaced else "at the cluster scope"
    )
    cannot = f'User "{USER}" cannot {verb} resource "{kind.plural}" in API group "{kind.group}" {scope}'
    return ApiError("Forbidden", f"{kind.resource} is forbidden: {cannot}")


def _items(visit: Visit, kind: Kind, namespace: str, components: Sequence[Component]) -> list[Item]:
    if kind is SECRETS:
        raise denial(kind, "list", namespace)
    items = list(kind.items(visit, components))
    if namespace and kind.namespaced:
        items = [item for item in items if item.namespace == namespace]
    for place, item in enumerate(items if kind.plural in visit.cluster.edits else ()):
        relabelled = edit_of(visit, kind.plural, *item[:2]).get("metadata", {}).get("labels", {})
        items[place] = item._replace(labels=merged(item.labels, relabelled))
    return items


def _candidates(
    visit: Visit, kind: Kind, labels: list[Requirement], fields: list[Requirement]
) -> list[Component]:
    """The services whose objects might match, so that asking for one costs the same in any system."""
    cluster, components = visit.cluster, visit.scene.system.components
    for key, values, wanted in fields:
        if key in _NAMING_FIELDS and wanted and values and kind is not AUTOSCALERS:
            name = values[0][:64]  # an object's name begins with its service's
            stems = [name[:end] for end, letter in enumerate(name + "-") if letter in "-."]
            return [components[stem] for stem in stems if stem in components]
    naming_labels = () if cluster.writes else (cluster.site.conventions.selector, SERVICE_LABEL)
    for key, values, wanted in labels:
        if key in naming_labels and wanted and values:
            return [components[name] for name in dict.fromkeys(values) if name in components]
    return list(components.values())


def _has_fields(visit: Visit, kind: Kind, item: Item, selector: list[Requirement]) -> bool:
    fields = {"metadata.name": item.name, "metadata.namespace": item.namespace} | kind.fields(visit, item)
    for key, _, _ in selector:
        if key not in fields:
            raise ApiError("BadRequest", f"field label not supported: {key}")
    return matches(selector, fields)
