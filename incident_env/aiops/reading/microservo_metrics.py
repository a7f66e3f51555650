"""cAdvisor's and Istio's series, as MicroServo exports them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from incident_env.aiops.reading import vocabulary
from incident_env.aiops.reading.counters import SERIES, as_rates, twins_as_rates, twins_in
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.sampling import Clock, Part, joined
from incident_env.aiops.reading.sheets import batches
from incident_env.aiops.reading.totals import CALL, CONTAINER, ISTIO, POD, tables_of
from incident_env.files import FileError

_CALL_ID = r"^(?<pod>.+)\.(?<view>source|destination)\.(?<caller>[^.]+)\.(?<callee>.+)$"
_FAILURE = r"^[^.]+\.[^.]+\.((0|5\d\d)(\.|$)|\d+\.[1-9])"  # after the protocol: HTTP's status, then gRPC's

_value = pl.col("value")


def tidy_metrics(containers: Sequence[Path], calls: Sequence[Path]) -> Iterator[Part]:
    """One file is in memory at a time."""
    clock = None
    by_pod: list[pl.DataFrame] = []
    by_call: list[pl.DataFrame] = []
    for path in (*containers, *calls):
        if (samples := _samples(path)) is None:
            continue
        clock = clock or _clock(path, samples)
        series = _rates(path, samples, clock, of_pods=path in containers)
        if path in containers:
            series = _with_pods(series)
            by_pod += _pod_columns(series)
        else:
            series = _with_calls(path, series)
            by_call += _call_columns(series)
        yield Part("series", series)
    services, between = tables_of(by_pod, by_call)
    if between is not None:
        yield Part("calls", between)
    if services:
        yield Part("metrics", joined(services, ["time_s", "service"]))


def _samples(path: Path) -> pl.DataFrame | None:
    frames = [
        pl.select(
            time_s=batch.times_s("timestamp"),
            instance=batch.names("cmdb_id").cast(pl.Categorical),
            name=batch.names("kpi_name").cast(pl.Categorical),
            value=batch.numbers("value"),
        )
        for batch in batches(path, ["timestamp", "cmdb_id", "kpi_name", "value"])
    ]
    samples = pl.concat(frames).drop_nulls("value") if frames else pl.DataFrame()
    return None if samples.is_empty() else samples


def _clock(path: Path, samples: pl.DataFrame) -> Clock:
    longest = samples.group_by(SERIES).len().sort("len", *SERIES).tail(1)
    if clock := Clock.of(samples.join(longest, on=SERIES)["time_s"]):
        return clock
    raise FileError(path, None, "it has no series of two samples")


def _rates(path: Path, samples: pl.DataFrame, clock: Clock, *, of_pods: bool) -> pl.DataFrame:
    """MicroServo drops labels, such as Istio's response flags and cAdvisor's container, which makes twins."""
    if (twins := twins_in(samples)).is_empty():
        return as_rates(samples, clock)
    if of_pods:
        note(path, None, "a pod has several values at one time: the largest is taken as the whole pod's")
    merged = twins_as_rates(samples, twins, clock, max if of_pods else math.fsum)
    return pl.concat([as_rates(samples.join(twins, on=SERIES, how="anti"), clock), merged])


def _labels(series: pl.DataFrame, column: str, **labels: pl.Expr) -> pl.DataFrame:
    """What each distinct name says, worked out once from its `text`."""
    distinct = series.select(column).unique().with_columns(text=pl.col(column).cast(pl.String))
    return distinct.select(column, **labels)


def _with_pods(series: pl.DataFrame) -> pl.DataFrame:
    pods = _labels(series, "instance", pod=pl.col("text").str.extract(r"([^.]*)$"))
    pods = pods.with_columns(service=vocabulary.services_of_pods(pods["pod"])).cast(pl.Categorical)
    return series.join(pods, on="instance").drop("instance").rename({"pod": "instance"})


def _with_calls(path: Path, series: pl.DataFrame) -> pl.DataFrame:
    calls = _labels(series, "instance", parts=pl.col("text").str.extract_groups(_CALL_ID)).unnest("parts")
    if odd := calls.filter(pl.col("view").is_null())["instance"].sort().to_list():
        raise FileError(path, None, f"cmdb_id '{odd[0]}' is not <pod>.<source|destination>.<caller>.<callee>")
    reporter = pl.when(pl.col("view") == "source").then("caller").otherwise("callee")
    calls = calls.select("instance", "view", "caller", "callee", service=reporter).cast(pl.Categorical)
    return series.join(calls, on="instance")


def _pod_columns(series: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for name in series["name"].unique():
        if column := CONTAINER.get(name):
            yield series.filter(name=name).group_by(POD).agg(_value.max().alias(column))


def _call_columns(series: pl.DataFrame) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    names = _labels(series, "name", metric=text.str.extract("^([^.]*)"), failure=text.str.contains(_FAILURE))
    for metric in names["metric"].unique():
        if column := ISTIO.get(metric):
            sums = {column: _value.sum()}
            if column == "requests":
                sums["failures"] = (_value * pl.col("failure")).sum()
            rows = series.join(names.filter(metric=metric).drop("metric"), on="name")
            yield rows.group_by(CALL).agg(**sums)
