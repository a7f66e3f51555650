"""What kube-state-metrics tells of pods and deployments."""

from collections.abc import Iterator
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
from incident_env.backends.prometheus.lives import Life
from incident_env.backends.prometheus.targets import (
    CONTAINERS,
    DEPLOYMENTS,
    PLACED_PODS,
    PODS,
)
from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import Exit
from incident_env.engine.tables import array
from incident_env.kube.quantities import MIB


def _restarts(pods: Reading) -> Any:
    """A group's, if it has crashed since this pod joined it."""
    frames = array(pods.timeline.now.groups)

    def at_birth(life: Life) -> float:
        before = frames[max(life.first_tick - 1, 0), life.pod.group]
        return float(before["restarts"]) if before["generation"] == life.pod.frame.generation else 0.0

    return np.where(pods.group["restarts"] > pods.per_pod(at_birth), pods.group["restarts"], 0.0)


def _lost(pods: Reading) -> Any:
    return ~pods.ready & np.equal(pods.group["last_exit"], Exit.NODE_LOST.value)


def _backing_off(pods: Reading) -> Any:
    return ~pods.ready & ~_lost(pods) & (_restarts(pods) > 0)


def _died_of(exit: Exit, pods: Reading) -> Any:
    return (_restarts(pods) > 0) & np.equal(pods.group["last_exit"], exit.value)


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
    yield own(f"{stem}_restarts_total", "counter", "Restarts of the container.", state(_restarts))
    yield own(f"{stem}_ready", "gauge", "Whether the container is ready.", state(is_ready))
    for name, about, reason, when in (
        ("waiting", "Why it waits.", "CrashLoopBackOff", _backing_off),
        ("last_terminated", "Why it last died.", "Error", partial(_died_of, Exit.ERROR)),
        ("last_terminated", "Why it last died.", "OOMKilled", partial(_died_of, Exit.OUT_OF_MEMORY)),
    ):
        yield own(f"{stem}_{name}_reason", "gauge", about, gauge(_one, when), labels={"reason": reason})


def _one(pods: Reading) -> float:
    return 1.0


def _created(pods: Reading) -> Any:
    return np.floor(pods.cluster.scene.start_unix_s + pods.per_pod(lambda life: life.pod.created_s))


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
