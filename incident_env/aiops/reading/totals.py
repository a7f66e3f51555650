"""cAdvisor's and Istio's series, summed by service and by call."""

import polars as pl

from incident_env.aiops.reading.sampling import joined, total

CONTAINER = {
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
ISTIO = {
    "istio_requests_total": "requests",
    "istio_request_duration_milliseconds_sum": "milliseconds",
    "istio_request_bytes_sum": "request_bytes",
    "istio_response_bytes_sum": "response_bytes",
    "istio_tcp_received_bytes_total": "tcp_received",
    "istio_tcp_sent_bytes_total": "tcp_sent",
}
POD = ["time_s", "service", "instance"]
CALL = ["time_s", "view", "caller", "callee"]


def tables_of(
    by_pod: list[pl.DataFrame], by_call: list[pl.DataFrame]
) -> tuple[list[pl.DataFrame], pl.DataFrame | None]:
    """Some columns of `metrics` from each source, and `calls`. A frame has its keys and one metric."""
    services = [_containers(_whole(by_pod, POD, *CONTAINER.values()))] if by_pod else []
    if not by_call:
        return services, None
    flows = _whole(by_call, CALL, "failures", *ISTIO.values())
    return [*services, _served(flows)], _calls(flows)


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
    views = flows.group_by(CALL).agg(**_request_figures())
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
