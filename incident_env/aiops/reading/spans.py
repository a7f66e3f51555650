"""What a recording leaves unsaid about its spans, and its spans say about its calls."""

import polars as pl

from incident_env.aiops.reading.sampling import Clock, shaped

_SPAN = ["trace_id", "span_id"]


def with_directions(spans: pl.DataFrame) -> pl.DataFrame:
    """Where the kind is not recorded, a span is outgoing if its only child is another service's."""
    if not spans["outgoing"].has_nulls():
        return spans
    children = spans.group_by("trace_id", span_id="parent_span").agg(
        children=pl.len(), callee=pl.col("service").first()
    )
    calling = (pl.col("children") == 1) & (pl.col("callee") != pl.col("service"))
    inferred = (calling & pl.col("parent_span").is_not_null()).fill_null(False)
    return (
        spans.join(children, on=_SPAN, how="left", maintain_order="left")
        .with_columns(pl.col("outgoing").fill_null(inferred))
        .select(spans.columns)
    )


def calls_between(spans: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """For a recording that has no metrics of calls. Spans are sampled, so they give no rate."""
    parents = spans.unique(_SPAN).select(
        "trace_id",
        parent_span="span_id",
        caller="service",
        seen_s=pl.when("outgoing").then("duration_s"),
        seen_error=pl.col("outgoing") & pl.col("error"),
    )
    calls = (
        spans.join(parents, on=["trace_id", "parent_span"])
        .filter(pl.col("caller") != pl.col("service"))
        .group_by(clock.next(pl.col("time_s")), "caller", callee="service")
        .agg(
            error_share=(pl.col("error") | pl.col("seen_error")).mean(),
            latency_s=pl.col("seen_s").mean(),
            callee_latency_s=pl.col("duration_s").mean(),
        )
    )
    return shaped("calls", calls)


def served(spans: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Each service's latency and errors, from the spans at which a request enters it."""
    parents = spans.select("trace_id", "service", parent_span="span_id")
    entries = spans.join(parents, on=["trace_id", "service", "parent_span"], how="anti")
    return entries.group_by(clock.next(pl.col("time_s")), "service").agg(
        error_share=pl.col("error").mean(), latency_s=pl.col("duration_s").mean()
    )
