"""How strongly each signal of a case changed at its onset, on one scale for all signals and systems.

Signals are averaged by the minute, so the rate of sampling does not matter. What is usual is a median, so an
earlier fault in the window does not either.
"""

from collections import defaultdict
from typing import NamedTuple

import polars as pl

from incident_env.aiops.baselines.templates import naming
from incident_env.aiops.contract import Case

MINUTE_S = 60.0
NOISE = 2.0  # deviations up to this many spreads count for nothing
MAD_TO_SPREAD = 1.4826
MANY = 100  # unusual lines; more tell of traffic and of how logs are sampled, and not of the fault


class Place(NamedTuple):
    service: str
    caller: str = ""  # set for a call to the service


Changes = dict[str, dict[Place, float]]  # by signal; one that was not recorded is absent


class Signal(NamedTuple):
    value: pl.Expr  # rises when things get worse
    negligible: float  # in its own unit
    tolerance: float = 0.1  # the least spread, as a share of the usual value


METRICS = {
    "cpu": Signal(pl.col("cpu_cores"), 0.001),
    "busiest_cpu": Signal(pl.col("cpu_share"), 0.005),
    "cpu_taken": Signal(pl.col("cpu_share"), 0.05),  # An idle process may double its CPU harmlessly.
    "memory": Signal(pl.col("memory_bytes"), 1e6, 0.05),
    "fullest_memory": Signal(pl.col("memory_share"), 0.005, 0.05),
    "pods_lost": Signal(-pl.col("pods"), 0.01, 0.01),
    "traffic_lost": Signal(-pl.col("request_rate"), 0.05),
    "latency": Signal(pl.col("latency_s"), 0.001),
    "errors": Signal(pl.col("error_share"), 0.003),
}
CALLS = {
    "call_latency": Signal(pl.col("latency_s"), 0.001),
    "call_errors": Signal(pl.col("error_share"), 0.003),
    # The two views of a call are estimates. Without a margin, any slow callee would pass for a slow network.
    "transit": Signal((pl.col("latency_s") - 1.25 * pl.col("callee_latency_s")).clip(0.0), 0.002),
}
SPANS = {"span_time": Signal(pl.col("own_s"), 0.001), "span_errors": Signal(pl.col("failed_first"), 0.01)}


def metric_changes(case: Case) -> Changes:
    services = case.metrics.with_columns(caller=pl.lit(""))
    return _changes(case, services, METRICS) | _changes(case, case.calls.rename({"callee": "service"}), CALLS)


def span_changes(case: Case, spans: pl.DataFrame) -> Changes:
    """`spans` are the case's `own_spans`."""
    blamed = spans.drop("service").rename({"blamed": "service"})
    return _changes(case, blamed.drop_nulls("service"), SPANS)


def own_spans(case: Case) -> pl.DataFrame:
    """Each span answers for the time and the errors that its children do not: a service's, or a link's."""
    key = ["trace_id", "span_id"]
    children = case.traces.group_by("trace_id", span_id="parent_span").agg(
        inner_s=pl.col("duration_s").sum(), inner_error=pl.col("error").any(), callee=pl.col("service").min()
    )
    parents = case.traces.unique(key).select("trace_id", parent_span="span_id", called_by="service")
    spans = case.traces.join(children, on=key, how="left", maintain_order="left")
    spans = spans.join(parents, on=["trace_id", "parent_span"], how="left", maintain_order="left")
    # A call that never arrived has no child, so its callee is that of others like it.
    usual_callee = pl.col("callee").drop_nulls().mode().min().over("service", "operation", "outgoing")
    callee = pl.coalesce("callee", usual_callee, pl.col("operation").str.extract(naming(case.services), 0))
    # An asynchronous server hangs a call beside the span that waits for it, and not under it.
    call_s = pl.col("duration_s").filter("outgoing").max().over("trace_id", "parent_span")
    began_s = pl.col("time_s").filter("outgoing").min().over("trace_id", "parent_span")
    waits = ~pl.col("outgoing") & (began_s - pl.col("time_s")).is_between(0.0, pl.col("duration_s"))
    inner_s = pl.coalesce(
        "inner_s", pl.when(waits & (pl.col("called_by") == pl.col("service"))).then(call_s), 0.0
    )
    return spans.select(
        "time_s",
        *key,
        "parent_span",
        "service",
        "operation",
        "outgoing",
        enters=pl.col("called_by").ne_missing(pl.col("service")) & ~pl.col("outgoing"),
        callee=pl.when("outgoing").then(callee),
        blamed=pl.when("outgoing").then(callee).otherwise("service"),
        caller=pl.when("outgoing").then("service").otherwise(pl.lit("")),
        own_s=(pl.col("duration_s") - inner_s).clip(0.0),
        failed_first=(pl.col("error") & ~pl.col("inner_error").fill_null(False)).cast(pl.Float64),
    )


