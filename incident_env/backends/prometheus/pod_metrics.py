"""What its own process and cAdvisor tell of each pod."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from incident_env.backends.prometheus.counters import counter
from incident_env.backends.prometheus.family import (
    Family,
    Reading,
    but_kinds,
    cores,
    gauge,
    is_ready,
    memory_bytes,
    size_of,
    state,
)
from incident_env.backends.prometheus.targets import CADVISOR, PROCESSES
from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import STORES
from incident_env.catalog.vocabulary import Look
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.cgroups import PERIOD_US, PERIODS_PER_S, throttled_periods
from incident_env.world.system import Component

_RARELY_THROTTLED = 0.002 * PERIODS_PER_S  # Even a healthy pod is, in a busy minute.


def _cpu(pods: Reading) -> Any:
    return cores(pods) * pods.samples["cpu"]


def _memory(pods: Reading) -> Any:
    return np.round(memory_bytes(pods) * pods.samples["memory"])


def _heap(pods: Reading) -> Any:
    return np.round(memory_bytes(pods) * pods.group("heap"))


def _throttled(pods: Reading) -> Any:
    return throttled_periods(pods.samples["cpu"])


def _failed_handshakes(pods: Reading) -> Any:
    return pods.samples["rate"] * np.take_along_axis(
        pods.share_in(Condition.HANDSHAKE), pods.samples["group"], 0
    )


def _has_pool(cluster: Cluster, component: Component) -> bool:
    return component.pool_peer is not None


def _of_processes() -> Iterator[Family]:
    own = partial(Family, scraper=PROCESSES)
    yield own("up", "gauge", "1 if the target could be scraped.", state(is_ready), look=Look.HEALTH)
    yield own("process_cpu_seconds_total", "counter", "CPU time used.", counter(_cpu, 10**6))
    yield own("process_resident_memory_bytes", "gauge", "Memory in use.", gauge(_heap))
    yield own("tls_handshake_errors_total", "counter", "Handshakes that failed.", counter(_failed_handshakes))
    offset_s = gauge(lambda pods: pods.group("clock_offset_s").astype(np.float64).round(3))
    yield own("clock_offset_seconds", "gauge", "Its clock less NTP's.", offset_s, applies=but_kinds(*STORES))
    field: Literal["threads", "pool"]
    for name, field, applies in (
        ("worker_threads", "threads", but_kinds(*STORES)),
        ("db_pool_connections", "pool", _has_pool),
    ):
        what, in_use = name.replace("_", " ").capitalize(), gauge(partial(_in_use, field))
        yield own(f"{name}_active", "gauge", f"{what} in use.", in_use, applies=applies)
        yield own(
            f"{name}_max", "gauge", f"{what} allowed.", gauge(size_of(field)), applies=applies, look=None
        )


def _in_use(field: Literal["threads", "pool"], pods: Reading) -> Any:
    return np.ceil(size_of(field)(pods) * pods.group(field))


def _of_containers() -> Iterator[Family]:
    own = partial(Family, scraper=CADVISOR)
    for name, about, read in (
        ("usage_seconds", "CPU time used.", counter(_cpu, 10**6)),
        ("cfs_periods", "Periods of the CPU quota.", counter(lambda pods: PERIODS_PER_S)),
        (
            "cfs_throttled_periods",
            "Periods in which the quota ran out.",
            counter(_throttled, bursts=_RARELY_THROTTLED),
        ),
    ):
        yield own(f"container_cpu_{name}_total", "counter", about, read)
    for name in ("working_set_bytes", "usage_bytes", "rss"):
        yield own(f"container_memory_{name}", "gauge", "Memory in use.", gauge(_memory))
    for name, about, figure in (
        ("memory_limit_bytes", "Memory limit.", memory_bytes),
        ("cpu_quota", "CPU limit, in microseconds a period.", lambda pods: cores(pods) * PERIOD_US),
        ("cpu_period", "Period of the CPU quota, in microseconds.", lambda pods: PERIOD_US),
    ):
        yield own(f"container_spec_{name}", "gauge", about, gauge(figure), look=None)


POD_FAMILIES = (*_of_processes(), *_of_containers())
