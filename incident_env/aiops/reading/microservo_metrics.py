"""cAdvisor's and Istio's series, as MicroServo exports them, summed by service and by call."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from incident_env.aiops.reading import vocabulary
from incident_env.aiops.reading.counters import SERIES, as_rates, twins_as_rates, twins_in
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.sampling import Clock, Part, joined, total
from incident_env.aiops.reading.sheets import batches
from incident_env.files import FileError

_CONTAINER = {
    "container_cpu_usage_seconds_total": "cpu_cores",
    "container_cpu_cfs_throttled_periods_total": "throttled_periods",
    "container_cpu_cfs_periods_total": "periods",
    "container_spec_cpu_quota": "quota",
    "container_spec_cpu_period": "period",
    "container_memory_working_set_bytes": "working_set",
    "container_memory_usage_bytes": "usage",
    "container_spec_memory_limit_bytes": "limit",
    "container_threads": "threads",
}
_ISTIO = {
    "istio_requests_total": "requests",
    "istio_request_duration_milliseconds_sum": "milliseconds",
    "istio_request_bytes_sum": "request_bytes",
    "istio_response_bytes_sum": "response_bytes",
    "istio_tcp_received_bytes_total": "tcp_received",
    "istio_tcp_sent_bytes_total": "tcp_sent",
}
_CALL_ID = r"^(?<pod>.+)\.(?<view>source|destination)\.(?<caller>[^.]+)\.(?<callee>.+)$"
_FAILURE = r"^[^.]+\.[^.]+\.((0|5\d\d)(\.|$)|\d+\.[1-9])"  # after the protocol: HTTP's status, then gRPC's
_POD = ["time_s", "service", "instance"]
_CALL = ["time_s", "view", "caller", "callee"]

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
    services = [_containers(_whole(by_pod, _POD, *_CONTAINER.values()))] if by_pod else []
    if by_call:
        flows = _whole(by_call, _CALL, "failures", *_ISTIO.values())
        services.append(_served(flows))
        yield Part("calls", _calls(flows))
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
        if column := _CONTAINER.get(name):
            yield series.filter(name=name).group_by(_POD).agg(_value.max().alias(column))


def _call_columns(series: pl.DataFrame) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    names = _labels(series, "name", metric=text.str.extract("^([^.]*)"), failure=text.str.contains(_FAILURE))
    for metric in names["metric"].unique():
        if column := _ISTIO.get(metric):
            sums = {column: _value.sum()}
            if column == "requests":
                sums["failures"] = (_value * pl.col("failure")).sum()
            rows = series.join(names.filter(metric=metric).drop("metric"), on="name")
            yield rows.group_by(_CALL).agg(**sums)


def _whole(frames: list[pl.DataFrame], keys: list[str], *columns: str) -> pl.DataFrame:
    """A metric may be spread over several files, or be in none."""
    alike: dict[tuple[str, ...], list[pl.DataFrame]] = {}
    for frame in frames:
        alike.setdefault(tuple(frame.columns), []).append(frame)
    whole = joined([pl.concat(each).unique(keys, keep="last") for each in alike.values()], keys)
    absent = [pl.lit(None, pl.Float64).alias(name) for name in columns if name not in whole]
    return whole.with_columns(pl.col(keys[1:]).cast(pl.String), *absent)


def _containers(pods: pl.DataFrame) -> pl.DataFrame:
    def share(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
        return pl.when(whole > 0).then(part / whole).max()

    memory = pl.coalesce("working_set", "usage")
    return pods.group_by("time_s", "service").agg(
        cpu_cores=total(pl.col("cpu_cores")),
        cpu_share=share(pl.col("cpu_cores") * pl.col("period"), pl.col("quota")),
        throttled_share=share(pl.col("throttled_periods"), pl.col("periods")),
        memory_bytes=total(memory),
        memory_share=share(memory, pl.col("limit")),
        threads=total(pl.col("threads")),
        pods=(memory.fill_null(1) > 0).sum(),
    )


def _request_figures() -> dict[str, pl.Expr]:
    requests = total(pl.col("requests"))
    return {
        "request_rate": requests,
        "error_share": total(pl.col("failures")) / requests,
        "latency_s": total(pl.col("milliseconds")) / requests / 1e3,
    }


def _served(flows: pl.DataFrame) -> pl.DataFrame:
    """As each service reports it. One that has no proxy of its own is known only through its callers."""
    own = pl.col("view") == "destination"
    return (
        flows.filter(own | ~own.any().over("callee"))
        .group_by("time_s", service="callee")
        .agg(
            **_request_figures(),
            received_bytes_rate=total(pl.coalesce("request_bytes", "tcp_received")),
            sent_bytes_rate=total(pl.coalesce("response_bytes", "tcp_sent")),
        )
    )


def _calls(flows: pl.DataFrame) -> pl.DataFrame:
    views = flows.group_by(_CALL).agg(**_request_figures())
    keys = ["time_s", "caller", "callee"]
    both = views.filter(view="source").join(
        views.filter(view="destination"), on=keys, how="full", coalesce=True, suffix="_at_callee"
    )
    return both.select(
        *keys,
        "latency_s",
        request_rate=pl.coalesce("request_rate", "request_rate_at_callee"),
        error_share=pl.coalesce("error_share", "error_share_at_callee"),
        callee_latency_s="latency_s_at_callee",
    )
