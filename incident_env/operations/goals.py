"""Goals, as predicates on a cluster's state and on what the agent has answered."""

import re
from collections.abc import Callable, Mapping, Sequence

from incident_env.kube.api.kinds import REPLICA_SET, SERVICE
from incident_env.kube.api.objects import Object, dig, labels_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.deployments import HASH_LABEL, revision_of
from incident_env.kube.desired import autoscaler_of, workload_named
from incident_env.kube.state.runs import PodRun
from incident_env.operations.gauges import Gauges
from incident_env.world.system import Component

Answer = Mapping[str, float | str]
Goal = Callable[[Cluster, Answer], bool]

TOLERANCE = 0.1  # of a reported figure, beyond the range that it has had in the last five minutes

_NUMBER = re.compile(r"\s*(\d{1,15}(?:\.\d{1,20})?)\s*[a-z%/]*\s*")


def serving(cluster: Cluster, service: Component, pods: int | None = None) -> bool:
    """All of its pods are ready, and there are some, or just so many."""
    gauges = Gauges(cluster, service)
    return 0 < gauges.ready_pods == gauges.pods and pods in (None, gauges.pods)


def found_by_its_service(cluster: Cluster, service: Component, pods: int) -> bool:
    whole = cluster.store.get(SERVICE, (cluster.site.packages[service].namespace, service.name))
    selector = dig(whole, "spec", "selector", default={})
    are_selected = all(selector.items() <= labels_of(run.pod).items() for run in _runs(cluster, service))
    return serving(cluster, service, pods) and bool(selector) and are_selected


def pod_specs(cluster: Cluster, service: Component) -> list[Object]:
    """Those of its Deployment's revisions, oldest first."""
    workload = workload_named(cluster, service)
    sets = sorted(cluster.store.owned(workload, REPLICA_SET), key=revision_of) if workload else []
    return [each["spec"]["template"]["spec"] for each in sets]


def runs(cluster: Cluster, service: Component, spec: Object) -> bool:
    """Its rollout to pods of that spec is over."""
    sets = {labels_of(run.pod).get(HASH_LABEL) for run in _runs(cluster, service)}
    workload = workload_named(cluster, service)
    is_rolled_out = len(sets) == 1 and dig(workload, "status", "updatedReplicas")
    return serving(cluster, service) and bool(is_rolled_out) and pod_specs(cluster, service)[-1] == spec


def has_variable(cluster: Cluster, service: Component, name: str, value: str) -> bool:
    processes = (run.application and run.application.process for run in _runs(cluster, service))
    return serving(cluster, service) and all(
        each and each.environment.get(name) == value for each in processes
    )


def restarted(cluster: Cluster, service: Component, pods: int, spec: Object) -> bool:
    """Its pods are new, and as many and of the same spec as before."""
    are_new = all(run.created_s > 0.0 for run in _runs(cluster, service))
    return serving(cluster, service, pods) and are_new and runs(cluster, service, spec)


def autoscaled(cluster: Cluster, service: Component, fewest: int, most: int, cpu_percent: int) -> bool:
    spec = dig(autoscaler_of(cluster, service), "spec", default={})
    target = {"type": "Utilization", "averageUtilization": cpu_percent}
    metrics = [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]
    return [spec.get(key) for key in ("minReplicas", "maxReplicas", "metrics")] == [fewest, most, metrics]


def cpu_under(cluster: Cluster, services: Sequence[Component], share: float) -> bool:
    return all(serving(cluster, each) and Gauges(cluster, each).cpu_share < share for each in services)


def p99_under(cluster: Cluster, services: Sequence[Component], limit_ms: float) -> bool:
    """Their 99th percentiles, added up."""
    p99s_ms = (gauges.latest(gauges.p99_ms) for gauges in (Gauges(cluster, each) for each in services))
    return all(serving(cluster, each) for each in services) and sum(p99s_ms) < limit_ms


def says(key: str, word: str) -> Goal:
    return lambda _, answer: re.sub(r"[\s-]+", "_", str(answer.get(key)).strip().lower()) == word


def reports(service: Component, *keys: str) -> Goal:
    """Each key names both an answer and a gauge."""
    return lambda cluster, answer: all(_is_right(Gauges(cluster, service), key, answer) for key in keys)


def _runs(cluster: Cluster, service: Component) -> list[PodRun]:
    return [cluster.runs[key] for key in cluster.seats.get(service.index, {}).values()]


def _is_right(gauges: Gauges, key: str, answer: Answer) -> bool:
    if (said := _number(answer.get(key))) is None:
        return False
    if key == "ready_pods":
        return said == gauges.ready_pods
    seen = gauges.lately(getattr(gauges, key))
    return bool(seen) and (1 - TOLERANCE) * min(seen) <= said <= (1 + TOLERANCE) * max(seen)


def _number(said: float | str | None) -> float | None:
    if isinstance(said, str):
        match = _NUMBER.fullmatch(said.lower())
        return float(match[1]) if match else None
    return said
