"""Goals, as predicates on a cluster's state and on what the agent has answered."""

import re
from collections.abc import Callable, Mapping, Sequence

from incident_env.catalog.vocabulary import Spec
from incident_env.kube import templates
from incident_env.kube.cluster import Cluster, Object
from incident_env.kube.history import rollouts_of
from incident_env.kube.kinds.autoscalers import AUTOSCALERS, cpu_metrics
from incident_env.kube.kinds.deployments import selector_of
from incident_env.kube.visit import Visit
from incident_env.operations.gauges import Gauges
from incident_env.world.pods import pods_at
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
    selector = selector_of(Visit(cluster), service)
    return serving(cluster, service, pods) and cluster.site.conventions.selector in selector


def running_template(cluster: Cluster, service: Component) -> Object:
    return rollouts_of(Visit(cluster), service).running.template


def runs(cluster: Cluster, service: Component, template: Object) -> bool:
    return serving(cluster, service) and running_template(cluster, service) == template


def has_variable(cluster: Cluster, service: Component, name: str, value: str) -> bool:
    container = templates.container_of(running_template(cluster, service))
    return serving(cluster, service) and {"name": name, "value": value} in container.get("env", ())


def restarted(cluster: Cluster, service: Component) -> bool:
    """Its pods are new, and nothing else about them is."""
    first, now = cluster.first_specs[service.index].tolist(), Visit(cluster).spec(service)
    changed = {field for field in Spec if now[field] != first[field]}
    are_new = all(each.pod.created_s > 0.0 for each in pods_at(cluster.scene, service, cluster.scene.tick))
    return serving(cluster, service) and are_new and changed <= {Spec.PROCESS, Spec.NODE}


def autoscaled(cluster: Cluster, service: Component, fewest: int, most: int, cpu_percent: int) -> bool:
    visit, wanted = Visit(cluster), (fewest, most, cpu_metrics(cpu_percent))
    specs = [AUTOSCALERS.object(visit, item)["spec"] for item in AUTOSCALERS.items(visit, [service])]
    return any((spec["minReplicas"], spec["maxReplicas"], spec["metrics"]) == wanted for spec in specs)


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
