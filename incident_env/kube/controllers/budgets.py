"""A PodDisruptionBudget says how many of its pods may be evicted."""

from incident_env.kube.api.kinds import BUDGET, BY_NAME, DEPLOYMENT
from incident_env.kube.api.objects import Key, Object, controller_of, dig, labels_of, name_of, namespace_of
from incident_env.kube.api.quantities import scaled
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.events import Recorder
from incident_env.kube.state.runs import PodRun

_EVENTS = Recorder("controllermanager")


class _Uncountable(Exception):
    """Why nobody can say how many pods there should be."""


def reconcile(cluster: Cluster, key: Key) -> None:
    """Its status is worked out when it is read, so only its events are left to write."""
    if not (budget := cluster.store.get(BUDGET, key)):
        return
    if not (runs := _runs_of(cluster, budget)):
        _EVENTS.normal(cluster, budget, "NoPods", "No matching pods found")
    try:
        _expected(cluster, budget, runs)
    except _Uncountable as why:
        message = f"Failed to calculate the number of expected pods: {why}"
        _EVENTS.warning(cluster, budget, "CalculateExpectedPodCountFailed", message)
        return
    if _is_relative(budget) and not all(controller_of(run.pod) for run in runs):
        message = "Pods selected by this PodDisruptionBudget were found to be unmanaged."
        _EVENTS.warning(cluster, budget, "UnmanagedPods", message)


def budget_status(cluster: Cluster, budget: Object) -> Object:
    spec, runs = budget.get("spec", {}), _runs_of(cluster, budget)
    healthy, failure = sum(run.ready and run.is_active for run in runs), ""
    try:
        expected = _expected(cluster, budget, runs)
        least = scaled(spec.get("minAvailable", 0), expected, True)
    except _Uncountable as why:
        healthy, expected, least, failure = 0, 0, 0, str(why)
    if "maxUnavailable" in spec:
        least = max(expected - scaled(spec["maxUnavailable"], expected, True), 0)
    allowed = max(healthy - least, 0) if expected else 0
    condition = {
        "type": "DisruptionAllowed",
        "status": str(allowed > 0),
        "reason": "SyncFailed" if failure else "SufficientPods" if allowed else "InsufficientPods",
        "message": failure,
        "lastTransitionTime": budget["metadata"]["creationTimestamp"],
    }
    figures = {
        "currentHealthy": healthy,
        "desiredHealthy": least,
        "expectedPods": expected,
        "disruptionsAllowed": allowed,
    }
    return figures | {"observedGeneration": budget["metadata"]["generation"], "conditions": [condition]}


def _runs_of(cluster: Cluster, budget: Object) -> list[PodRun]:
    return cluster.runs_of(cluster.store.pods_selected(namespace_of(budget), dig(budget, "spec", "selector")))


def _is_relative(budget: Object) -> bool:
    """Whether its bound depends on how many pods their controllers want."""
    spec = budget.get("spec", {})
    return "maxUnavailable" in spec or isinstance(spec.get("minAvailable"), str)


def _expected(cluster: Cluster, budget: Object, runs: list[PodRun]) -> int:
    if not _is_relative(budget):
        return len(runs) if "minAvailable" in budget.get("spec", ()) else 0
    sizes = {}
    for run in (each for each in runs if controller_of(each.pod)):
        if not (owner := workload_of(cluster, run.pod)):
            raise _Uncountable(f"found no controllers for pod {quoted(run.key[1])}")
        if not (kind := BY_NAME[owner["kind"]]).scalable:
            raise _Uncountable(f"{kind.resource} does not implement the scale subresource")
        sizes[owner["metadata"]["uid"]] = owner["spec"]["replicas"]
    return int(sum(sizes.values()))


def workload_of(cluster: Cluster, whole: Object) -> Object | None:
    """What controls a pod. A ReplicaSet stands for its Deployment."""
    if not (reference := controller_of(whole)) or reference["kind"] not in BY_NAME:
        return None
    owner = cluster.store.get(BY_NAME[reference["kind"]], (namespace_of(whole), reference["name"]))
    above = owner and controller_of(owner)
    if above and above["kind"] == DEPLOYMENT.name:
        return cluster.store.get(DEPLOYMENT, (namespace_of(whole), above["name"])) or owner
    return owner


def budgets_of(cluster: Cluster, pod: Object) -> list[Object]:
    budgets = cluster.store.selecting(BUDGET, namespace_of(pod), labels_of(pod))
    return [each for each in budgets if selects(each.get("spec", {}).get("selector"), labels_of(pod))]


def check_eviction(cluster: Cluster, run: PodRun) -> None:
    if run.phase != "Running" or not run.is_active or not (budgets := budgets_of(cluster, run.pod)):
        return
    if len(budgets) > 1:
        why = "which the eviction subresource does not support"
        raise ApiError("", f"This pod has more than one PodDisruptionBudget, {why}.")
    status = budget_status(cluster, budgets[0])
    has_enough = status["currentHealthy"] >= status["desiredHealthy"] > 0
    always = budgets[0]["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
    if status["disruptionsAllowed"] or (not run.ready and (always or has_enough)):
        return
    needs = f"The disruption budget {name_of(budgets[0])} needs {status['desiredHealthy']} healthy pods"
    needs += f" and has {status['currentHealthy']} currently"
    details = {"causes": [{"reason": "DisruptionBudget", "message": needs}]}
    raise ApiError(
        "TooManyRequests", "Cannot evict pod as it would violate the pod's disruption budget.", details
    )
