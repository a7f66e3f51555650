"""Where requests leave their usual path: in the spans under a span, and in the lines that go with a request.

Each event is counted against the requests that could have had it. So a service that only gets less traffic,
because its caller now returns early, shows nothing here.
"""

import numpy as np
import polars as pl

from incident_env.aiops.baselines.changes import Changes, Place
from incident_env.aiops.baselines.detector import Matrix
from incident_env.aiops.baselines.surprise import SLICES, by_slice, fall, is_before, rise, sliced
from incident_env.aiops.baselines.templates import naming
from incident_env.aiops.contract import Case

BIN_S = 2.0  # The events of one request fall in one bin, as a rule.
COMPANY = 0.6  # of the bins that have a line, the least share that must have its companion too
CLOSEST, CLOSE = 0.85, 0.5  # a companion's correlation over the best one's: for a line, and for a request
SLOW, SLACK_S = 3.0, 0.01  # A slow span takes this many times its kind's median, and this much more.
MOST_EVENTS = 200  # of one service, the commonest, that are compared with each other

# Many loggers say where in the source a line was written, and that names it better than its words do.
_SOURCE = r"[A-Za-z]\w*(?:#|\.(?:c|cc|cpp|cs|go|java|js|kt|php|py|rb|rs|scala|ts):)\d+\b"


