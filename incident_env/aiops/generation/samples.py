"""One metric's samples in a stretch, and the counters that run on between stretches."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.pods import Ints, Pods
from incident_env.engine.tables import Vector

_FRACTION_BITS = 20  # in which the part of an event that has yet to happen is kept


class Scrape:
    """Which series have a sample at each tick. Several metrics share one, and so its first two columns."""

    def __init__(self, pods: Pods, present: NDArray[np.bool_], cmdb_ids: pl.Series, places: Ints) -> None:
        """`places` has each series' place in `cmdb_ids`, once or for each tick."""
        scraped = pods.ends_s % pods.roster.monitor.instruments.scrape_s == 0
        self.present, self._cmdb_ids, self._places = present & scraped[:, None], cmdb_ids, places
        self._timestamps = pods.roster.scene.start_unix_s + pods.ends_s

    def cells(self, values: NDArray[Any]) -> NDArray[Any]:
        cells: NDArray[Any] = np.broadcast_to(values, self.present.shape)[self.present]
        return cells

    @cached_property
    def columns(self) -> dict[str, pl.Series]:
        timestamps, places = self.cells(self._timestamps[:, None]), self.cells(self._places)
        return {"timestamp": pl.Series(timestamps), "cmdb_id": self._cmdb_ids.gather(places)}


class Samples(NamedTuple):
    """`values` has a row for each tick and a column for each series."""

    file: str
    scrape: Scrape
    kpi_names: str | pl.Series  # of them all, or of each
    values: NDArray[Any]

    def table(self) -> pl.DataFrame:
        names, scrape = self.kpi_names, self.scrape
        return pl.DataFrame(scrape.columns).with_columns(
            kpi_name=pl.lit(names)
            if isinstance(names, str)
            else names.gather(scrape.cells(np.arange(len(names)))),
            value=scrape.cells(self.values).astype(np.float64, copy=False),
        )


class Counters:
    """They add whole numbers, so a total does not depend on where the stretches were cut."""

    def __init__(self) -> None:
        self._totals: dict[str, Ints] = {}
        self._fractions: dict[str, Ints] = {}

    def add(
        self, name: str, steps: NDArray[Any], parts: int = 1, afresh: NDArray[np.bool_] | None = None
    ) -> Vector:
        """The totals, counted in `parts` of their unit. Where it is `afresh`, a counter begins again at 0."""
        whole = np.rint(steps * parts).astype(np.int64)
        totals = whole.cumsum(axis=0) + self._totals.get(name, 0)
        if afresh is not None and afresh.any():
            totals -= np.maximum.accumulate(np.where(afresh, totals - whole, 0), axis=0)
        self._totals[name] = totals[-1]
        in_units: Vector = totals / parts
        return in_units

    def events(self, name: str, expected: Vector) -> Ints:
        """How many happen in each tick. What is left of one is carried into the next."""
        due = np.rint(expected * (1 << _FRACTION_BITS)).astype(np.int64).cumsum(axis=0)
        due += self._fractions.get(name, 1 << _FRACTION_BITS - 1)
        self._fractions[name] = due[-1] % (1 << _FRACTION_BITS)
        counts: Ints = np.diff(due >> _FRACTION_BITS, axis=0, prepend=0)
        return counts
