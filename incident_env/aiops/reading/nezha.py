"""One day of a Nezha recording: a file of metrics for each pod, and logs and spans by the minute."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.contract import Fault
from incident_env.aiops.reading import vocabulary
from incident_env.aiops.reading.cells import heading_key
from incident_env.aiops.reading.labels import label_rows
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.sampling import Clock, Part, joined, last_of_each, total
from incident_env.aiops.reading.sheets import all_batches, batches, sheets_in
from incident_env.files import FileError

_FAULT_S = 180.0  # its fault list has no durations; this is how long its CPU faults are seen to last
_TIME = "Time"  # `TimeStamp` says the same, where it is not corrupt
_NOT_METRICS = ("time", "timestamp", "podname", "servicename")
_FRONT_END = "frontend"  # its days of Train Ticket name it too, though they have no such pod
_CALL_FILES = {"source_50": "latency_s", "destination_50": "callee_latency_s"}


def recognises(folder: Path) -> bool:
    return bool(_pod_files(folder))


def files(folder: Path) -> list[Path]:
    sheets = [path for name in ("metric", "log", "trace") for path in sheets_in(folder / name)]
    return [*_fault_lists(folder), *sheets]


def metrics(folder: Path) -> Iterator[Part]:
    pods = {path.stem[: -len("_metric")].lower(): _series(path) for path in _pod_files(folder)}
    if not (clock := Clock.of(max(pods.values(), key=len)["time_s"])):
        raise FileError(folder / "metric", None, "it has no series of two samples")
    on_the_clock = clock.nearest(pl.col("time_s"))
    series = pl.concat(
        rows.with_columns(on_the_clock, instance=pl.lit(pod), service=pl.lit(vocabulary.service_of_pod(pod)))
        for pod, rows in pods.items()
    ).unique(["time_s", "instance", "name"], keep="last", maintain_order=True)
    yield Part("series", series)
    services = _services(series)
    others = {path.stem.lower(): path for path in sheets_in(folder / "metric")}
    if front := others.get("front_service"):
        errors = _users_errors(front, clock, services["service"].unique().to_list())
        services = services.join(errors, on=["time_s", "service"], how="left")
    yield Part("metrics", services)
    views = [
        _call_view(others[name], column, clock) for name, column in _CALL_FILES.items() if name in others
    ]
    if views:
        yield Part("calls", joined(views, ["time_s", "caller", "callee"]))


def logs(folder: Path) -> Iterator[pl.DataFrame]:
    return _each_once(folder / "log", _lines(folder), "lines")


def traces(folder: Path) -> Iterator[pl.DataFrame]:
    return _each_once(folder / "trace", _spans(folder), "spans")


def _each_once(folder: Path, tables: Iterator[pl.DataFrame], what: str) -> Iterator[pl.DataFrame]:
    """A trace that was fetched twice is in the files twice, with its lines."""
    seen, repeats = set[int](), 0
    for rows in tables:
        hashes = rows.hash_rows()
        fresh = hashes.is_first_distinct() & pl.Series(
            [each not in seen for each in hashes], dtype=pl.Boolean
        )
        seen.update(hashes)
        repeats += len(rows) - int(fresh.sum())
        yield rows.filter(fresh)
    if repeats:
        note(folder, None, f"{repeats:,} {what} are exact repeats of others, and are skipped")


def _lines(folder: Path) -> Iterator[pl.DataFrame]:
    for batch in all_batches(sheets_in(folder / "log"), ["TimeUnixNano", "PodName", "Log"]):
        wrapped = batch.text("Log")  # by Docker, as JSON
        yield pl.select(
            time_s=batch.times_s("TimeUnixNano"),
            pod=batch.names("PodName"),
            message=wrapped.str.json_path_match("$.log").fill_null(wrapped).str.strip_chars_end(),
        )


def _spans(folder: Path) -> Iterator[pl.DataFrame]:
    required = ["StartTimeUnixNano", "EndTimeUnixNano", "TraceID", "SpanID", "ParentID", "PodName"]
    for batch in all_batches(sheets_in(folder / "trace"), required):
        start_s = batch.times_s("StartTimeUnixNano")
        yield pl.select(
            time_s=start_s,
            pod=batch.names("PodName"),
            trace_id=batch.text("TraceID"),
            span_id=batch.text("SpanID"),
            parent_span=batch.text("ParentID").replace("root", None),
            operation=batch.text("OperationName"),
            duration_s=batch.times_s("EndTimeUnixNano") - start_s,
            error=False,
        )


def faults(folder: Path, end_s: float) -> list[Fault]:
    """By `inject_time`, since `inject_timestamp` is hours off the telemetry's clock on some days."""
    found = []
    for path in _fault_lists(folder):
        if labels := label_rows(path, ["inject_pod", "inject_type"]):
            starts_s = labels.times_s("inject_time" if labels.has("inject_time") else "inject_timestamp")
            rows = zip(starts_s, labels.names("inject_pod"), labels.names("inject_type"), strict=True)
            found += [
                Fault(at_s, at_s + _FAULT_S, vocabulary.service_of_pod(pod), vocabulary.fault_type(kind), pod)
                for at_s, pod, kind in rows
            ]
    return found


