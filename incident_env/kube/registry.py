"""Every kind that the API serves."""

from incident_env.kube.kind import Kind
from incident_env.kube.kinds.autoscalers import AUTOSCALERS
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.endpoints import ENDPOINT_SLICES, ENDPOINTS
from incident_env.kube.kinds.events import EVENTS
from incident_env.kube.kinds.nodes import NODES
from incident_env.kube.kinds.plain import CONFIG_MAPS, NAMESPACES, SERVICES
from incident_env.kube.kinds.pods import PODS
from incident_env.kube.kinds.quota import QUOTAS
from incident_env.kube.kinds.replica_sets import REPLICA_SETS
from incident_env.kube.kinds.usage import NODE_METRICS, POD_METRICS

SECRETS = Kind("Secret", "secrets")  # nobody on call may read them

# In the order of discovery, which is that of `get all`. Of those spelled out here, no cluster has any.
KINDS = (
    CONFIG_MAPS,
    ENDPOINTS,
    EVENTS,
    Kind("LimitRange", "limitranges", short=("limits",)),
    NAMESPACES,
    NODES,
    Kind("PersistentVolumeClaim", "persistentvolumeclaims", short=("pvc",)),
    Kind("PersistentVolume", "persistentvolumes", short=("pv",), namespaced=False),
    PODS,
    QUOTAS,
    SECRETS,
    SERVICES,
    Kind("DaemonSet", "daemonsets", "apps/v1", ("ds",)),
    DEPLOYMENTS,
    REPLICA_SETS,
    Kind("StatefulSet", "statefulsets", "apps/v1", ("sts",)),
    AUTOSCALERS,
    Kind("CronJob", "cronjobs", "batch/v1", ("cj",)),
    Kind("Job", "jobs", "batch/v1"),
    Kind("Ingress", "ingresses", "networking.k8s.io/v1", ("ing",)),
    Kind("NetworkPolicy", "networkpolicies", "networking.k8s.io/v1", ("netpol",)),
    Kind("PodDisruptionBudget", "poddisruptionbudgets", "policy/v1", ("pdb",)),
    ENDPOINT_SLICES,
    NODE_METRICS,
    POD_METRICS,
)


def verbs_of(kind: Kind) -> list[str]:
    writes = {"create": kind.create, "delete": kind.delete, "patch": kind.update, "update": kind.update}
    return sorted(["get", "list", "watch", *(verb for verb, deed in writes.items() if deed)])
