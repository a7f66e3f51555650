"""Which of Prometheus's series fill the tables `metrics` and `calls`."""

import polars as pl

from incident_env.aiops.contract import COLUMNS
from incident_env.aiops.reading.sampling import total
from incident_env.aiops.reading.totals import CALL, CONTAINER, ISTIO, POD, tables_of

_SERVICE = ["time_s", "service"]
_FIGURES = [column for column in COLUMNS["metrics"] if column not in _SERVICE]
# Histograms of the requests that a service answers, and their units in seconds. Its first one is used.
_HISTOGRAMS = {
    "http_server_request_duration_seconds": 1.0,
    "http_server_requests_seconds": 1.0,
    "http_request_duration_seconds": 1.0,
    "request_duration_seconds": 1.0,
    "http_server_duration_milliseconds": 1e-3,
    "traces_span_metrics_duration_milliseconds": 1e-3,
    "traces_span_metrics_duration_seconds": 1.0,
}
_REQUESTS = "http_requests_total"
KNOWN = {
    *CONTAINER,
    *ISTIO,
    _REQUESTS,
    *(f"{name}_{part}" for name in _HISTOGRAMS for part in ("sum", "count")),
    *(f"{column}:" for column in _FIGURES),
}

_value = pl.col("value")


def tables(series: pl.DataFrame) -> tuple[list[pl.DataFrame], pl.DataFrame | None]:
    """Figures of services, from the most trusted source to the least, and those of calls."""
    named = {str(name): rows for (name,), rows in series.partition_by("name", as_dict=True).items()}
    by_pod = [_of_pods(named[name], column) for name, column in CONTAINER.items() if name in named]
    by_call = [_of_calls(named[name], column) for name, column in ISTIO.items() if name in named]
    figures = [_as_queried(named[f"{column}:"], column) for column in _FIGURES if f"{column}:" in named]
    services, calls = tables_of(by_pod, by_call)
    figures += services
    for name, unit_s in _HISTOGRAMS.items():
        if f"{name}_count" in named:
            figures.append(_of_requests(named[f"{name}_count"], named.get(f"{name}_sum"), unit_s))
    if _REQUESTS in named:
        figures.append(_of_requests(named[_REQUESTS], None, 1.0))
    return [each.cast({"service": pl.String}) for each in figures], calls


def _of_pods(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """cAdvisor reports a whole pod beside its containers, and a restarted container twice for a while."""
    is_container = pl.col("container").is_not_null()
    containers = (
        rows.filter(is_container | ~is_container.any().over("service", "pod"))
        .group_by(*_SERVICE, "container", instance="pod")
        .agg(_value.max())
    )
    return containers.group_by(POD).agg((_value.max() if column == "period" else _value.sum()).alias(column))


def _of_calls(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    sums = {column: _value.sum()} | ({"failures": _failures()} if column == "requests" else {})
    view = pl.col("view").cast(pl.String).replace("waypoint", "destination").fill_null("destination")
    return rows.with_columns(view=view, callee="service").group_by(CALL).agg(**sums)


def _of_requests(counts: pl.DataFrame, sums: pl.DataFrame | None, unit_s: float) -> pl.DataFrame:
    figures = (
        counts.filter("served")
        .group_by(_SERVICE)
        .agg(request_rate=_value.sum(), error_share=_failures() / _value.sum())
    )
    if sums is None:
        return figures
    spent = sums.filter("served").group_by(_SERVICE).agg(latency_s=_value.sum() * unit_s)
    return figures.join(spent, on=_SERVICE, how="left").with_columns(
        pl.col("latency_s") / pl.col("request_rate")
    )


def _as_queried(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Of a service's several series, amounts are added up, and the worst share or latency is taken."""
    worst = column.endswith("_share") or column == "latency_s"
    return rows.group_by(_SERVICE).agg((_value.max() if worst else total(_value)).alias(column))


def _failures() -> pl.Expr:
    return (_value * pl.col("failure")).sum()