def path_changes(case: Case, spans: pl.DataFrame, lines: pl.DataFrame) -> Changes:
    """`spans` are the case's `own_spans`, and `lines` have their templates."""
    spans, lines = sliced(case, spans), sliced(case, lines)
    source = pl.col("message").str.extract(r"\A[^\n]{0,120}?(" + _SOURCE + ")")
    lines = lines.with_columns(name=pl.coalesce(source, "template"), bin=pl.col("time_s") // BIN_S)
    changes: Changes = {}
    if _has_both_sides(spans):
        changes |= _branches(spans) | _slow_spans(spans)
    if _has_both_sides(lines):
        # Logs and traces may have different gaps, and a line that was lost is not missing.
        stretch = pl.col("time_s") // (5 * BIN_S)
        requests = spans.filter("enters", stretch.is_in(lines.select(stretch.unique()).to_series().implode()))
        requests = requests.with_columns(
            name=pl.col("operation").fill_null(""), bin=pl.col("time_s") // BIN_S
        )
        kept = "service", "name", "bin", "slice"
        events = pl.concat([lines.select(*kept, is_request=False), requests.select(*kept, is_request=True)])
        changes |= _new_lines(case, lines, events) | _missing_lines(events)
    return changes


def _has_both_sides(rows: pl.DataFrame) -> bool:
    return bool(rows.select(is_before(pl.col("slice")).n_unique()).item() == 2)


def _branches(spans: pl.DataFrame) -> Changes:
    """For each kind of span, the share that has a child of each kind."""
    ids, kind = ["trace_id", "span_id"], ["service", "operation"]
    parents = spans.filter(~pl.col("outgoing")).unique(ids).select(*ids, *kind, "slice", one=1)
    children = spans.select("trace_id", "callee", span_id="parent_span", child="operation").unique()
    kinds, (chances,) = by_slice(parents, kind, "one")
    pairs, (events,) = by_slice(parents.join(children, on=ids), [*kind, "child", "callee"], "one")
    rows = pairs.join(kinds.with_row_index(), on=kind, nulls_equal=True, maintain_order="left")
    places, chances = [Place(each) for each in rows["service"]], chances[rows["index"].to_numpy()]
    return {
        "skipped_spans": _strongest(places, fall(events, chances)),
        "new_spans": _strongest(places, rise(events, chances)),
    }


def _slow_spans(spans: pl.DataFrame) -> Changes:
    """The share of single spans that are slow needs few requests, where a mean by the minute needs many."""
    usual_s = (
        pl.col("own_s").filter(is_before(pl.col("slice"))).median().over("service", "operation", "callee")
    )
    judged = spans.with_columns(
        slow=pl.col("own_s") > SLOW * usual_s + SLACK_S,
        inner=pl.when(~pl.col("outgoing")).then("operation"),  # A link is judged as a whole.
        one=1,
    )
    rows, counts = by_slice(
        judged.drop_nulls(["slow", "blamed"]), ["blamed", "caller", "inner"], "slow", "one"
    )
    return {"slow_spans": _strongest([Place(*each[:2]) for each in rows.iter_rows()], rise(*counts))}


def _new_lines(case: Case, lines: pl.DataFrame, events: pl.DataFrame) -> Changes:
    """Among the bins in which a service did anything. A line that names another is about the call to it."""
    name = pl.col("message").str.extract(naming(case.services), 0)
    lines = lines.with_columns(named=pl.when(name != pl.col("service")).then(name), one=1)
    keys = ["service", "name", "named"]
    rows, (seen,) = by_slice(lines.unique([*keys, "bin", "slice"]), keys, "one")
    active = events.unique(["service", "bin", "slice"]).with_columns(one=1)
    services, (chances,) = by_slice(active, ["service"], "one")
    own = chances[services["service"].search_sorted(rows["service"]).to_numpy()]
    places = [Place(other, service) if other else Place(service) for service, _, other in rows.iter_rows()]
    return {"new_lines": _strongest(places, rise(seen, own))}


def _missing_lines(events: pl.DataFrame) -> Changes:
    counted = events.group_by("service", "name", "is_request", "bin", "slice").len()
    counted = counted.with_columns(event=pl.struct("name", "is_request").rank("dense"))
    bins = counted["bin"].n_unique()
    found = {Place(str(service)): _worst_fall(rows, bins) for (service,), rows in counted.group_by("service")}
    return {"missing_lines": dict(sorted(found.items()))}


def _worst_fall(rows: pl.DataFrame, bins: int) -> float:
    """Of any of a service's lines, against the events that come with it."""
    _, first, event = np.unique(rows["event"].to_numpy(), return_index=True, return_inverse=True)
    _, moment = np.unique(rows["bin"].to_numpy(), return_inverse=True)
    counts = rows["len"].to_numpy()
    series, slices = np.zeros((len(first), moment.max() + 1)), np.zeros((len(first), SLICES))
    np.add.at(series, (event, moment), counts)
    np.add.at(slices, (event, rows["slice"].to_numpy()), counts)
    common = np.argsort(-slices.sum(axis=1), kind="stable")[:MOST_EVENTS]
    line, companion = np.nonzero(
        _companions(series[common], rows["is_request"].to_numpy()[first][common], bins)
    )
    return float(fall(slices[common][line], slices[common][companion]).max(initial=0.0))


def _companions(series: Matrix, is_request: Matrix, bins: int) -> Matrix:
    """For each line, the events by which to judge it. The best is the span of its request."""
    means, present = series.sum(axis=1) / bins, np.minimum(series, 1.0)
    covariance = series @ series.T / bins - np.outer(means, means)
    spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-9))
    implied = present @ present.T >= COMPANY * present.sum(axis=1, keepdims=True)
    likeness = covariance / np.outer(spread, spread) * (implied & ~np.eye(len(series), dtype=bool))
    best = np.maximum(likeness.max(axis=1, keepdims=True), 1e-9)
    best_request = (likeness * is_request).max(axis=1, keepdims=True)
    chosen = np.where(
        best_request >= CLOSE * best, likeness * is_request == best_request, likeness >= CLOSEST * best
    )
    return np.asarray(chosen & (is_request == 0)[:, None])


def _strongest(places: list[Place], strengths: Matrix) -> dict[Place, float]:
    """A later entry of a place replaces an earlier one, so its greatest stays."""
    return dict(sorted(zip(places, strengths.tolist(), strict=True)))
