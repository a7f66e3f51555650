"""One case in RCAEval's layout: `<service>_<fault>/<number>/`, with a column for each service and metric."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.contract import Fault
from incident_env.aiops.reading import vocabulary
from incident_env.aiops.reading.sampling import Clock, Part, last_of_each
from incident_env.aiops.reading.sheets import all_batches, batches, sheets_in
from incident_env.files import FileError, read_text

_METRIC_FILES = ("simple_metrics", "simple_data", "data", "metrics")  # the first that is there
# Its releases name a metric in several ways. The first that a service has is used.
_SOURCES = {
    "cpu_percent": ("cpu", "container-cpu-usage-seconds-total"),
    "memory_bytes": ("mem", "container-memory-working-set-bytes", "container-memory-usage-bytes"),
    "request_rate": ("workload", "load", "istio-request-total"),
    "error_rate": ("error", "istio-error-total"),
    "latency_s": ("latency-90", "lat_90", "latency", "istio-latency-90", "latency-50", "lat_50"),
}


def recognises(folder: Path) -> bool:
    """Also a case that lacks a file, so that it is refused and not passed over."""
    sheets = _METRIC_FILES if folder.name.isdigit() else _METRIC_FILES[:2]
    return (folder / "inject_time.txt").is_file() or bool(_sheet(folder, *sheets))


def files(folder: Path) -> list[Path]:
    if not ((folder / "inject_time.txt").is_file() and (metrics := _sheet(folder, *_METRIC_FILES))):
        raise FileError(folder, None, "this case is unfinished: it needs inject_time.txt and its metrics")
    return [folder / "inject_time.txt", *metrics, *_sheet(folder, "logs"), *_sheet(folder, "traces")]


def metrics(folder: Path) -> Iterator[Part]:
    (path,) = _sheet(folder, *_METRIC_FILES)
    wide = [
        pl.DataFrame(
            {"time_s": batch.times_s("time")}
            | {name.lower(): batch.numbers(name) for name in sorted(batch.columns.values()) if "_" in name}
        )
        for batch in batches(path, ["time"])
    ]
    if not (wide and wide[0].width > 1 and (clock := Clock.of(pl.concat(wide)["time_s"]))):
        raise FileError(path, None, "it needs two samples of columns named <service>_<metric>")
    rows = last_of_each(path, pl.concat(wide), ["time_s"])
    rows = rows.with_columns(clock.nearest(pl.col("time_s"))).unique("time_s", keep="last")
    parts = pl.col("variable").str.splitn("_", 2).struct
    series = rows.unpivot(index="time_s").drop_nulls("value")
    yield Part("series", series.with_columns(service=parts[0], instance=parts[0], name=parts[1]))
    services = dict.fromkeys(name.partition("_")[0] for name in rows.columns if name != "time_s")
    if tables := [table for service in services if (table := _service(rows, service)) is not None]:
        yield Part("metrics", pl.concat(tables))


def logs(folder: Path) -> Iterator[pl.DataFrame]:
    for batch in all_batches(_sheet(folder, "logs"), ["timestamp", "container_name", "message"]):
        yield pl.select(
            time_s=batch.times_s("timestamp"),
            service=batch.names("container_name"),
            pod=batch.text("pod_name").str.strip_chars(),
            message=batch.prose("message"),
        )


def traces(folder: Path) -> Iterator[pl.DataFrame]:
    required = ["startTime", "traceID", "spanID", "parentSpanID", "serviceName", "duration"]
    for batch in all_batches(_sheet(folder, "traces"), required):
        yield pl.select(
            time_s=batch.times_s("startTime"),
            service=batch.names("serviceName"),
            trace_id=batch.text("traceID"),
            span_id=batch.text("spanID"),
            parent_span=batch.text("parentSpanID"),
            operation=batch.prose("operationName"),
            duration_s=batch.numbers("duration") / 1e6,
            error=vocabulary.failed(batch.text("statusCode")),
        )


def faults(folder: Path, end_s: float) -> list[Fault]:
    """The labels are the folder's name, and the fault lasts to the end."""
    words = folder.name.lower().split("_")
    if len(words) == 4:  # <benchmark>_<service>_<fault>_<number>
        service, kind = words[1:3]
    else:
        service, _, kind = folder.parent.name.lower().partition("_")
    if not (service and kind):
        raise FileError(folder, None, "a case must be in a folder named <service>_<fault>/<number>")
    path = folder / "inject_time.txt"
    try:
        start_s = float(read_text(path))
    except ValueError:
        raise FileError(path, 1, "it must hold one Unix time, in seconds") from None
    return [Fault(start_s, end_s, service, vocabulary.fault_type(kind))]


def _sheet(folder: Path, *stems: str) -> list[Path]:
    paths = {path.stem.lower(): path for path in sheets_in(folder)}
    return [paths[stem] for stem in stems if stem in paths][:1]


def _service(rows: pl.DataFrame, service: str) -> pl.DataFrame | None:
    found = {
        column: next((name for source in sources if (name := f"{service}_{source}") in rows), None)
        for column, sources in _SOURCES.items()
    }
    if not any(found.values()):
        return None
    columns = {column: pl.col(name) if name else pl.lit(None, pl.Float64) for column, name in found.items()}
    return rows.select(
        "time_s",
        service=pl.lit(service),
        cpu_cores=columns.pop("cpu_percent") / 100,
        error_share=columns.pop("error_rate") / columns["request_rate"],
        **columns,
    )
