"""What cAdvisor tells of each pod."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from incident_env.aiops.generation.noise import Noise, centred
from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.aiops.generation.samples import Counters, Samples
from incident_env.backends.prometheus.pod_metrics import PERIOD_US, PERIODS_PER_S, throttled_periods
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import Vector
from incident_env.kube.quantities import MIB
from incident_env.telemetry.gauges import THROTTLED_CPU

PAGE = 4096
SYSTEM_CPU = (0.15, 0.35)  # share of a pod's CPU time that is the kernel's
POD_MEMORY, WANDERING_MEMORY, STEPPING_MEMORY = 0.03, 0.004, 0.002  # standard deviations, as shares of it
WANDER_STEPS, STEP_STEPS = 160, 100
CACHE_SHARE = 0.08  # of a pod's free memory
RUNTIME_THREADS = (6, 24)  # that a process has besides its busy workers


def cpu_share(pods: Pods) -> Vector:
    """Of the limit. A pod that gets more than its share of the requests is busier, if it can be."""
    cpu = pods.field("cpu")
    share: Vector = np.minimum(cpu * (1.0 + (pods.load - 1.0) * (1.0 - cpu)), THROTTLED_CPU)
    return share * pods.ready


def working_set_bytes(pods: Pods) -> Vector:
    roster, steps, key = pods.roster, pods.chunk.steps, pods.roster.scene.key
    luck = (
        POD_MEMORY * centred(Noise(key, "memory").fixed(len(roster)))
        + WANDERING_MEMORY * centred(Noise(key, "wander").wandering(steps, len(roster), WANDER_STEPS))
        + STEPPING_MEMORY * centred(Noise(key, "steps").held(steps, len(roster), STEP_STEPS))
    )
    share = pods.field("memory")
    return _pages(pods.ready * roster.spec("memory_mb") * MIB * share * (1.0 + 2.0 * luck * (1.0 - share)))


class Containers:
    def __init__(self, roster: Roster) -> None:
        self._roster, self._counters = roster, Counters()
        self._ids = roster.nodes + "." + roster.names
        self._cores, self._limit = roster.spec("cpu"), roster.spec("memory_mb") * MIB
        conventions = roster.scene.system.conventions
        workloads = [conventions.workloads.get(each.name) for each in roster.components]
        asked = np.array([(each and each.cpu_request) or 0.0 for each in workloads])[roster.service]
        self._requested = np.where(asked > 0.0, asked, conventions.cpu_request * self._cores)
        self._system = self._by_service("system", *SYSTEM_CPU)
        self._idle_threads = np.rint(self._by_service("threads", *RUNTIME_THREADS))

    def samples(self, pods: Pods) -> Iterator[Samples]:
        for name, values in (*self._cpu(pods), *self._memory(pods), *self._threads(pods), *self._limits()):
            kpi = f"container_{name}"
            kpis = pl.repeat(kpi, len(self._ids), eager=True)
            values = np.broadcast_to(values, pods.exists.shape)
            yield Samples(f"metric/container/kpi_{kpi}", self._ids, kpis, values, pods.exists)

    def _cpu(self, pods: Pods) -> Iterator[tuple[str, Vector]]:
        share = cpu_share(pods)
        used_s, throttled = np.round(share * self._cores * TICK_S, 6), TICK_S * throttled_periods(share)
        system_s = np.round(used_s * self._system, 6)
        for name, steps, parts in (
            ("usage_seconds", used_s, 10**6),
            ("user_seconds", used_s - system_s, 10**6),
            ("system_seconds", system_s, 10**6),
            ("cfs_periods", pods.ready * PERIODS_PER_S * TICK_S, 1),
            ("cfs_throttled_periods", throttled, 1),
            (
                "cfs_throttled_seconds",
                np.rint(throttled) / PERIODS_PER_S * share / (1.0 + self._cores),
                10**6,
            ),
        ):
            yield f"cpu_{name}_total", self._counters.add(name, steps, parts, pods.ready)
        yield "cpu_load_average_10s", np.round(share * (self._cores + share / (1.1 - share)), 2)

    def _memory(self, pods: Pods) -> Iterator[tuple[str, Vector]]:
        """The page cache gives way as the rest grows, and its idle half is outside the working set."""
        working = working_set_bytes(pods)
        active = _pages(np.minimum(0.5 * CACHE_SHARE * np.maximum(self._limit - working, 0.0), 0.2 * working))
        yield "memory_usage_bytes", working + active
        yield "memory_working_set_bytes", working
        yield "memory_rss", working - active
        yield "memory_cache", 2.0 * active
        yield "memory_mapped_file", _pages(0.6 * active)

    def _threads(self, pods: Pods) -> Iterator[tuple[str, Vector]]:
        workers = self._roster.spec("threads")
        yield "threads", pods.ready * (self._idle_threads + np.ceil(workers * pods.field("threads")))
        yield "threads_max", self._idle_threads + workers

    def _limits(self) -> Iterator[tuple[str, Vector]]:
        yield "spec_cpu_period", np.array([PERIOD_US])
        yield "spec_cpu_quota", np.rint(self._cores * PERIOD_US)
        yield "spec_cpu_shares", np.floor(1024 * self._requested)
        yield "spec_memory_limit_bytes", self._limit

    def _by_service(self, purpose: str, low: float, high: float) -> Vector:
        roster = self._roster
        shares: Vector = Noise(roster.scene.key, purpose).fixed(len(roster.of))[roster.service]
        return low + (high - low) * shares


def _pages(size_bytes: Vector) -> Vector:
    return np.floor(size_bytes / PAGE) * PAGE
