"""What kube-state-metrics tells of pods and deployments."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.prometheus.family import (
    Family,
    Reading,
    cores,
    gauge,
    is_ready,
    memory_bytes,
    of_service,
    state,
)
from incident_env.backends.prometheus.targets import (
    CONTAINERS,
    DEPLOYMENTS,
    PLACED_PODS,
    PODS,
)
from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Look
from incident_env.engine.history import USUAL
from incident_env.engine.state import NONE, Exit
from incident_env.engine.tables import array
from incident_env.kube.api.quantities import MIB
from incident_env.world.pods import PodState, pods_at


def _of_runs(figure: Callable[[PodState], float], pods: Reading) -> Any:
    """A figure that is 0 in a new pod, and changes only when a container dies or is launched."""
    scene, values = pods.scene, np.zeros(pods.exists.shape)
    rows = {(pod.name, pod.created_s): row for row, pod in enumerate(pods.pods)}
    first, last = max(pods.asked[0], USUAL), max(pods.asked[-1], USUAL)
    for component in dict.fromkeys(pod.component for pod in pods.pods):
        frames = array(scene.history.frames.groups)[first + 1 : last + 1, scene.groups(component)]
        eventful = (frames["count"] > 0) & ((frames["died_with"] != NONE) | (frames["launched_s"] > 0.0))
        for tick in (first, *(first + 1 + np.flatnonzero(eventful.any(axis=1))).tolist()):
            for each in pods_at(scene, component, tick):
                if (row := rows.get((each.pod.name, each.pod.created_s))) is not None:
                    values[row, pods.column(tick) if tick > first else 0 :] = figure(each)
    return values


def _lost(pods: Reading) -> Any:
    return ~pods.ready & np.equal(pods.group("last_exit"), Exit.NODE_LOST.value)


def _backing_off(pods: Reading) -> Any:
    return ~_lost(pods) & (_of_runs(lambda each: each.started_s is None, pods) > 0)


def _died(out_of_memory: bool, pods: Reading) -> Any:
    def died_so(each: PodState) -> bool:
        death = each.last_death
        return death is not None and (death.last_words is Condition.OUT_OF_MEMORY) == out_of_memory

    return _of_runs(died_so, pods) > 0


def _of_pods() -> Iterator[Family]:
    own = partial(Family, type="gauge", scraper=PODS, look=Look.HEALTH)
    for name, about, figure, labels in (
        ("status_ready", "Whether the pod is ready.", is_ready, {"condition": "true"}),
        ("status_ready", "Whether the pod is ready.", lambda pods: ~pods.ready, {"condition": "false"}),
        ("status_phase", "The pod's phase.", lambda pods: ~_lost(pods), {"phase": "Running"}),
        ("status_phase", "The pod's phase.", _lost, {"phase": "Unknown"}),
        ("created", "When the pod was made.", _created, {}),
    ):
        yield own(f"kube_pod_{name}", help=about, read=state(figure), labels=labels)
    yield own("kube_pod_info", help="Where the pod runs.", read=state(_one), scraper=PLACED_PODS, look=None)


def _of_statuses() -> Iterator[Family]:
    own, stem = partial(Family, scraper=CONTAINERS, look=Look.HEALTH), "kube_pod_container_status"
    restarts = partial(_of_runs, lambda each: each.restarts)
    yield own(f"{stem}_restarts_total", "counter", "Restarts of the container.", state(restarts))
    yield own(f"{stem}_ready", "gauge", "Whether the container is ready.", state(is_ready))
    for name, about, reason, when in (
        ("waiting", "Why it waits.", "CrashLoopBackOff", _backing_off),
        ("last_terminated", "Why it last died.", "Error", partial(_died, False)),
        ("last_terminated", "Why it last died.", "OOMKilled", partial(_died, True)),
    ):
        yield own(f"{stem}_{name}_reason", "gauge", about, gauge(_one, when), labels={"reason": reason})


def _one(pods: Reading) -> float:
    return 1.0


def _created(pods: Reading) -> Any:
    return np.floor(pods.scene.start_unix_s + pods.per_pod(lambda pod: pod.created_s))


def _cpu_request(pods: Reading) -> Any:
    packages = pods.cluster.site.packages
    return np.minimum(pods.per_service(lambda each: packages[each].cpu_request), cores(pods))


def _memory_request(pods: Reading) -> Any:
    packages = pods.cluster.site.packages
    return np.minimum(
        pods.per_service(lambda each: packages[each].memory_request_mb * MIB), memory_bytes(pods)
    )


def _of_resources() -> Iterator[Family]:
    for kind, cpu, memory in (("limits", cores, memory_bytes), ("requests", _cpu_request, _memory_request)):
        for figure, resource, unit in ((cpu, "cpu", "core"), (memory, "memory", "byte")):
            name, labels = f"kube_pod_container_resource_{kind}", {"resource": resource, "unit": unit}
            yield Family(
                name, "gauge", f"Resource {kind}.", state(figure), CONTAINERS, look=None, labels=labels
            )


def _of_deployments() -> Iterator[Family]:
    def unready(services: Reading) -> Any:
        return services.service["replicas"] - services.service["ready"]

    for name, about, figure in (
        ("spec_replicas", "Pods wanted.", of_service("replicas")),
        ("status_replicas", "Pods there are.", of_service("replicas")),
        ("status_replicas_ready", "Pods that are ready.", of_service("ready")),
        ("status_replicas_available", "Pods that are available.", of_service("ready")),
        ("status_replicas_unavailable", "Pods that are not available.", unready),
    ):
        yield Family(f"kube_deployment_{name}", "gauge", about, state(figure), DEPLOYMENTS, look=Look.HEALTH)


STATE_FAMILIES = (*_of_pods(), *_of_statuses(), *_of_resources(), *_of_deployments())
