"""What a site's monitoring makes of the telemetry: it blurs samples, and loses lines and spans."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.ids import spread
from incident_env.aiops.plans.monitoring import Instruments
from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import STORES
from incident_env.engine.state import NONE
from incident_env.engine.tables import Vector
from incident_env.world.draws import key_of
from incident_env.world.system import Component

GAP_S = 120  # Logs and spans are lost in blocks of this length.
SPELL_S = 120  # that a spike lasts
SPIKES, SPIKE_SIZE = 0.03, 6.0  # their share of the time, and their greatest size in units of the noise

_OF_DELAYS = (
    *(Condition.CPU_CONTENTION, Condition.BUSY_THREAD, Condition.MEMORY_PRESSURE),
    *(Condition.RETRANSMITS, Condition.CALL_SLOW, Condition.BACKGROUND_WORK),
)


class Monitor:
    """Its draws are keyed on the time, so neither the stretches nor the window can change one."""

    def __init__(self, instruments: Instruments, owners: list[Component]) -> None:
        """`owners` has each pod's service."""
        self.instruments = instruments
        self._logged, self._traced = (
            np.array(
                [not instruments.picks(field, each.name) or each.spec.kind == "gateway" for each in owners]
            )
            for field in ("unlogged", "untraced")
        )
        self._timed, self._naming = (
            np.array([instruments.picks(field, each.name) for each in owners])
            for field in ("logging_delays", "logging_calls")
        )
        if not instruments.store_spans:
            self._traced &= np.array([each.spec.kind not in STORES for each in owners])

    def blurred(self, name: str, values: Vector, ends_s: NDArray[Any], size: float = 1.0) -> Vector:
        """`values` has a row for each tick. A sample's error is shared by all the ticks that it covers."""
        if not (noise := size * self.instruments.noise):
            return values
        columns = np.arange(values.shape[1])
        scrapes, spells = (
            (ends_s[:, None] - 1) // int(length_s) * len(columns) + columns
            for length_s in (self.instruments.scrape_s, SPELL_S)
        )
        jitter = 2.0 * (sum(self._luck(scrapes, name, part) for part in range(3)) - 1.5)
        spike = SPIKE_SIZE * np.maximum(1.0 - self._luck(spells, name, "spike") / SPIKES, 0.0)
        blurred: Vector = values * np.exp(noise * (jitter + spike) - noise**2 / 2).round(4)
        return blurred

    def noticed(self, records: NDArray[Any], pods: NDArray[Any]) -> NDArray[Any]:
        """Of the pods' log records. Many programs never say that they are slow, or which call failed."""
        if self._timed.all() and self._naming.all():
            return records
        untimed, conditions = ~self._timed[pods], records["condition"]
        conditions[untimed & (conditions == Condition.REQUEST_SLOW)] = Condition.REQUEST
        unnamed = ~self._naming[pods] & (records["peer"] != NONE)
        return records.compress(~(unnamed | untimed & np.isin(conditions, _OF_DELAYS)))

    def kept_lines(self, lines: pl.DataFrame) -> pl.DataFrame:
        return self._kept(lines, self._logged, 1)

    def kept_spans(self, spans: pl.DataFrame) -> pl.DataFrame:
        kept = self._kept(spans, self._traced, 10**6)
        return kept if self.instruments.span_statuses else kept.with_columns(pl.col("status_code") * 0 + 200)

    def _kept(self, rows: pl.DataFrame, pods: NDArray[np.bool_], per_s: int) -> pl.DataFrame:
        if rows.is_empty() or (pods.all() and not self.instruments.gaps):
            return rows
        blocks = rows["timestamp"].to_numpy() // (GAP_S * per_s)
        return rows.filter(
            pods[rows["pod"].to_numpy()] & (self._luck(blocks, "gap") >= self.instruments.gaps)
        )

    def _luck(self, numbers: NDArray[Any], *purpose: object) -> Vector:
        """From 0 to 1, for each number."""
        bits = spread(spread(numbers) + np.uint64(key_of(self.instruments.key, *purpose)))
        luck: Vector = (bits >> np.uint64(11)) / 2.0**53
        return luck
