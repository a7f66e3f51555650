"""Goals, as predicates on a cluster's state and on what the agent has answered."""

import re
from collections.abc import Callable, Mapping, Sequence

from incident_env.catalog.vocabulary import Spec
from incident_env.kube import templates
from incident_env.kube.cluster import Cluster, Object
from incident_env.kube.history import rollouts_of
from incident_env.kube.kinds import autoscalers
from incident_env.kube.kinds.deployments import selector_of
from incident_env.kube.visit import Visit
from incident_env.operations.gauges import Gauges
from incident_env.world.pods import pods_at
from incident_env.world.system import Component

Answer = Mapping[str, float | str]
Goal = Callable[[Cluster, Answer], bool]

TOLERANCE = 0.1  # of a reported figure, beyond the range that it has had in the last five minutes

_NUMBER = re.compile(r"\s*(\d{1,15}(?:\.\d{1,20})?)\s*[a-z%/]*\s*")


def all_of(*goals: Goal) -> Goal:
    return lambda cluster, answer: all(goal(cluster, answer) for goal in goals)


def serving(service: Component, pods: int | None = None) -> Goal:
    """All of its pods are ready, and there are some, or just so many."""

    def holds(cluster: Cluster, _: Answer) -> bool:
        gauges = Gauges(cluster, service)
        return 0 < gauges.ready_pods == gauges.pods and pods in (None, gauges.pods)

    return holds


def found_by_its_service(service: Component) -> Goal:
    return lambda cluster, _: cluster.site.conventions.selector in selector_of(Visit(cluster), service)


def running_template(cluster: Cluster, service: Component) -> Object:
    return rollouts_of(Visit(cluster), service).running.template


def runs(service: Component, template: Object) -> Goal:
    return lambda cluster, _: running_template(cluster, service) == template


def has_variable(service: Component, name: str, value: str) -> Goal:
    def holds(cluster: Cluster, _: Answer) -> bool:
        container = templates.container_of(running_template(cluster, service))
        return {"name": name, "value": value} in container.get("env", ())

    return holds


def restarted(service: Component) -> Goal:
    """Its pods are new, and nothing else about them is."""

    def holds(cluster: Cluster, _: Answer) -> bool:
        first, now = cluster.first_specs[service.index].tolist(), Visit(cluster).spec(service)
        changed = {field for field in Spec if now[field] != first[field]}
        pods = pods_at(cluster.scene, service, cluster.scene.tick)
        return changed <= {Spec.PROCESS, Spec.NODE} and all(each.pod.created_s > 0.0 for each in pods)

    return holds


def autoscaled(service: Component, fewest: int, most: int, cpu_percent: int) -> Goal:
    def holds(cluster: Cluster, _: Answer) -> bool:
        visit = Visit(cluster)
        return any(
            (spec["minReplicas"], spec["maxReplicas"], spec["metrics"])
            == (fewest, most, autoscalers.cpu_metrics(cpu_percent))
            for item in autoscalers.AUTOSCALERS.items(visit, [service])
            if (spec := autoscalers.AUTOSCALERS.object(visit, item)["spec"])
        )

    return holds


def cpu_under(service: Component, share: float) -> Goal:
    return all_of(serving(service), lambda cluster, _: Gauges(cluster, service).cpu_share < share)


def p99_under(services: Sequence[Component], limit_ms: float) -> Goal:
    """Their 99th percentiles, added up."""

    def holds(cluster: Cluster, _: Answer) -> bool:
        all_gauges = [Gauges(cluster, each) for each in services]
        return sum(gauges.latest(gauges.p99_ms) for gauges in all_gauges) < limit_ms

    return all_of(*map(serving, services), holds)


def says(key: str, word: str) -> Goal:
    return lambda _, answer: re.sub(r"[\s-]+", "_", str(answer.get(key)).strip().lower()) == word


def counts_ready_pods(key: str, service: Component) -> Goal:
    return lambda cluster, answer: _number(answer.get(key)) == Gauges(cluster, service).ready_pods


def reports(key: str, service: Component) -> Goal:
    """`key` names both the answer and the gauge."""

    def holds(cluster: Cluster, answer: Answer) -> bool:
        if (said := _number(answer.get(key))) is None:
            return False
        gauges = Gauges(cluster, service)
        seen = gauges.lately(getattr(gauges, key))
        return bool(seen) and (1 - TOLERANCE) * min(seen) <= said <= (1 + TOLERANCE) * max(seen)

    return holds


def _number(said: float | str | None) -> float | None:
    if isinstance(said, str):
        match = _NUMBER.fullmatch(said.lower())
        return float(match[1]) if match else None
    return said
