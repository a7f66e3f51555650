"""A file with a column for each service and metric, as RCAEval's and RCD's cases have."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.reading.sampling import Clock, Part, last_of_each
from incident_env.aiops.reading.sheets import batches
from incident_env.files import FileError

# Recordings name a metric in several ways. The first that a service has is used.
_SOURCES = {
    "cpu_percent": ("cpu", "container-cpu-usage-seconds-total"),
    "memory_bytes": ("mem", "container-memory-working-set-bytes", "container-memory-usage-bytes"),
    "request_rate": ("workload", "load", "lod", "istio-request-total"),
    "error_rate": ("error", "istio-error-total"),
    "error_share": ("err",),
    "latency_s": ("latency-90", "lat_90", "latency", "istio-latency-90", "latency-50", "lat_50"),
}


def samples(path: Path) -> tuple[pl.DataFrame, Clock]:
    """With a row for each tick of the file's own clock."""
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
    return rows, clock


def parts(rows: pl.DataFrame) -> Iterator[Part]:
    words = pl.col("variable").str.splitn("_", 2).struct
    series = rows.unpivot(index="time_s").drop_nulls("value")
    yield Part("series", series.with_columns(service=words[0], instance=words[0], name=words[1]))
    services = dict.fromkeys(name.partition("_")[0] for name in rows.columns if name != "time_s")
    if tables := [table for service in services if (table := _service(rows, service)) is not None]:
        yield Part("metrics", pl.concat(tables))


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
        error_share=pl.coalesce(
            columns.pop("error_share"), columns.pop("error_rate") / columns["request_rate"]
        ),
        **columns,
    )
