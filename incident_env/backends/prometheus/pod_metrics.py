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
    of_kinds,
    size_of,
    state,
)
from incident_env.backends.prometheus.targets import CADVISOR, PROCESSES
from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import STORES
from incident_env.catalog.vocabulary import Look
from incident_env.engine.conditions import DISTURBED_SHARE
from incident_env.engine.queues import IDLE_CPU
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.cgroups import PERIOD_US, PERIODS_PER_S, throttled_periods
from incident_env.views.streams import REBALANCE_S, RECORDS_PER_POLL
from incident_env.world.system import Component

_RARELY_THROTTLED = 0.002 * PERIODS_PER_S  # Even a healthy pod is, in a busy minute.


def _cpu(pods: Reading) -> Any:
    return cores(pods) * pods.samples["cpu"]


def _own_cpu(pods: Reading) -> Any:
    """Where something else competes for the container's CPU, the process has only what its requests cost."""
    contended = np.take_along_axis(pods.share_in(Condition.CPU_CONTENTION), pods.samples["group"], 0)
    usual_s = pods.per_service(lambda each: pods.scene.service(each, "cpu_s"))
    own = IDLE_CPU * cores(pods) + pods.samples["rate"] * pods.group("work") * usual_s
    return np.where(contended > 2 * DISTURBED_SHARE, np.minimum(own, _cpu(pods)), _cpu(pods))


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


def _rebalances(pods: Reading) -> Any:
    share = np.take_along_axis(pods.share_in(Condition.REBALANCING), pods.samples["group"], 0)
    return np.round(3600 * share / REBALANCE_S)


def _has_pool(cluster: Cluster, component: Component) -> bool:
    return component.pool_peer is not None


def _of_processes() -> Iterator[Family]:
    own = partial(Family, scraper=PROCESSES)
    yield own("up", "gauge", "1 if the target could be scraped.", state(is_ready), look=Look.HEALTH)
    yield own("process_cpu_seconds_total", "counter", "CPU time used.", counter(_own_cpu, 10**6))
    yield own("process_resident_memory_bytes", "gauge", "Memory in use.", gauge(_heap))
    yield own("tls_handshake_errors_total", "counter", "Handshakes that failed.", counter(_failed_handshakes))
    offset_s = gauge(lambda pods: pods.group("clock_offset_s").astype(np.float64).round(3))
    yield own("clock_offset_seconds", "gauge", "Its clock less NTP's.", offset_s, applies=but_kinds(*STORES))
    polled = gauge(lambda pods: np.maximum(np.round(RECORDS_PER_POLL * pods.group("poll_size")), 1.0))
    name, about = "kafka_consumer_fetch_manager_records_per_request_avg", "Records in a poll that is full."
    yield own(name, "gauge", about, polled, applies=of_kinds("consumer"), look=Look.GROUP)
    name, about = "kafka_consumer_coordinator_rebalance_rate_per_hour", "Rebalances of its group."
    yield own(name, "gauge", about, gauge(_rebalances), applies=of_kinds("consumer"), look=Look.GROUP)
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
