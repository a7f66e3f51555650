"""Admission, as the ordered list of its steps."""

from incident_env.kube.api import kinds
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.kinds import CLAIM, NAMESPACE, POD, Kind
from incident_env.kube.api.objects import (
    Object,
    dig,
    name_of,
    namespace_of,
    with_metadata,
    with_spec,
)
from incident_env.kube.api.status import ApiError, Forbidden, Invalid, not_found, quoted
from incident_env.kube.api.validation import validate
from incident_env.kube.cluster import Cluster
from incident_env.kube.server import allocation
from incident_env.kube.server.admission import defaults
from incident_env.kube.server.admission.limit_ranges import check_sizes, with_default_sizes
from incident_env.kube.server.admission.pod_security import check_level, check_pod_security
from incident_env.kube.server.admission.quotas import check_quotas
from incident_env.kube.server.admission.webhooks import Webhooks
from incident_env.kube.server.support import check_supported

PROTECTIONS = {CLAIM: "kubernetes.io/pvc-protection", kinds.VOLUME: "kubernetes.io/pv-protection"}


def admitted(cluster: Cluster, kind: Kind, whole: Object, old: Object | None, *, trusted: bool) -> Object:
    """The object as it is to be stored. A `trusted` one is a controller's, and valid until rewritten."""
    name = name_of(whole)
    try:
        namespace = _open_namespace(cluster, kind, whole, old)
        hooks = Webhooks(cluster, kind, "UPDATE" if old else "CREATE")
        sized = with_default_sizes(cluster, whole) if kind is POD and not old else whole
        completed = sized if old else _completed(cluster, kind, sized)
        result = _mutated(kind, hooks, completed, old)
        if not trusted or sized is not whole or result is not completed:
            validate(kind, result, old)
            check_supported(kind, result)
        result = allocation.with_addresses(cluster, result) if kind is kinds.SERVICE else result
        _check(cluster, kind, result, old, namespace)
        hooks.validate(result)
        check_quotas(cluster, kind, result, old)
    except Invalid as invalid:
        raise invalid.of(kind.name, name) from None
    except Forbidden as why:
        raise ApiError("Forbidden", f"{kind.resource} {quoted(name)} is forbidden: {why}") from None
    return result


def _open_namespace(cluster: Cluster, kind: Kind, whole: Object, old: Object | None) -> Object:
    if old is None and cluster.store.size >= cluster.most_objects:
        raise Forbidden(f"this cluster holds at most {cluster.most_objects} objects")
    if not kind.namespaced:
        return {}
    if not (namespace := cluster.store.get(NAMESPACE, ("", namespace_of(whole)))):
        raise not_found("namespaces", namespace_of(whole))
    if old is None and "deletionTimestamp" in namespace["metadata"]:
        raise Forbidden(
            f"unable to create new content in namespace {name_of(namespace)} because it is being terminated"
        )
    return namespace


def _completed(cluster: Cluster, kind: Kind, whole: Object) -> Object:
    """What is added to a new object of each kind."""
    if kind in PROTECTIONS:
        whole = with_metadata(
            whole, finalizers=[*dict.fromkeys([*whole["metadata"].get("finalizers", ()), PROTECTIONS[kind]])]
        )
    match kind:
        case kinds.POD:
            return defaults.completed_pod(cluster, whole)
        case kinds.CLAIM:
            return defaults.with_storage_class(cluster, whole)
        case kinds.INGRESS:
            return defaults.with_ingress_class(cluster, whole)
        case kinds.JOB:
            return allocation.with_own_selector(whole)
        case kinds.NAMESPACE:
            return with_spec(whole, finalizers=["kubernetes"])
        case kinds.NODE:
            taint = {"key": defaults.NOT_READY, "effect": "NoSchedule"}
            return with_spec(
                whole,
                taints=[*(each for each in dig(whole, "spec", "taints", default=()) if each != taint), taint],
            )
    return whole


def _mutated(kind: Kind, hooks: Webhooks, whole: Object, old: Object | None) -> Object:
    if (rewritten := hooks.mutated(whole)) is whole:
        return whole
    try:
        rewritten = defaulted(kind, decoded(kind, rewritten, whole), old)
    except ApiError as error:
        raise ApiError("InternalError", f"Internal error occurred: a webhook's patch: {error}") from None
    metadata = whole["metadata"]
    marks = {key: rewritten["metadata"].get(key) for key in ("labels", "annotations")}
    return with_metadata(rewritten | {"metadata": metadata}, **marks)


def _check(cluster: Cluster, kind: Kind, whole: Object, old: Object | None, namespace: Object) -> None:
    if kind is POD and old is None:
        check_sizes(cluster, kind, whole)
        check_pod_security(namespace, whole["spec"])
    elif kind is CLAIM:
        check_sizes(cluster, kind, whole)
        if old and old["spec"]["resources"] != whole["spec"]["resources"]:
            own = cluster.store.get(kinds.STORAGE_CLASS, ("", whole["spec"].get("storageClassName", "")))
            if not (own and own.get("allowVolumeExpansion")):
                raise Forbidden(
                    "only dynamically provisioned pvc can be resized"
                    " and the storageclass that provisions the pvc must support resize"
                )
    elif kind is NAMESPACE:
        check_level(whole)
    elif kind is kinds.PRIORITY_CLASS:
        defaults.check_priority_class(cluster, whole)
