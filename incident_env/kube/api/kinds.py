"""Every kind that the API serves, in the order of discovery, which is also that of `kubectl get all`."""

from collections.abc import Callable
from typing import Self

VERSION = "v1.34.1"

KINDS: list["Kind"] = []


class Kind:
    def __init__(
        self,
        name: str,
        plural: str,
        api_version: str = "v1",
        *short: str,
        namespaced: bool = True,
        in_all: bool = False,
        scalable: bool = False,
        read_only: bool = False,
    ) -> None:
        self.name, self.plural, self.api_version, self.short = name, plural, api_version, short
        self.namespaced, self.scalable, self.read_only = namespaced, scalable, read_only
        self.in_all = in_all  # whether `get all` lists it
        self.group = api_version.rpartition("/")[0]
        self.resource = f"{plural}.{self.group}".rstrip(".")  # such as deployments.apps
        self.singular = f"{name.lower()}.{self.group}".rstrip(".")  # such as deployment.apps
        KINDS.append(self)

    def __repr__(self) -> str:
        return self.name

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Callable[[str], "Kind | None"], tuple[str]]:
        """Kinds are compared by identity, so a pickle only names one."""
        return kind_called, (self.name,)


_APPS, _NETWORKING, _METRICS = "apps/v1", "networking.k8s.io/v1", "metrics.k8s.io/v1beta1"
_RBAC, _ADMISSION = "rbac.authorization.k8s.io/v1", "admissionregistration.k8s.io/v1"

CONFIG_MAP = Kind("ConfigMap", "configmaps", "v1", "cm")
ENDPOINTS = Kind("Endpoints", "endpoints", "v1", "ep")
EVENT = Kind("Event", "events", "v1", "ev")
LIMIT_RANGE = Kind("LimitRange", "limitranges", "v1", "limits")
NAMESPACE = Kind("Namespace", "namespaces", "v1", "ns", namespaced=False)
NODE = Kind("Node", "nodes", "v1", "no", namespaced=False)
CLAIM = Kind("PersistentVolumeClaim", "persistentvolumeclaims", "v1", "pvc")
VOLUME = Kind("PersistentVolume", "persistentvolumes", "v1", "pv", namespaced=False)
POD = Kind("Pod", "pods", "v1", "po", in_all=True)
QUOTA = Kind("ResourceQuota", "resourcequotas", "v1", "quota")
SECRET = Kind("Secret", "secrets")
SERVICE_ACCOUNT = Kind("ServiceAccount", "serviceaccounts", "v1", "sa")
SERVICE = Kind("Service", "services", "v1", "svc", in_all=True)
CONTROLLER_REVISION = Kind("ControllerRevision", "controllerrevisions", _APPS)
DAEMON_SET = Kind("DaemonSet", "daemonsets", _APPS, "ds", in_all=True)
DEPLOYMENT = Kind("Deployment", "deployments", _APPS, "deploy", in_all=True, scalable=True)
REPLICA_SET = Kind("ReplicaSet", "replicasets", _APPS, "rs", in_all=True, scalable=True)
STATEFUL_SET = Kind("StatefulSet", "statefulsets", _APPS, "sts", in_all=True, scalable=True)
AUTOSCALER = Kind("HorizontalPodAutoscaler", "horizontalpodautoscalers", "autoscaling/v2", "hpa", in_all=True)
CRON_JOB = Kind("CronJob", "cronjobs", "batch/v1", "cj", in_all=True)
JOB = Kind("Job", "jobs", "batch/v1", in_all=True)
INGRESS_CLASS = Kind("IngressClass", "ingressclasses", _NETWORKING, namespaced=False)
INGRESS = Kind("Ingress", "ingresses", _NETWORKING, "ing")
NETWORK_POLICY = Kind("NetworkPolicy", "networkpolicies", _NETWORKING, "netpol")
BUDGET = Kind("PodDisruptionBudget", "poddisruptionbudgets", "policy/v1", "pdb")
CLUSTER_ROLE_BINDING = Kind("ClusterRoleBinding", "clusterrolebindings", _RBAC, namespaced=False)
CLUSTER_ROLE = Kind("ClusterRole", "clusterroles", _RBAC, namespaced=False)
ROLE_BINDING = Kind("RoleBinding", "rolebindings", _RBAC)
ROLE = Kind("Role", "roles", _RBAC)
STORAGE_CLASS = Kind("StorageClass", "storageclasses", "storage.k8s.io/v1", "sc", namespaced=False)
MUTATING_WEBHOOKS = Kind(
    "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", _ADMISSION, namespaced=False
)
VALIDATING_WEBHOOKS = Kind(
    "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", _ADMISSION, namespaced=False
)
PRIORITY_CLASS = Kind("PriorityClass", "priorityclasses", "scheduling.k8s.io/v1", "pc", namespaced=False)
ENDPOINT_SLICE = Kind("EndpointSlice", "endpointslices", "discovery.k8s.io/v1")
NODE_METRICS = Kind("NodeMetrics", "nodes", _METRICS, namespaced=False, read_only=True)
POD_METRICS = Kind("PodMetrics", "pods", _METRICS, read_only=True)

BY_NAME = {kind.name: kind for kind in KINDS}
WORKLOADS = (DEPLOYMENT, STATEFUL_SET, DAEMON_SET)  # those that roll their pods out


def kind_called(word: str) -> Kind | None:
    """By any of the names that kubectl takes, in any case."""
    return _BY_WORD.get(word.lower())


_BY_WORD = {
    f"{word}{suffix}".rstrip("."): kind
    for kind in reversed(KINDS)
    for word in (kind.name.lower(), kind.plural, *kind.short)
    for suffix in ("", f".{kind.group}", f".{kind.api_version.rpartition('/')[2]}.{kind.group}")
}
