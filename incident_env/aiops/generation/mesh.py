"""What Istio's sidecar tells of each pod's calls, made and taken."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.edges import Edges, Flow
from incident_env.aiops.generation.noise import Noise, centred
from incident_env.aiops.generation.pods import Pods, Roster, shifted_s
from incident_env.aiops.generation.samples import Counters, Samples
from incident_env.catalog.fields import STORES
from incident_env.engine.state import TICK_S
from incident_env.world.system import Component

OUTSIDE = "unknown"
REQUEST_BYTES, RESPONSE_BYTES = (200, 1200), (300, 6000)  # ranges of an edge's usual sizes
SCATTER = 0.4  # of one request's time and size: standard deviation over mean
REQUESTS_PER_CONNECTION = 2000


def _protocol(callee: Component) -> str:
    if callee.spec.kind in (*STORES, "broker"):
        return "tcp"
    return "http" if callee.spec.kind == "gateway" else "grpc"


class Mesh:
    """A series is one pod's end of one edge."""

    def __init__(self, roster: Roster) -> None:
        self._key, self._edges, self._counters = roster.scene.key, Edges(roster), Counters()
        series, ids = list[tuple[int, int, bool]](), []
        for edge, (caller, callee) in enumerate(self._edges.ends):
            for end, view in ((caller, "source"), (callee, "destination")):
                for pod in roster.of[end.index] if end else ():
                    series.append((edge, pod, view == "source"))
                    ids.append(
                        f"{roster.names[pod]}.{view}.{caller.name if caller else OUTSIDE}.{callee.name}"
                    )
        self._edge, self._pod, at_caller = np.array(series).T
        self._at_caller, self._ids = at_caller.astype(bool), pl.Series(ids)
        self._protocols = np.array([_protocol(callee) for _, callee in self._edges.ends])[self._edge]
        self._request_bytes, self._response_bytes = (
            low + (high - low) * Noise(self._key, "bytes", low).fixed(len(self._edges.ends))[self._edge]
            for low, high in (REQUEST_BYTES, RESPONSE_BYTES)
        )

    def samples(self, pods: Pods) -> Iterator[Samples]:
        steps, (rate, error, latency_s) = pods.chunk.steps, self._flow(pods)
        count = Noise(self._key, "requests").rounded(steps, rate * TICK_S)
        failed = Noise(self._key, "failures").rounded(steps, count * error)
        ok = count - failed
        time_luck, size_luck = (
            1.0
            + SCATTER
            * centred(Noise(self._key, what).held(steps, len(self._ids)))
            / np.sqrt(np.maximum(count, 1))
            for what in ("time", "size")
        )
        ms = 1000.0 * latency_s * time_luck
        asked = self._request_bytes * self._edges.request_size(pods)[:, self._edge] * size_luck
        answered = ok * self._response_bytes * size_luck
        turnover = failed + Noise(self._key, "connections").rounded(steps, count / REQUESTS_PER_CONNECTION)
        seen = (self._edge < self._edges.inner) | (self._counters.add("seen", count) > 0)
        present = seen & pods.exists[:, self._pod]
        calls, grpc, tcp = ("http", "grpc"), ("grpc",), ("tcp",)
        for name, protocols, parts, by_code in (
            ("requests_total", calls, 1, {200: ok, 500: failed}),
            ("request_duration_milliseconds_sum", calls, 1000, {200: ok * ms, 500: failed * ms}),
            ("request_bytes_sum", calls, 1, {200: ok * asked}),
            ("response_bytes_sum", calls, 1, {200: answered}),
            ("request_messages_total", grpc, 1, {0: count}),
            ("response_messages_total", grpc, 1, {0: ok}),
            ("tcp_sent_bytes_total", tcp, 1, {0: answered}),
            ("tcp_received_bytes_total", tcp, 1, {0: count * asked}),
            ("tcp_connections_opened_total", tcp, 1, {0: turnover}),
            ("tcp_connections_closed_total", tcp, 1, {0: turnover}),
        ):
            yield self._counted(f"istio_{name}", np.isin(self._protocols, protocols), parts, by_code, present)

    def _flow(self, pods: Pods) -> Flow:
        """With a column for each series."""
        edges, edge, pod, at_caller = self._edges, self._edge, self._pod, self._at_caller
        rate, error, mean_s = (
            np.where(at_caller, theirs[:, edge], own[:, edge])
            for theirs, own in zip(edges.at_callers(pods), edges.at_callees(pods), strict=True)
        )
        extra_s = np.where(at_caller, pods.extra_egress_s[:, pod], pods.extra_s[:, pod])
        longest_s = np.where(at_caller, np.maximum(edges.patience_s[edge], mean_s), np.inf)
        return Flow(
            rate * pods.share[:, pod],
            np.clip(error + ~at_caller * pods.extra_error[:, pod], 0.0, 1.0),
            np.minimum(shifted_s(mean_s, extra_s, edges.usual_s[edge]), longest_s),
        )

    def _counted(
        self,
        name: str,
        own: NDArray[np.bool_],
        parts: int,
        by_code: dict[int, Any],
        present: NDArray[np.bool_],
    ) -> Samples:
        series = np.flatnonzero(own)
        kpis = [
            f"{name}.{each}.{code}.0" if code else name
            for code in by_code
            for each in self._protocols[series]
        ]
        totals = self._counters.add(name, np.hstack([steps[:, series] for steps in by_code.values()]), parts)
        columns = np.tile(series, len(by_code))
        ids = self._ids.gather(columns)
        return Samples(
            f"metric/istio/kpi_{name}", ids, pl.Series(kpis, dtype=pl.String), totals, present[:, columns]
        )
