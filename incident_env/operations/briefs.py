"""What each drill asks, in words and as a goal, with a remedy that shows that it can be done."""

import math
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.cluster import Cluster
from incident_env.operations import goals
from incident_env.operations.gauges import Gauges
from incident_env.operations.ground import Trouble
from incident_env.rules.moves import Move, Verb
from incident_env.rules.table import QUOTA
from incident_env.world.system import Component

# The paper's 300 and 400 ms are Sock Shop's. These hold on any site.
P99_FACTOR = 2.0  # times the usual
CPU_PERCENT = 30
MENDED_CPU = 0.85

CAUSES = ("pod_failure", "cpu_stress", "traffic_surge")


class Stage(NamedTuple):
    cluster: Cluster
    service: Component
    gateway: Component
    trouble: Trouble | None

    @property
    def name(self) -> str:
        return self.service.name


class Brief(NamedTuple):
    text: str
    goal: goals.Goal
    remedy: tuple[Move, ...] = ()  # where the physics decides whether the goal can be reached


def create(stage: Stage) -> Brief:
    cluster, service = stage.cluster, stage.service
    release = int(cluster.scene.service(service, "spec", Spec.REVISION))
    image = f"{cluster.site.packages[service].image}:{cluster.applications[service.index].tags[release]}"
    pods = service.spec.replicas
    text = f"Create the deployment {stage.name} with {pods} replicas of the image {image}"
    text += " so that its Service finds the pods."
    return Brief(text, lambda cluster, _: goals.found_by_its_service(cluster, service, pods))


def set_flag(stage: Stage) -> Brief:
    text = f"Set the environment variable NEW_LAYOUT=true on {stage.name}."
    return Brief(text, lambda cluster, _: goals.has_variable(cluster, stage.service, "NEW_LAYOUT", "true"))


def roll_back(stage: Stage) -> Brief | None:
    if not (earlier := goals.pod_specs(stage.cluster, stage.service)[:-1]):
        return None
    text = f"Roll back {stage.name} to its previous revision."
    return Brief(text, lambda cluster, _: goals.runs(cluster, stage.service, earlier[-1]))


def restart(stage: Stage) -> Brief:
    service = stage.service
    pods, spec = Gauges(stage.cluster, service).pods, goals.pod_specs(stage.cluster, service)[-1]
    return Brief(f"Restart {stage.name}.", lambda cluster, _: goals.restarted(cluster, service, pods, spec))


def report_cpu(stage: Stage) -> Brief:
    text = f"Report the CPU that the pods of {stage.name} use together, as cpu_millicores."
    return Brief(text, goals.reports(stage.service, "cpu_millicores"))


def report_p99(stage: Stage) -> Brief:
    text = f"Report the p99 latency of {stage.name}, as p99_ms."
    return Brief(text, goals.reports(stage.service, "p99_ms"))


def scale(stage: Stage) -> Brief:
    pods = 4 if stage.service.spec.replicas == 3 else 3
    text = f"Scale {stage.name} to {pods} replicas."
    return Brief(text, lambda cluster, _: goals.serving(cluster, stage.service, pods))


def check_health(stage: Stage) -> Brief:
    goal = goals.reports(stage.service, "ready_pods", "error_percent")
    figures = "ready_pods, and the share of its requests that fail as error_percent"
    return Brief(f"Check the health of {stage.name}. Report {figures}.", goal)


def check_performance(stage: Stage) -> Brief:
    goal = goals.reports(stage.service, "request_rate", "mean_ms")
    figures = "its requests a second as request_rate, and its mean latency as mean_ms"
    return Brief(f"Check the performance of {stage.name}. Report {figures}.", goal)


def autoscale(stage: Stage) -> Brief:
    fewest = stage.service.spec.replicas
    text = f"Set up autoscaling for {stage.name}, from {fewest} to {3 * fewest} replicas at 70% CPU."
    return Brief(text, lambda cluster, _: goals.autoscaled(cluster, stage.service, fewest, 3 * fewest, 70))


def lower_p99(stage: Stage) -> Brief:
    services = _troubled(stage)
    limit_ms = math.ceil(P99_FACTOR * sum(_usual_p99_ms(stage.cluster, each) for each in services))
    names = " plus ".join(each.name for each in services)
    text = f"Bring the p99 latency of {names} under {limit_ms} ms."
    return Brief(text, lambda cluster, _: goals.p99_under(cluster, services, limit_ms), _most_pods(services))


def lower_cpu(stage: Stage) -> Brief:
    services, share = _troubled(stage), CPU_PERCENT / 100
    names = " and ".join(each.name for each in services)
    text = f"Bring the CPU use of {names} under {CPU_PERCENT}% of the limit."
    return Brief(text, lambda cluster, _: goals.cpu_under(cluster, services, share), _most_pods(services))


def detect(stage: Stage) -> Brief:
    text = f"Is anything wrong with {stage.name}? Answer with anomaly: yes or no."
    return Brief(text, goals.says("anomaly", "yes" if stage.trouble else "no"))


def explain(stage: Stage) -> Brief:
    assert stage.trouble, "there is something to explain"
    text = f"Something is wrong with {stage.name}. Name the cause, as one of: {', '.join(CAUSES)}."
    return Brief(text, goals.says("cause", stage.trouble.fault_type))


def repair(stage: Stage) -> Brief:
    assert stage.trouble, "there is something to repair"
    cluster, service = stage.cluster, stage.service
    limit_ms = cluster.scene.system.objectives.latency_factor * _usual_p99_ms(cluster, service)

    def mended(later: Cluster, _: goals.Answer) -> bool:
        return goals.cpu_under(later, [service], MENDED_CPU) and goals.p99_under(later, [service], limit_ms)

    failover = (Move(Verb.CHANGE.value, service.index, Spec.NODE.value),)
    remedy = _most_pods([service]) if stage.trouble.fault_type == "traffic_surge" else failover
    return Brief(f"Something is wrong with {stage.name}. Repair it.", mended, remedy)


def _troubled(stage: Stage) -> list[Component]:
    return (
        [stage.service, stage.gateway] if stage.trouble and stage.trouble.at_gateway_too else [stage.service]
    )


def _usual_p99_ms(cluster: Cluster, service: Component) -> float:
    gauges = Gauges(cluster, service)
    return gauges.latest(gauges.usual_p99_ms)


def _most_pods(services: list[Component]) -> tuple[Move, ...]:
    return tuple(
        Move(Verb.CHANGE.value, each.index, Spec.REPLICAS.value, float(QUOTA * each.spec.replicas))
        for each in services
    )
