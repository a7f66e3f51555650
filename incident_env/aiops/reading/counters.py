"""Counters as rates, also where an export has dropped the labels that told several counters apart."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise

import polars as pl

from incident_env.aiops.reading.sampling import Clock

SERIES = ["instance", "name"]

Merge = Callable[[list[float]], float]

_COUNTER = r"^[^.:]*_(total|sum|count|bucket)(\.|$)"  # a name with a colon is a recording rule's

_value = pl.col("value")


def as_rates(samples: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """The first round of samples only starts the counters. One that falls has begun again from 0."""
    ordered = _on_ticks(samples, clock)
    increase = pl.when(_value.diff() >= 0).then(_value.diff()).otherwise(_value)
    rate = pl.when(_same(1, *SERIES)).then(increase / pl.col("time_s").diff())
    return ordered.select(
        *SERIES, time_s="tick_s", value=pl.when("counter").then(rate).otherwise(_value)
    ).filter(_value.is_not_null(), pl.col("time_s") > clock.origin_s)


def twins_in(samples: pl.DataFrame) -> pl.DataFrame:
    """The names that stand for several series, which shows in different values at one time, and how many."""
    shared = samples.filter(pl.struct(*SERIES, "time_s").is_duplicated())
    at_once = shared.group_by(*SERIES, "time_s").agg(twins=_value.n_unique())
    return at_once.group_by(SERIES).agg(pl.col("twins").max()).filter(pl.col("twins") > 1)


def twins_as_rates(samples: pl.DataFrame, twins: pl.DataFrame, clock: Clock, merge: Merge) -> pl.DataFrame:
    """One series for each name in `twins`. `merge` makes one value of the twins' rates or levels."""
    rounds = samples.join(twins, on=SERIES).group_by(*SERIES, "twins", "time_s").agg(_value)
    # A round with more rows than there are twins was exported twice.
    repeated = _value.list.len() > pl.col("twins")
    rounds = rounds.with_columns(pl.when(repeated).then(_value.list.unique()).otherwise(_value))
    rows = [
        (*key, tick_s, merge(values))
        for key, series in _on_ticks(rounds, clock).group_by(SERIES, maintain_order=True)
        for tick_s, values in _twin_values(series)
        if values and tick_s > clock.origin_s
    ]
    schema = {name: samples.schema[name] for name in (*SERIES, "time_s", "value")}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _twin_values(series: pl.DataFrame) -> Iterator[tuple[float, list[float]]]:
    if not series["counter"][0]:
        yield from series.select("tick_s", "value").iter_rows()
        return
    for (last_s, _, last), (at_s, tick_s, now) in pairwise(series.select("time_s", "tick_s", "value").rows()):
        yield tick_s, [increase / (at_s - last_s) for increase in _increases(last, now)]


def _increases(last: list[float], now: list[float]) -> list[float]:
    """Rows come in any order, so each counter is taken to have become the nearest value that is no lower."""
    unclaimed, increases = sorted(now), []
    for value in sorted(last, reverse=True):
        if (place := bisect_left(unclaimed, value)) < len(unclaimed):
            increases.append(unclaimed.pop(place) - value)
    # Counters that fell have begun again from 0. Any further value is the first sample of a new counter.
    return increases + unclaimed[: len(last) - len(increases)]


def _on_ticks(samples: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Series by series, with the last sample of each tick."""
    names = samples.select("name").unique()
    names = names.with_columns(counter=pl.col("name").cast(pl.String).str.contains(_COUNTER))
    return (
        samples.join(names, on="name")
        .sort(pl.col(SERIES).to_physical(), "time_s", maintain_order=True)
        .with_columns(tick_s=clock.nearest(pl.col("time_s")))
        .filter(~(_same(-1, "tick_s", *SERIES)))
    )


def _same(rows_back: int, *columns: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift(rows_back)) for name in columns)