def _pod_files(folder: Path) -> list[Path]:
    return [path for path in sheets_in(folder / "metric") if path.stem.lower().endswith("_metric")]


def _fault_lists(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*fault_list.json")) + sorted(folder.glob("fault_list.json"))


def _series(path: Path) -> pl.DataFrame:
    columns = [
        pl.select(time_s=times_s, name=pl.lit(heading), value=batch.numbers(heading))
        for batch in batches(path, [_TIME])
        for times_s in [batch.times_s(_TIME)]
        for key, heading in sorted(batch.columns.items())
        if key not in _NOT_METRICS and batch.has_numbers(heading)
    ]
    nothing = pl.DataFrame(schema={"time_s": float, "name": str, "value": float})
    return last_of_each(path, pl.concat([nothing, *columns]).drop_nulls("value"), ["time_s", "name"])


def _services(series: pl.DataFrame) -> pl.DataFrame:
    keys = {name: heading_key(name) for name in series["name"].unique()}

    def values(heading: str) -> pl.Expr:
        return pl.col("value").filter(pl.col("key") == heading_key(heading))

    return (
        series.with_columns(key=pl.col("name").replace(keys))
        .group_by("time_s", "service")
        .agg(
            cpu_cores=total(values("CpuUsage(m)")) / 1e3,
            cpu_share=values("CpuUsageRate(%)").max() / 100,
            memory_bytes=total(values("MemoryUsage(Mi)")) * 2**20,
            memory_share=values("MemoryUsageRate(%)").max() / 100,
            pods=pl.col("instance").n_unique(),
            request_rate=total(values("PodWorkload(Ops)")),
            latency_s=values("PodServerLatencyP90(s)").max(),
            received_bytes_rate=total(values("NetworkReceiveBytes")),
            sent_bytes_rate=total(values("NetworkTransmitBytes")),
        )
    )


def _users_errors(path: Path, clock: Clock, services: list[str]) -> pl.DataFrame:
    """The front end's is the only success rate that was recorded: those of the pods are always 0."""
    frames = [
        pl.select(
            time_s=batch.times_s(_TIME),
            service=batch.names_among("ServiceName", [*services, _FRONT_END], "the service of any pod"),
            error_share=1 - batch.numbers("SuccessRate(%)") / 100,
        )
        for batch in batches(path, [_TIME, "ServiceName"])
    ]
    nothing = pl.DataFrame(schema={"time_s": float, "service": str, "error_share": float})
    rows = last_of_each(path, pl.concat([nothing, *frames]), ["time_s", "service"])
    return rows.with_columns(clock.nearest(pl.col("time_s"))).unique(["time_s", "service"], keep="last")


def _call_view(path: Path, column: str, clock: Clock) -> pl.DataFrame:
    ends = pl.col("name").str.to_lowercase().str.replace(r"\s+", "_").str.splitn("_", 2).struct
    rows = _series(path).select(
        clock.nearest(pl.col("time_s")), pl.col("value").alias(column), caller=ends[0], callee=ends[1]
    )
    return rows.drop_nulls("callee").unique(["time_s", "caller", "callee"], keep="last")
