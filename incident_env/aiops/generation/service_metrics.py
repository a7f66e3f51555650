"""RCAEval's metrics: for whole services, each second, and over the last minute, as Prometheus gives them."""

import numpy as np
import polars as pl

from incident_env.aiops.generation.buckets import BUCKETS_S, add_to_buckets, quantile_s
from incident_env.aiops.generation.containers import working_set_bytes
from incident_env.aiops.generation.edges import Edges
from incident_env.aiops.generation.pods import Ints, Pods, Roster, totals
from incident_env.aiops.generation.samples import Counters
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import Vector

WINDOW_TICKS = 4


class ServiceMetrics:
    def __init__(self, roster: Roster) -> None:
        self._roster, self._edges, self._counters = roster, Edges(roster), Counters()
        ends = self._edges.ends
        self._callees = [end.callee.index for end in ends]
        self._reporting = np.array([end.at_caller or not end.caller for end in ends])  # each request once
        self._rates: Vector | None = None  # of the latest stretch's ticks, and of a minute before them

    def add(self, pods: Pods) -> None:
        """It must be given every stretch, in order."""
        roster, flow = self._roster, self._edges.flow(pods)
        failed, served = (
            self._counted(name, totals(rates * self._reporting, self._callees, len(roster.of)))
            for name, rates in (("failed", flow.failures), ("served", flow.requests - flow.failures))
        )
        cpu_pct = 100.0 * roster.summed(pods.samples["cpu"] * pods.field("cores"))
        rates = np.dstack([cpu_pct, served + failed, failed, self._histograms(pods)])
        earlier = rates[[0] * WINDOW_TICKS] if self._rates is None else self._rates[-WINDOW_TICKS:]
        self._rates = np.concatenate([earlier, rates])
        self._memory_bytes = roster.summed(working_set_bytes(pods))

    def table(self, seconds: Ints) -> pl.DataFrame:
        """At those seconds into the latest stretch, from 1. A tick's requests are spread evenly over it."""
        assert self._rates is not None
        rows, into_s = np.divmod(seconds - 1, int(TICK_S))
        into = ((into_s + 1) / TICK_S)[:, None, None]
        oldest, *whole, newest = (self._rates[rows + lag] for lag in range(WINDOW_TICKS + 1))
        minute = sum(whole, (1.0 - into) * oldest + into * newest) / WINDOW_TICKS
        columns = {
            "cpu": minute[..., 0].round(6),
            "mem": self._memory_bytes[rows],
            "workload": minute[..., 1].round(6),
            "error": minute[..., 2].round(6),
            # Unrounded, like Prometheus's: RCAEval drops a column that is exactly constant.
            "latency-50": quantile_s(minute[..., 3:], 0.5),
            "latency-90": quantile_s(minute[..., 3:], 0.9),
        }
        return pl.DataFrame(
            {
                f"{component.name.replace('_', '-')}_{name}": values[:, component.index]
                for name, values in columns.items()
                for component in self._roster.components
            }
        )

    def _histograms(self, pods: Pods) -> Vector:
        """Requests a second within each bound. Callers' reports and the callee's own are pooled."""
        roster, system, handlers = self._roster, self._roster.scene.system, pods.handlers
        pod, endpoint = np.array(roster.handlers).T
        callees = [link.callee.index for link in system.links]
        called = totals(pods.stretch.rows("calls")["rate"], callees, len(system.endpoints))[:, endpoint]
        rate, own_s, spread_s = (
            handlers[name].astype(np.float64) for name in ("rate", "latency_s", "spread_s")
        )
        network_s, network_variance = (pods.field(name)[:, pod] for name in ("network_s", "network_variance"))
        rates = np.zeros((len(rate), len(roster.of), len(BUCKETS_S)))
        for view in (
            (rate, own_s, spread_s**2),
            (called * handlers["share"], own_s + network_s, spread_s**2 + network_variance),
        ):
            rate, means_s, variances = map(np.ascontiguousarray, view)
            add_to_buckets(rate, means_s, variances, roster.service[pod], rates)
        return self._counted("buckets", rates).cumsum(axis=-1)

    def _counted(self, name: str, rates: Vector) -> Vector:
        """Requests come whole, so a quiet service's figures are rough and a rare failure is mostly none."""
        return self._counters.events(name, rates * TICK_S) / TICK_S
