"""What Istio's sidecar tells of each pod's calls, made and taken."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from incident_env.aiops.generation.edges import Edges, End
from incident_env.aiops.generation.pods import Pods, Roster, ratio
from incident_env.aiops.generation.samples import Counters, Samples, Scrape
from incident_env.catalog.fields import STORES
from incident_env.engine.state import TICK_S
from incident_env.world.names import trait
from incident_env.world.system import Component

OUTSIDE = "unknown"
REQUEST_BYTES, RESPONSE_BYTES = (200, 1200), (300, 6000)  # ranges of an edge's usual sizes
REQUESTS_PER_CONNECTION = 2000
SERVICE_NOISE = 2.0  # of a whole service's latency, in multiples of the monitoring's noise


def _protocol(callee: Component) -> str:
    if callee.spec.kind in (*STORES, "broker"):
        return "tcp"
    return "http" if callee.spec.kind == "gateway" else "grpc"


def _edge(end: End) -> str:
    return f"{end.caller.name if end.caller else OUTSIDE}.{end.callee.name}"


class Mesh:
    """A series is one pod's end of one edge."""

    def __init__(self, roster: Roster) -> None:
        self._edges, self._counters = Edges(roster), Counters()
        ends, names = self._edges.ends, roster.names.to_list()
        self._ids = pl.Series(
            [f"{names[end.pod]}.{'source' if end.at_caller else 'destination'}.{_edge(end)}" for end in ends]
        )
        self._pod = np.array([end.pod for end in ends])
        self._callee = np.array([end.callee.index for end in ends])
        self._inner = np.array([bool(end.caller) for end in ends])
        self._protocols = np.array([_protocol(end.callee) for end in ends])
        self._request_bytes, self._response_bytes = (
            low + (high - low) * np.array([trait(roster.scene, "bytes", low, _edge(end)) for end in ends])
            for low, high in (REQUEST_BYTES, RESPONSE_BYTES)
        )

    def samples(self, pods: Pods) -> Iterator[Samples]:
        flow, counters = self._edges.flow(pods), self._counters
        failed = counters.events("failed", flow.failures * TICK_S)
        ok = counters.events("ok", pods.blurred("requests", flow.requests - flow.failures, 0.5) * TICK_S)
        count, ms = ok + failed, 1000.0 * pods.blurred("latency", ratio(flow.spent_s, flow.requests))
        # A service's own luck with its requests is seen by all that call it, and does not average out.
        ms *= pods.blurred("luck", np.ones((len(ms), len(pods.roster.of))), SERVICE_NOISE)[:, self._callee]
        asked, answered = self._request_bytes * ratio(flow.size, flow.requests), ok * self._response_bytes
        turnover = failed + counters.events("connections", count / REQUESTS_PER_CONNECTION)
        present = (self._inner | (counters.add("seen", count) > 0)) & pods.exists[:, self._pod]
        calls, grpc, tcp = ("http", "grpc"), ("grpc",), ("tcp",)
        scrapes: dict[object, Scrape] = {}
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
            kpi, series = f"istio_{name}", np.flatnonzero(np.isin(self._protocols, protocols))
            columns = np.tile(series, len(by_code))
            scrape = scrapes.setdefault(
                (protocols, len(by_code)), Scrape(pods, present[:, columns], self._ids, columns)
            )
            coded = [f"{kpi}.{each}.{code}.0" for code in by_code if code for each in self._protocols[series]]
            totals = counters.add(kpi, np.hstack([steps[:, series] for steps in by_code.values()]), parts)
            yield Samples(f"metric/istio/kpi_{kpi}", scrape, pl.Series(coded) if coded else kpi, totals)
