"""What cAdvisor tells of each pod."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.aiops.generation.samples import Counters, Samples, Scrape
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import Vector, array
from incident_env.kube.api.quantities import MIB
from incident_env.telemetry.cgroups import PERIOD_US, PERIODS_PER_S, throttled_periods
from incident_env.world.names import trait

PAGE = 4096
SYSTEM_CPU = (0.15, 0.35)  # share of a pod's CPU time that is the kernel's
CACHE_SHARE = 0.08  # of a pod's free memory
RUNTIME_THREADS = (6, 24)  # that a process has besides its busy workers


def working_set_bytes(pods: Pods) -> Vector:
    return _pages(pods.samples["memory"] * pods.field("memory_mb") * MIB)


class Containers:
    def __init__(self, roster: Roster) -> None:
        self._roster, self._counters = roster, Counters()
        workloads = [roster.scene.system.conventions.workloads.get(each.name) for each in roster.components]
        self._requested = np.array([(each and each.cpu_request) or 0.0 for each in workloads])[roster.service]
        self._system = self._by_service("system time", *SYSTEM_CPU)
        self._idle_threads = np.rint(self._by_service("runtime threads", *RUNTIME_THREADS))

    def samples(self, pods: Pods) -> Iterator[Samples]:
        lives, places = pods.lives
        scrape = Scrape(
            pods, pods.exists, places["node"] + "." + self._roster.names.gather(places["pod"]), lives
        )
        cores, limit = pods.field("cores").round(6), pods.field("memory_mb") * MIB
        parts = self._cpu(pods, cores), self._memory(pods, limit), self._threads(pods), self._quota(cores)
        for name, values in chain(*parts):
            yield Samples(f"metric/container/kpi_container_{name}", scrape, f"container_{name}", values)

    def _cpu(self, pods: Pods, cores: Vector) -> Iterator[tuple[str, Vector]]:
        share = np.minimum(pods.blurred("cpu", pods.samples["cpu"].astype(np.float64)), 1.0)
        age_s = pods.ends_s[:, None] - pods.field("born_s")
        afresh = ~pods.ready | ((age_s > 0.0) & (age_s <= TICK_S))
        used_s, throttled = np.round(share * cores * TICK_S, 6), TICK_S * throttled_periods(share)
        system_s = np.round(used_s * self._system, 6)
        for name, steps, parts in (
            ("usage_seconds", used_s, 10**6),
            ("user_seconds", used_s - system_s, 10**6),
            ("system_seconds", system_s, 10**6),
            ("cfs_periods", pods.ready * PERIODS_PER_S * TICK_S, 1),
            ("cfs_throttled_periods", throttled, 1),
            ("cfs_throttled_seconds", np.rint(throttled) / PERIODS_PER_S * share / (1.0 + cores), 10**6),
        ):
            yield f"cpu_{name}_total", self._counters.add(name, steps, parts, afresh)
        yield "cpu_load_average_10s", np.round(share * (cores + share / (1.1 - share)), 2)

    def _memory(self, pods: Pods, limit: Vector) -> Iterator[tuple[str, Vector]]:
        """The page cache gives way as the rest grows, and its idle half is outside the working set."""
        working = working_set_bytes(pods)
        active = _pages(np.minimum(0.5 * CACHE_SHARE * np.maximum(limit - working, 0.0), 0.2 * working))
        yield "memory_usage_bytes", working + active
        yield "memory_working_set_bytes", working
        yield "memory_rss", working - active
        yield "memory_cache", 2.0 * active
        yield "memory_mapped_file", _pages(0.6 * active)
        yield "spec_memory_limit_bytes", limit

    def _threads(self, pods: Pods) -> Iterator[tuple[str, Vector]]:
        workers = array(self._roster.scene.wiring.services)["threads"][self._roster.service]
        yield "threads", pods.ready * (self._idle_threads + np.ceil(workers * pods.field("threads")))
        yield "threads_max", self._idle_threads + workers

    def _quota(self, cores: Vector) -> Iterator[tuple[str, Vector]]:
        usual = self._roster.scene.system.conventions.cpu_request * cores
        yield "spec_cpu_period", np.array([PERIOD_US])
        yield "spec_cpu_quota", np.rint(cores * PERIOD_US)
        yield "spec_cpu_shares", np.floor(1024 * np.where(self._requested > 0.0, self._requested, usual))

    def _by_service(self, purpose: str, low: float, high: float) -> Vector:
        roster = self._roster
        shares = np.array([trait(roster.scene, purpose, each.name) for each in roster.components])
        by_pod: Vector = low + (high - low) * shares[roster.service]
        return by_pod


def _pages(size_bytes: Vector) -> Vector:
    return np.floor(size_bytes / PAGE) * PAGE
