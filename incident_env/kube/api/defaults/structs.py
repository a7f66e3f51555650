"""The defaults of each struct, wherever it is found: first the constants, then a rule for the rest."""

import re
from collections.abc import Callable
from typing import Any

from incident_env.kube.api.conversion import cpu_metric
from incident_env.kube.api.objects import Object, labels_of, with_metadata

RBAC_GROUP = "rbac.authorization.k8s.io"

_REPOSITORY = re.compile(r"(?![a-f0-9]{64}$)[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*")
_TCP = {"protocol": "TCP"}
_FILE_MODE = {"defaultMode": 0o644}
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
_WEBHOOK = {"failurePolicy": "Fail", "matchPolicy": "Equivalent", "timeoutSeconds": 10}
_SELECT_ALL: Object = {"namespaceSelector": {}, "objectSelector": {}}
_RBD = {"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"}
_SCALE_IO = {"storageMode": "ThinProvisioned", "fsType": "xfs"}

CONSTANTS: dict[str, Object] = {
    "AzureDiskVolumeSource": {
        "cachingMode": "ReadWrite",
        "fsType": "ext4",
        "readOnly": False,
        "kind": "Shared",
    },
    "ConfigMapVolumeSource": _FILE_MODE,
    "Container": _CONTAINER,
    "ContainerPort": _TCP,
    "CronJobSpec": {
        "concurrencyPolicy": "Allow",
        "suspend": False,
        "successfulJobsHistoryLimit": 3,
        "failedJobsHistoryLimit": 1,
    },
    "DaemonSetSpec": {"revisionHistoryLimit": 10},
    "DaemonSetUpdateStrategy": {"type": "RollingUpdate"},
    "DeploymentSpec": {"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600},
    "DeploymentStrategy": {"type": "RollingUpdate"},
    "DownwardAPIVolumeSource": _FILE_MODE,
    "EndpointPort": _TCP,
    "EphemeralContainer": _CONTAINER,
    "GRPCAction": {"service": ""},
    "HTTPGetAction": {"path": "/", "scheme": "HTTP"},
    "HorizontalPodAutoscalerSpec": {"minReplicas": 1, "metrics": [cpu_metric(80)]},
    "HostPathVolumeSource": {"type": ""},
    "ISCSIPersistentVolumeSource": {"iscsiInterface": "default"},
    "ISCSIVolumeSource": {"iscsiInterface": "default"},
    "IngressClassParametersReference": {"scope": "Cluster"},
    "MutatingWebhook": _WEBHOOK | _SELECT_ALL | {"reinvocationPolicy": "Never"},
    "NetworkPolicyPort": _TCP,
    "ObjectFieldSelector": {"apiVersion": "v1"},
    "PersistentVolumeClaimSpec": {"volumeMode": "Filesystem"},
    "PersistentVolumeSpec": {"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"},
    "PodSpec": {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    },
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},
    "Probe": {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3},
    "ProjectedVolumeSource": _FILE_MODE,
    "RBDPersistentVolumeSource": _RBD,
    "RBDVolumeSource": _RBD,
    "ReplicaSetSpec": {"replicas": 1},
    "ResourceFieldSelector": {"divisor": "0"},
    "RollingUpdateStatefulSetStrategy": {"partition": 0},
    "RuleWithOperations": {"scope": "*"},
    "ScaleIOPersistentVolumeSource": _SCALE_IO,
    "ScaleIOVolumeSource": _SCALE_IO,
    "Secret": {"type": "Opaque"},
    "SecretVolumeSource": _FILE_MODE,
    "ServiceAccountTokenProjection": {"expirationSeconds": 3600},
    "ServicePort": _TCP,
    "ServiceReference": {"port": 443},
    "ServiceSpec": {"type": "ClusterIP", "sessionAffinity": "None"},
    "StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
    "StatefulSetSpec": {
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "podManagementPolicy": "OrderedReady",
        "persistentVolumeClaimRetentionPolicy": {},
    },
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "ValidatingWebhook": _WEBHOOK | _SELECT_ALL,
    "discovery.EndpointPort": _TCP | {"name": ""},
}


