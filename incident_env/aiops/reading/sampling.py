"""Putting samples on one clock, and tables in the contract's shape."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from incident_env.aiops.contract import COLUMNS
from incident_env.aiops.reading.notes import note


class Part(NamedTuple):
    """Some rows of one of the contract's tables."""

    table: str
    rows: pl.DataFrame


@dataclass(frozen=True)
class Clock:
    """Collectors stamp one round of samples a little apart, so each time moves to the nearest tick."""

    origin_s: float
    step_s: float

    @classmethod
    def of(cls, times_s: pl.Series) -> Self | None:
        """From the times of one series, if it has two."""
        ordered = times_s.unique().sort().to_list()
        gaps_s = pl.Series(ordered, dtype=pl.Float64).diff().median()
        if not isinstance(gaps_s, float):
            return None
        return cls(ordered[0], float(round(gaps_s)) if gaps_s >= 1 else gaps_s)

    def nearest(self, time_s: pl.Expr) -> pl.Expr:
        return ((time_s - self.origin_s) / self.step_s).round() * self.step_s + self.origin_s

    def next(self, time_s: pl.Expr) -> pl.Expr:
        return ((time_s - self.origin_s) / self.step_s).ceil() * self.step_s + self.origin_s


def empty(table: str) -> pl.DataFrame:
    return pl.DataFrame(schema=COLUMNS[table])


def shaped(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    """With exactly the table's columns, null for any that `rows` lacks, and in order of time."""
    schema = empty(table).schema
    rows = rows.select(
        (pl.col(name) if name in rows else pl.lit(None)).cast(kind).alias(name)
        for name, kind in schema.items()
    )
    numbers = pl.col(pl.Float64)
    keys = [name for name in schema if name in ("time_s", "service", "caller", "callee")]
    finite = rows.with_columns(pl.when(numbers.is_finite()).then(numbers))
    return finite.sort(keys if table in ("metrics", "calls") else "time_s", maintain_order=True)


def joined(frames: list[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
    """Side by side, with a row for any keys that one of them has."""
    return reduce(lambda whole, frame: whole.join(frame, on=keys, how="full", coalesce=True), frames)


def last_of_each(path: Path, rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """For a table that should have one row for each of `keys`. A mere repeat is dropped in silence."""
    kept = rows.unique(keys, keep="last", maintain_order=True)
    if kept.height < rows.height and (dropped := rows.n_unique() - kept.height):
        note(path, None, f"{dropped:,} of its samples are skipped: a later one has the same time and name")
    return kept


def total(values: pl.Expr) -> pl.Expr:
    """A sum that is null, and not 0, when there is nothing to add."""
    return pl.when(values.count() > 0).then(values.sum())
