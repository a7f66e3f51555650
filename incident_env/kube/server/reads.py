"""Finding objects by their labels and fields, and what a watch has to tell of them."""

from collections.abc import Callable, Iterable

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import EVENT, POD, Kind
from incident_env.kube.api.objects import Object, dig, key_of, labels_of
from incident_env.kube.api.selectors import Requirement, field_selector, label_selector, matches
from incident_env.kube.api.status import ApiError, not_found
from incident_env.kube.client import Change
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.status import listed_pod
from incident_env.kube.kubelet.usage import has_metrics
from incident_env.kube.server.statuses import STORED_AS, shown
from incident_env.pacing import paced

_INVOLVED = ("kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath")
_POD_FIELDS = (
    *(
        "spec.nodeName",
        "spec.restartPolicy",
        "spec.schedulerName",
        "spec.serviceAccountName",
        "spec.hostNetwork",
    ),
    *("status.phase", "status.podIP", "status.nominatedNodeName"),
)
_FIELDS = {
    POD: _POD_FIELDS,
    EVENT: (
        "reason",
        "type",
        "source",
        "reportingComponent",
        *(f"involvedObject.{each}" for each in _INVOLVED),
    ),
    kinds.NODE: ("spec.unschedulable",),
    kinds.NAMESPACE: ("status.phase",),
    kinds.SECRET: ("type",),
    kinds.SERVICE: ("spec.type", "spec.clusterIP"),
    kinds.REPLICA_SET: ("status.replicas",),
    kinds.JOB: ("status.successful",),
}
_PATHS = {"source": "source.component", "status.successful": "status.succeeded"}
_ZEROS = {
    "spec.unschedulable": "false",
    "spec.hostNetwork": "false",
    "status.replicas": "0",
    "status.successful": "0",
}


def stored(cluster: Cluster, kind: Kind, namespace: str, name: str) -> Object:
    if (whole := cluster.store.get(STORED_AS.get(kind, kind), (namespace * kind.namespaced, name))) is None:
        raise not_found(kind.resource, name)
    return whole


def get(cluster: Cluster, kind: Kind, namespace: str, name: str) -> Object:
    _check_served(cluster, kind)
    if (whole := shown(cluster, kind, stored(cluster, kind, namespace, name))) is None:
        raise not_found(kind.resource, name)
    return whole


def select(
    cluster: Cluster, kind: Kind, namespace: str, labels: str, fields: str, *, for_table: bool = False
) -> list[Object]:
    _check_served(cluster, kind)
    by_label, by_field = label_selector(labels) if labels else [], _field_selector(kind, fields)
    found = _candidates(cluster, STORED_AS.get(kind, kind), namespace * kind.namespaced, by_label, by_field)
    if by_label:
        found = [each for each in found if matches(by_label, labels_of(each))]
    if for_table and kind is POD and not by_field:
        return [listed_pod(cluster, cluster.runs[key]) for key in paced(sorted(map(key_of, found)))]
    listed = (shown(cluster, kind, each) for each in paced(sorted(found, key=key_of)))
    return [each for each in listed if each and (not by_field or _has_fields(each, by_field))]


def changes(
    cluster: Cluster, kind: Kind, namespace: str, labels: str, fields: str, since: str
) -> list[Change]:
    if not (since.isascii() and since.isdecimal() and len(since) < 20):
        raise ApiError("BadRequest", f"invalid resource version: {since[:40]}")
    store, version, wanted = cluster.store, int(since), _filter(kind, namespace, labels, fields)
    if len(store.deleted) == store.deleted.maxlen and _version(store.deleted[0][1]) > version:
        raise ApiError("Expired", f"too old resource version: {since} ({store.version})")
    told: list[Change] = [
        ("DELETED", each)
        for own, each in store.deleted
        if own is kind and _version(each) > version and wanted(each)
    ]
    for each in select(cluster, kind, namespace, labels, fields):
        if _version(each) > version:
            told.append(("ADDED" if store.born[each["metadata"]["uid"]] > version else "MODIFIED", each))
    return sorted(told, key=lambda change: _version(change[1]))


def _version(whole: Object) -> int:
    return int(whole["metadata"].get("resourceVersion", 0))


def _filter(kind: Kind, namespace: str, labels: str, fields: str) -> Callable[[Object], bool]:
    by_label, by_field = label_selector(labels), _field_selector(kind, fields)
    return lambda whole: (
        namespace * kind.namespaced in ("", key_of(whole)[0])
        and matches(by_label, labels_of(whole))
        and _has_fields(whole, by_field)
    )


def _check_served(cluster: Cluster, kind: Kind) -> None:
    if kind in STORED_AS and not has_metrics(cluster):
        raise ApiError("ServiceUnavailable", "the server is currently unable to handle the request")


def _field_selector(kind: Kind, text: str) -> list[Requirement]:
    selector = field_selector(text) if text else []
    for key, _, _ in selector:
        if key not in ("metadata.name", "metadata.namespace", *_FIELDS.get(kind, ())):
            raise ApiError("BadRequest", f"field label not supported: {key}")
    return selector


def _has_fields(whole: Object, selector: list[Requirement]) -> bool:
    values = {
        key: dig(whole, *_PATHS.get(key, key).split("."), default=_ZEROS.get(key, ""))
        for key, _, _ in selector
    }
    return matches(selector, {key: "true" if value is True else str(value) for key, value in values.items()})


def _equalities(selector: Iterable[Requirement]) -> dict[str, str]:
    return {key: values[0] for key, values, wanted in selector if wanted and values and len(values) == 1}


def _candidates(
    cluster: Cluster, kind: Kind, namespace: str, labels: list[Requirement], fields: list[Requirement]
) -> list[Object]:
    """By an index where there is one, so that asking for a few objects costs the same in any cluster."""
    store, equal = cluster.store, _equalities(fields)
    if kind is POD and "spec.nodeName" in equal:
        return [
            run.pod
            for run in cluster.runs.values()
            if run.node == equal["spec.nodeName"] and namespace in ("", run.key[0])
        ]
    if kind.namespaced and not namespace:
        return store.every(kind)
    if "metadata.name" in equal:
        return [*filter(None, [store.get(kind, (namespace, equal["metadata.name"]))])]
    if kind is EVENT and "involvedObject.name" in equal:
        return store.events_about((namespace, equal["involvedObject.name"]))
    if kind is POD and labels:
        return store.pods_selected(namespace, {"matchLabels": _equalities(labels)})
    return store.within(kind, namespace)