def filled(part: Object, **defaults: Any) -> Object:
    """The same object if it lacks none of them."""
    missing = {name: value for name, value in defaults.items() if name not in part}
    return part | missing if missing else part


def without(part: Object, *names: str) -> Object:
    return part if part.keys().isdisjoint(names) else {key: part[key] for key in part if key not in names}


def _container(container: Object) -> Object:
    if "imagePullPolicy" in container:
        return container
    image, _, digest = container.get("image", "").partition("@")
    name, _, tag = image.rpartition("/")[2].partition(":")
    is_latest = tag == "latest" or not (tag or digest)
    is_readable = _REPOSITORY.fullmatch(name) and all(part.strip(".") for part in image.split("/"))
    return container | {"imagePullPolicy": "Always" if is_latest and is_readable else "IfNotPresent"}


def _pod_spec(spec: Object) -> Object:
    # The server drops a container's own restart policy, unless it makes a sidecar of an init container.
    for field, allowed in (("containers", (None,)), ("initContainers", (None, "Always"))):
        if any(each.get("restartPolicy") not in allowed for each in spec.get(field, ())):
            spec = spec | {
                field: [
                    each if each.get("restartPolicy") in allowed else without(each, "restartPolicy")
                    for each in spec[field]
                ]
            }
    account = spec.get("serviceAccountName") or spec.get("serviceAccount")
    if account and not spec.get("serviceAccountName") == spec.get("serviceAccount") == account:
        spec = spec | {"serviceAccountName": account, "serviceAccount": account}
    return spec | {"terminationGracePeriodSeconds": 1} if spec["terminationGracePeriodSeconds"] < 0 else spec


def _rolling(**limits: int | str) -> Callable[[Object], Object]:
    def rule(strategy: Object) -> Object:
        if strategy["type"] != "RollingUpdate":
            return strategy
        rolling = filled(written := strategy.get("rollingUpdate", {}), **limits)
        return strategy if rolling is written else strategy | {"rollingUpdate": rolling}

    return rule


def _stateful_strategy(strategy: Object) -> Object:
    return strategy if "type" in strategy else filled(strategy, type="RollingUpdate", rollingUpdate={})


def _stateful_spec(spec: Object) -> Object:
    written = spec.get("volumeClaimTemplates", [])
    fixed = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"}}
    claims = [claim | fixed for claim in written]
    return spec if claims == written else spec | {"volumeClaimTemplates": claims}


def _job(job: Object) -> Object:
    spec = job["spec"]
    if "parallelism" not in spec:
        spec = filled(spec, completions=1, parallelism=1)
    spec = filled(
        spec,
        backoffLimit=2**31 - 1 if "backoffLimitPerIndex" in spec else 6,
        completionMode="NonIndexed",
        suspend=False,
        manualSelector=False,
        podReplacementPolicy="Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed",
    )
    if not labels_of(job) and (labels := labels_of(spec["template"])):
        job = with_metadata(job, labels=labels)
    return job if spec is job["spec"] else job | {"spec": spec}


def _namespace(namespace: Object) -> Object:
    name, labels = namespace["metadata"].get("name"), labels_of(namespace)
    if name and labels.get("kubernetes.io/metadata.name") != name:
        namespace = with_metadata(namespace, labels={**labels, "kubernetes.io/metadata.name": name})
    finalizers = namespace.get("spec", {}).get("finalizers", [])
    if "kubernetes" in finalizers or "deletionTimestamp" in namespace["metadata"]:
        return namespace
    return namespace | {"spec": {"finalizers": [*finalizers, "kubernetes"]}}


