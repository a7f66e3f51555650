"""What other objects decide about a new one: a pod's account and priority, and default classes."""

from incident_env.kube.api.kinds import INGRESS_CLASS, PRIORITY_CLASS, SERVICE_ACCOUNT, STORAGE_CLASS, Kind
from incident_env.kube.api.objects import Object, annotations_of, name_of, namespace_of, with_spec
from incident_env.kube.api.status import Forbidden, quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.needs import toleration_of

TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
ROOT_CERTIFICATE = "kube-root-ca.crt"
NOT_READY, UNREACHABLE = "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"
TOLERATED_S = 300
DEFAULT_STORAGE, DEFAULT_INGRESS = (
    "storageclass.kubernetes.io/is-default-class",
    "ingressclass.kubernetes.io/is-default-class",
)

_PATIENCE = [
    {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": TOLERATED_S}
    for key in (NOT_READY, UNREACHABLE)
]
_OWN_NAMESPACE = {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
_TOKEN = {
    "defaultMode": 420,
    "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": ROOT_CERTIFICATE, "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [_OWN_NAMESPACE]}},
    ],
}


def completed_pod(cluster: Cluster, pod: Object) -> Object:
    spec = _with_account(cluster, namespace_of(pod), pod["spec"])
    if "runtimeClassName" in spec:
        raise Forbidden(f"pod rejected: RuntimeClass {quoted(spec['runtimeClassName'])} not found")
    tolerations = _PATIENCE
    if own := spec.get("tolerations"):
        tolerations = own + [each for each in _PATIENCE if toleration_of(own, each) is None]
    return {**pod, "spec": {**spec, **_priority(cluster, spec), "tolerations": tolerations}}


def _with_account(cluster: Cluster, namespace: str, spec: Object) -> Object:
    name = spec.get("serviceAccountName", "default")
    if not (account := cluster.store.get(SERVICE_ACCOUNT, (namespace, name))):
        raise Forbidden(
            f"error looking up service account {namespace}/{name}: serviceaccount {quoted(name)} not found"
        )
    spec = spec | {"serviceAccountName": name, "serviceAccount": name}
    if "imagePullSecrets" in account:
        spec.setdefault("imagePullSecrets", account["imagePullSecrets"])
    wanted = spec.get("automountServiceAccountToken", account.get("automountServiceAccountToken", True))
    if wanted and not any(each["name"].startswith("kube-api-access-") for each in spec.get("volumes", ())):
        mount = {"name": f"kube-api-access-{cluster.new_suffix()}", "readOnly": True, "mountPath": TOKEN_PATH}
        spec["volumes"] = [*spec.get("volumes", ()), {"name": mount["name"], "projected": _TOKEN}]
        for field in ("containers", "initContainers"):
            if field in spec:
                spec[field] = [_mounting(each, mount) for each in spec[field]]
    return spec


def _mounting(container: Object, mount: Object) -> Object:
    mounts = container.get("volumeMounts", [])
    for each in mounts:
        if each["mountPath"] == mount["mountPath"]:
            return container
    return {**container, "volumeMounts": [*mounts, mount]}


def _priority(cluster: Cluster, spec: Object) -> Object:
    if name := spec.get("priorityClassName"):
        if not (chosen := cluster.store.get(PRIORITY_CLASS, ("", name))):
            raise Forbidden(f"no PriorityClass with name {name} was found")
    else:
        chosen = next(
            (each for each in cluster.store.within(PRIORITY_CLASS) if each.get("globalDefault")), None
        )
    fields: Object = {"priority": 0, "preemptionPolicy": "PreemptLowerPriority"}
    if chosen:
        fields = {
            "priorityClassName": name_of(chosen),
            "priority": chosen.get("value", 0),
            "preemptionPolicy": chosen["preemptionPolicy"],
        }
    if spec.get("priority", fields["priority"]) != fields["priority"]:
        raise Forbidden(
            f"the integer value of priority ({spec['priority']}) must not be provided in pod spec; "
            f"priority admission controller computed {fields['priority']} from the given PriorityClass name"
        )
    return fields


def check_priority_class(cluster: Cluster, new: Object) -> None:
    for other in cluster.store.within(PRIORITY_CLASS) if new.get("globalDefault") else ():
        if other.get("globalDefault") and name_of(other) != name_of(new):
            raise Forbidden(
                f"PriorityClass {name_of(other)} is already marked as default. Only one default can exist"
            )


def _default_of(cluster: Cluster, kind: Kind, annotation: str) -> str | None:
    marked = [each for each in cluster.store.within(kind) if annotations_of(each).get(annotation) == "true"]
    return name_of(max(marked, key=lambda each: each["metadata"]["creationTimestamp"])) if marked else None


def with_storage_class(cluster: Cluster, claim: Object) -> Object:
    if "storageClassName" in claim["spec"]:
        return claim
    return with_spec(claim, storageClassName=_default_of(cluster, STORAGE_CLASS, DEFAULT_STORAGE))


def with_ingress_class(cluster: Cluster, ingress: Object) -> Object:
    if "ingressClassName" in ingress["spec"] or "kubernetes.io/ingress.class" in annotations_of(ingress):
        return ingress
    return with_spec(ingress, ingressClassName=_default_of(cluster, INGRESS_CLASS, DEFAULT_INGRESS))
