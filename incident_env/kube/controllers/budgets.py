"""A PodDisruptionBudget says how many of its pods may be evicted."""

from incident_env.kube.api.kinds import BUDGET, BY_NAME, DEPLOYMENT
from incident_env.kube.api.objects import Object, controller_of, labels_of, name_of, namespace_of
from incident_env.kube.api.quantities import scaled
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.runs import PodRun


def budget_status(cluster: Cluster, budget: Object) -> Object:
    spec = budget.get("spec", {})
    runs = cluster.runs_of(cluster.store.pods_selected(namespace_of(budget), spec.get("selector")))
    healthy = sum(run.ready and run.is_active for run in runs)
    if isinstance(least := spec.get("minAvailable", 0), int) and "maxUnavailable" not in spec:
        expected = len(runs) if "minAvailable" in spec else 0
    else:
        owners = {owner["metadata"]["uid"]: owner for run in runs if (owner := workload_of(cluster, run.pod))}
        expected = sum(each["spec"].get("replicas", 0) for each in owners.values())
        if "maxUnavailable" in spec:
            least = max(expected - scaled(spec["maxUnavailable"], expected, True), 0)
        least = scaled(least, expected, True)
    allowed = max(healthy - least, 0) if expected else 0
    condition = {
        "type": "DisruptionAllowed",
        "status": str(allowed > 0),
        "reason": "SufficientPods" if allowed else "InsufficientPods",
        "message": "",
        "lastTransitionTime": budget["metadata"]["creationTimestamp"],
    }
    figures = {
        "currentHealthy": healthy,
        "desiredHealthy": least,
        "expectedPods": expected,
        "disruptionsAllowed": allowed,
    }
    return figures | {"observedGeneration": budget["metadata"]["generation"], "conditions": [condition]}


def workload_of(cluster: Cluster, whole: Object) -> Object | None:
    """What controls a pod. A ReplicaSet stands for its Deployment."""
    if not (reference := controller_of(whole)) or reference["kind"] not in BY_NAME:
        return None
    owner = cluster.store.get(BY_NAME[reference["kind"]], (namespace_of(whole), reference["name"]))
    above = owner and controller_of(owner)
    if above and above["kind"] == DEPLOYMENT.name:
        return cluster.store.get(DEPLOYMENT, (namespace_of(whole), above["name"])) or owner
    return owner


def budgets_of(cluster: Cluster, run: PodRun) -> list[Object]:
    budgets = cluster.store.within(BUDGET, run.key[0])
    return [each for each in budgets if selects(each.get("spec", {}).get("selector"), labels_of(run.pod))]


def check_eviction(cluster: Cluster, run: PodRun) -> None:
    if run.phase != "Running" or not run.is_active or not (budgets := budgets_of(cluster, run)):
        return
    if len(budgets) > 1:
        raise ApiError(
            "",
            "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
        )
    status = budget_status(cluster, budgets[0])
    has_enough = status["currentHealthy"] >= status["desiredHealthy"] > 0
    always = budgets[0]["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    if status["disruptionsAllowed"] or (not run.ready and (always or has_enough)):
        return
    needs = f"The disruption budget {name_of(budgets[0])} needs {status['desiredHealthy']} healthy pods and has {status['currentHealthy']} currently"
    details = {"causes": [{"reason": "DisruptionBudget", "message": needs}]}
    raise ApiError(
        "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.", details
    )