def _service_spec(spec: Object) -> Object:
    if spec["sessionAffinity"] == "None":
        spec = without(spec, "sessionAffinityConfig")
    elif spec["sessionAffinity"] == "ClientIP" and not spec.get("sessionAffinityConfig", {}).get("clientIP"):
        spec = spec | {"sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 10800}}}
    if is_reached_from_outside(spec):
        spec = filled(spec, externalTrafficPolicy="Cluster")
    if spec["type"] != "ExternalName":
        spec = filled(spec, internalTrafficPolicy="Cluster")
    return filled(spec, allocateLoadBalancerNodePorts=True) if spec["type"] == "LoadBalancer" else spec


def is_reached_from_outside(spec: Object) -> bool:
    service_type = spec.get("type", "ClusterIP")
    return service_type in ("NodePort", "LoadBalancer") or (
        service_type == "ClusterIP" and "externalIPs" in spec
    )


def _limit(limit: Object) -> Object:
    if limit["type"] != "Container":
        return limit
    default = limit.get("max", {}) | limit.get("default", {})
    request = limit.get("min", {}) | default | limit.get("defaultRequest", {})
    result = limit | {
        name: value for name, value in (("default", default), ("defaultRequest", request)) if value
    }
    return limit if result == limit else result


def _behavior(behavior: Object) -> Object:
    double, four = (
        {"type": unit, "value": value, "periodSeconds": 15} for unit, value in (("Percent", 100), ("Pods", 4))
    )
    up = filled(
        behavior.get("scaleUp", {}), stabilizationWindowSeconds=0, selectPolicy="Max", policies=[four, double]
    )
    down = filled(behavior.get("scaleDown", {}), selectPolicy="Max", policies=[double])
    return behavior if (result := {"scaleUp": up, "scaleDown": down}) == behavior else result


def _node_spec(spec: Object) -> Object:
    """Where the two fields for the pods' addresses disagree, the older one wins."""
    if "podCIDR" in spec and spec.get("podCIDRs", [None])[0] != spec["podCIDR"]:
        return spec | {"podCIDRs": [spec["podCIDR"]]}
    return filled(spec, podCIDR=spec["podCIDRs"][0]) if "podCIDRs" in spec else spec


def _subject(subject: Object) -> Object:
    return filled(subject, apiGroup=RBAC_GROUP) if subject["kind"] in ("User", "Group") else subject


def _claim_spec(spec: Object) -> Object:
    """Each of the two fields for a data source stands in for the other."""
    if "dataSource" in spec:
        return filled(spec, dataSourceRef=spec["dataSource"])
    return (
        filled(spec, dataSource=without(spec["dataSourceRef"], "namespace"))
        if "dataSourceRef" in spec
        else spec
    )


def _instead_of_zero(name: str, value: Callable[[Object], Any]) -> Callable[[Object], Object]:
    return lambda part: part if part.get(name) else part | {name: value(part)}


RULES: dict[str, Callable[[Object], Object]] = {
    "Container": _container,
    "DaemonSetUpdateStrategy": _rolling(maxUnavailable=1, maxSurge=0),
    "DeploymentStrategy": _rolling(maxUnavailable="25%", maxSurge="25%"),
    "EphemeralContainer": _container,
    "HorizontalPodAutoscalerBehavior": _behavior,
    "Job": _job,
    "LimitRangeItem": _limit,
    "Namespace": _namespace,
    "NetworkPolicySpec": _instead_of_zero(
        "policyTypes", lambda spec: ["Ingress", "Egress"][: 1 + ("egress" in spec)]
    ),
    "NodeSpec": _node_spec,
    "PersistentVolumeClaimSpec": _claim_spec,
    "PodFailurePolicyOnPodConditionsPattern": _instead_of_zero("status", lambda _: "True"),
    "PodSpec": _pod_spec,
    "RoleRef": _instead_of_zero("apiGroup", lambda _: RBAC_GROUP),
    "ServicePort": _instead_of_zero("targetPort", lambda port: port["port"]),
    "ServiceSpec": _service_spec,
    "StatefulSetSpec": _stateful_spec,
    "StatefulSetUpdateStrategy": _stateful_strategy,
    "Subject": _subject,
    "Volume": lambda volume: volume if volume.keys() - {"name"} else volume | {"emptyDir": {}},
}
