"""The streams that the collector has sent: one for each container of each pod that there has been."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from incident_env.backends.prometheus.family import allows
from incident_env.backends.prometheus.targets import roster_of
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import Labels
from incident_env.engine.state import NONE, TICK_S
from incident_env.kube.api.objects import labels_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.logs import INSTANT_S
from incident_env.kube.site.manifests import Manifests
from incident_env.kube.software.launching import component_in
from incident_env.kube.state.runs import ContainerRun, Line, PodRun
from incident_env.telemetry.sight import lacks
from incident_env.world.system import Component

_APP_LABELS = ("app.kubernetes.io/name", "app", "k8s-app")


class Life(NamedTuple):
    """One run of a container, or all those that the kubelet does not know of."""

    after_s: float
    until_s: float
    lines: tuple[Line, ...] = ()


class Stream(NamedTuple):
    labels: Labels
    lives: list[Life]  # those that overlap the time asked for
    component: Component | None  # whose program it holds
    slot: int  # in the physics, or NONE if the telemetry has nothing for it
    run: PodRun | None = None  # None if it was gone before the cluster was founded


def streams_of(
    cluster: Cluster, matchers: Sequence[Matcher], after_s: float, until_s: float, budget: Budget
) -> list[Stream]:
    """Those that may have a line between two times."""
    budget.spend(1, 20 * (len(cluster.runs) + len(cluster.departed)))
    found = []
    for stream in (*_before_the_founding(cluster, matchers, after_s, budget), *_of_runs(cluster, matchers)):
        lives = [
            life
            for life in stream.lives
            if life.after_s < until_s and life.until_s > after_s
            if stream.slot != NONE or any(_is_within(line, after_s, until_s) for line in life.lines)
        ]
        if lives and not (stream.component and lacks(cluster.scene, stream.component, "logs")):
            found.append(stream._replace(lives=lives))
    return found


def _is_within(line: Line, after_s: float, until_s: float) -> bool:
    return line.at_s <= until_s and max(line.at_s, line.until_s) > after_s


def _labels(namespace: str, app: str, container: str, pod: str, node: str) -> Labels:
    return {
        "app": app,
        "container": container,
        "job": f"{namespace}/{app}",
        "namespace": namespace,
        "node_name": node,
        "pod": pod,
        "service_name": app,
    }


def _is_chosen(matchers: Sequence[Matcher], labels: Labels) -> bool:
    return all(each.accepts(labels.get(each.name, "")) for each in matchers)


def _of_runs(cluster: Cluster, matchers: Sequence[Matcher]) -> Iterator[Stream]:
    keys = cluster.site.conventions.selector, *_APP_LABELS
    for run in (*cluster.departed, *cluster.runs.values()):
        namespace, name = run.key
        if not (run.node and allows(matchers, {"namespace": namespace, "pod": name})):
            continue
        own = labels_of(run.pod)
        app = next((own[key] for key in keys if own.get(key)), name)
        for container in run.containers:
            labels = _labels(namespace, app, container.name, name, run.node)
            if _is_chosen(matchers, labels):
                component = component_in(cluster, run.pod, container.spec)
                slot = run.slot if component and component is run.component else NONE
                yield Stream(labels, _lives(cluster, run, container), component, slot, run)


def _lives(cluster: Cluster, run: PodRun, container: ContainerRun) -> list[Life]:
    ended = (*container.earlier, container.last, container.ended)
    lives = [Life(each.started_s - INSTANT_S, each.exit.at_s, each.lines) for each in ended if each]
    if container.process:
        lives.append(Life(container.started_s - INSTANT_S, min(cluster.now_s, run.gone_s), container.lines))
    if lives and run.created_s < _founded_s(cluster) and container.last:
        lives.insert(0, Life(run.created_s - INSTANT_S, lives[0].after_s))
    return lives


def _founded_s(cluster: Cluster) -> float:
    assert cluster.scene.tenancy
    return cluster.scene.tenancy.since_tick * TICK_S


def _before_the_founding(
    cluster: Cluster, matchers: Sequence[Matcher], after_s: float, budget: Budget
) -> Iterator[Stream]:
    """The pods that were gone by then, which only the frames know of."""
    roster = roster_of(cluster)
    for component in cluster.scene.system.by_index if after_s < _founded_s(cluster) else ():
        namespace, app = cluster.site.packages[component].namespace, component.name
        if not allows(matchers, {"namespace": namespace, "app": app, "service_name": app}):
            continue
        budget.spend(1, 200)
        workload = cluster.notes[Manifests, component.index][1]
        container = workload["spec"]["template"]["spec"]["containers"][0]["name"]
        for pod in roster.pods(cluster, component):
            labels = _labels(namespace, app, container, pod.name, pod.node)
            if not pod.address and pod.deleted_s <= _founded_s(cluster) and _is_chosen(matchers, labels):
                yield Stream(labels, [Life(pod.created_s, pod.deleted_s)], component, pod.slot)