def log_changes(case: Case, lines: pl.DataFrame) -> Changes:
    """`lines` have their templates. An unusual one that names another service is about the call to it."""
    if not _minutes_logged_before(case):
        return {}
    name = pl.col("message").str.extract(naming(case.services), 0)
    named = pl.when(name != pl.col("service")).then(name)
    lines = unusual_lines(case, lines).group_by("service", named=named).len()
    changes: Changes = {"lines": {}}
    for service, other, strength in lines.with_columns(_strength(pl.col("len").clip(0, MANY))).iter_rows():
        changes["lines"][Place(other, service) if other else Place(service)] = strength
    return changes


def unusual_lines(case: Case, lines: pl.DataFrame) -> pl.DataFrame:
    """The lines after the onset whose template the service hardly ever logged before it."""
    lines = lines.with_columns(minute=_minute(case))
    minutes_before = _minutes_logged_before(case)
    is_before = pl.col("minute") <= 0
    minutes_seen = pl.col("minute").filter(is_before).n_unique().over("service", "template")
    rate_before = is_before.sum().over("service", "template") / max(minutes_before, 1)
    rate_now = pl.len().over("service", "template", "minute")
    rare = (minutes_seen <= minutes_before / 2) & (rate_now > 1)
    return lines.filter(~is_before, rare | (rate_now > 5.0 * (rate_before + 1.0)))


def _minutes_logged_before(case: Case) -> int:
    """Real recordings have gaps, in which no line was rare: none was kept."""
    minute = _minute(case)
    return int(case.logs.select(minute.filter(minute <= 0).n_unique()).item())


def _changes(case: Case, table: pl.DataFrame, signals: dict[str, Signal]) -> Changes:
    minutes = (
        table.lazy()
        .group_by("service", "caller", minute=_minute(case))
        .agg(**{name: signal.value.mean() for name, signal in signals.items()})
        .unpivot(index=["service", "caller", "minute"], variable_name="signal")
        .drop_nulls()
        .sort("signal", "service", "caller", "minute")
    )
    before, after = (pl.col("value").filter(side) for side in (pl.col("minute") <= 0, pl.col("minute") > 0))
    summary = minutes.group_by("signal", "service", "caller", maintain_order=True).agg(
        usual=before.median(),
        spread=MAD_TO_SPREAD * (before - before.median()).abs().median(),
        held=after.top_k(2).min(),  # the second worst minute, since any one may be a blip
    )
    negligible = pl.col("signal").replace_strict({name: each.negligible for name, each in signals.items()})
    tolerance = pl.col("signal").replace_strict({name: each.tolerance for name, each in signals.items()})
    spread = pl.col("spread") + negligible + tolerance * pl.col("usual").abs()
    strengths = summary.select(
        "signal", "service", "caller", _strength((pl.col("held") - pl.col("usual")) / spread)
    )
    changes: Changes = defaultdict(dict)
    for signal, service, caller, strength in strengths.drop_nulls().collect().iter_rows():
        changes[signal][Place(service, caller)] = strength
    return dict(changes)


def _strength(deviation: pl.Expr) -> pl.Expr:
    return (deviation.cast(pl.Float64) / NOISE).clip(1.0).log()


def _minute(case: Case) -> pl.Expr:
    assert case.onset_s is not None
    return ((pl.col("time_s") - case.onset_s) / MINUTE_S).ceil()
