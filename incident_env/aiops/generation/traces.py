"""The sampled traces of a stretch, as a table of spans."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.ids import in_hex, spread
from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import array, table
from incident_env.telemetry.sampler import MOST_SPANS, Trace, sample_share
from incident_env.telemetry.spans import Span
from incident_env.world.scene import Stretch

_KEY_BITS = 53


class Traces:
    def __init__(self, roster: Roster, share: float) -> None:
        self._roster, self._share, endpoints = roster, share, roster.scene.system.endpoints
        self._names = pl.Series([f"{each.component.name}/{each.name}" for each in endpoints])
        self._services = np.array([each.component.index for each in endpoints])
        self._room = table(Trace, 8 * MOST_SPANS), table(Span, 8 * MOST_SPANS)

    def table(self, pods: Pods) -> pl.DataFrame:
        """With MicroServo's columns, and the number of each span's pod in `pod`."""
        traces, spans = self._sampled(pods.stretch)
        trace = np.repeat(np.arange(len(traces)), traces["count"])
        nested, parent = spans["parent"] != NONE, traces["first"][trace] + np.maximum(spans["parent"], 0)
        tick = traces["tick"][trace].astype(np.int64)
        pod = self._roster.pod(self._services[spans["operation"]], spans["slot"])
        # A consumer that is down takes messages, and reads none.
        served = spans["arrived"] & pods.ready[tick - pods.stretch.ticks.start, pod]
        while (lost := served & nested & ~served[parent]).any():
            served &= ~lost

        # A call has a span at its caller, and under that one at its callee.
        at, side = np.nonzero(np.stack([nested & served[parent], served], axis=1))
        own, keys = side.astype(bool), 2 * spans["key"]
        start_s = np.where(own, spans["arrived_s"][at], spans["sent_s"][at])
        duration_s = np.where(own, spans["duration_s"][at], spans["caller_s"][at])
        status = np.where(spans["error"], 500, 200)
        seen_status = np.where(spans["timed_out"], 504, np.where(spans["arrived"], status, 503))
        parent_ids = in_hex(spread(np.where(own, keys[at], keys[parent[at]] + 1)))
        # A trace's name begins with the digits by which an agent sees it.
        trace_ids = in_hex(
            traces["key"].astype(np.uint64) << np.uint64(64 - _KEY_BITS), spread(traces["key"])
        )
        where = np.where(own, pod[at], pod[parent[at]])
        tick_us = (self._roster.scene.start_unix_s + (tick[at] - 1) * int(TICK_S)) * 10**6
        return pl.DataFrame(
            {
                "timestamp": tick_us + np.rint(start_s * 1e6).astype(np.int64),
                "cmdb_id": self._roster.names.gather(where),
                "parent_span": parent_ids.scatter(np.flatnonzero(~nested[at]), None),
                "span_id": in_hex(spread(keys[at] + side)),
                "trace_id": trace_ids.gather(trace[at]),
                "duration": np.rint(duration_s * 1e6).astype(np.int64),
                "type": pl.Series(["external", "request"]).gather(side),
                "status_code": np.where(own, status[at], seen_status[at]),
                "operation_name": self._names.gather(spans["operation"][at]),
                "pod": where,
            }
        )

    def _sampled(self, stretch: Stretch) -> tuple[NDArray[Any], NDArray[Any]]:
        wiring, ticks = self._roster.scene.wiring, (stretch.ticks.start, stretch.ticks.stop)
        while (count := sample_share(wiring, stretch.frames, ticks, self._share, *self._room)) == NONE:
            self._room = table(Trace, 2 * len(self._room[0])), table(Span, 2 * len(self._room[1]))
        traces = array(self._room[0])[:count]
        return traces, array(self._room[1])[: traces["count"].sum()]
