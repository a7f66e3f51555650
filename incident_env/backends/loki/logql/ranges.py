"""`count_over_time` and its kin: from entries to series."""

import json
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from incident_env.backends.loki.logql.limits import MAX_SERIES, Meter
from incident_env.backends.loki.logql.stages import ERROR, Entry, Logs, failed
from incident_env.backends.loki.logql.syntax import OverTime, Unwrap
from incident_env.backends.promql.aggregation import kept
from incident_env.backends.promql.statistics import quantile
from incident_env.backends.promql.values import (
    NO_SOURCES,
    Floats,
    Integers,
    Labels,
    Mask,
    QueryError,
    Sources,
    Vector,
    anywhere,
    nothing,
    without,
)
from incident_env.pacing import paced

_OF_A_WINDOW: dict[str, Callable[[Floats], np.floating]] = {
    "avg_over_time": np.mean,
    "min_over_time": np.min,
    "max_over_time": np.max,
    "stddev_over_time": np.std,
    "stdvar_over_time": np.var,
    "first_over_time": lambda values: values[0],
    "last_over_time": lambda values: values[-1],
    "sum_over_time": np.sum,
    "rate": np.sum,
}
OF_LINES = ("count_over_time", "rate", "bytes_over_time", "bytes_rate", "absent_over_time")
OF_VALUES = (*_OF_A_WINDOW, "quantile_over_time", "absent_over_time")
UNGROUPED = (*OF_LINES, "sum_over_time")  # They take no `by` of their own.

_ENTRY_SAMPLES, _LABELS_SAMPLES, _WINDOW_SAMPLES = 2, 10, 100  # what handling each counts as


class Source(Protocol):
    def __call__(self, logs: Logs, start_ns: int, end_ns: int) -> Iterator[tuple[Sources, list[Entry]]]:
        """What a log query gives from the first time up to the second, in pieces and in any order."""


@dataclass
class _Series:
    labels: Labels
    sources: Sources = NO_SOURCES
    times_ms: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)


def over_time(node: OverTime, source: Source, times_ms: Integers, meter: Meter) -> Vector:
    """A window ends at its time, and does not include its start."""
    ends_ms = times_ms - node.offset_ms
    start_ns, end_ns = ((at_ms + 1) * 10**6 for at_ms in (ends_ms.item(0) - node.range_ms, ends_ms.item(-1)))
    every = _collected(node, source(node.logs, start_ns, end_ns), meter)
    meter.spend(len(every), 3 * len(ends_ms))
    vector = nothing(len(ends_ms))
    if every:
        values, present = map(
            np.array, zip(*(_windows(node, each, ends_ms, meter) for each in paced(every)), strict=True)
        )
        vector = Vector([each.labels for each in every], [each.sources for each in every], values, present)
    if node.function == "absent_over_time":
        labels = {
            each.name: each.value for each in node.logs.matchers if not (each.is_pattern or each.negated)
        }
        vector = Vector(
            [labels], [NO_SOURCES], np.ones((1, len(ends_ms))), ~anywhere(vector.present, 0)[None]
        )
    return vector.pruned()


def _collected(node: OverTime, pieces: Iterator[tuple[Sources, list[Entry]]], meter: Meter) -> list[_Series]:
    every: dict[Hashable, _Series] = {}
    by_bytes = node.function.startswith("bytes")
    for sources, entries in pieces:
        if node.unwrap:
            entries = _unwrapped(node.unwrap, entries, meter)
        known: dict[int, _Series] = {}  # Many entries share one dict of labels.
        for at_ns, line, labels in entries:
            if (series := known.get(id(labels))) is None:
                own = _series_labels(node, labels)
                series = known[id(labels)] = every.setdefault(frozenset(own.items()), _Series(own))
                series.sources |= sources
            series.times_ms.append(at_ns // 10**6)
            if node.unwrap:
                series.values.append(node.unwrap.read(labels[node.unwrap.label]))
            else:
                series.values.append(len(line.encode(errors="replace")) if by_bytes else 1.0)
        meter.work(_ENTRY_SAMPLES * len(entries) + _LABELS_SAMPLES * len(known))
        if len(every) > MAX_SERIES:
            raise QueryError(
                f"maximum number of series ({MAX_SERIES}) reached for a single query; consider reducing query"
                " cardinality by adding more specific stream selectors, or by aggregating with sum by (...)"
            )
    # A text is far quicker to compare than a list of pairs.
    named = {repr(sorted(each.labels.items())): each for each in paced(every.values())}
    return [named[name] for name in sorted(named)]


def _unwrapped(unwrap: Unwrap, entries: list[Entry], meter: Meter) -> list[Entry]:
    """An entry that lacks the label is left out, and one whose label is no number has an error."""
    meter.work(2 * _LABELS_SAMPLES * len(entries))
    result = []
    for at_ns, line, labels in entries:
        if text := labels.get(unwrap.label):
            try:
                unwrap.read(text)
            except ValueError as error:
                labels = failed(labels, "SampleExtractionErr", str(error))
            result.append((at_ns, line, labels))
    for stage in unwrap.filters:
        result = stage.apply(result, {}, meter)
    return result


def _series_labels(node: OverTime, labels: Labels) -> Labels:
    if error := labels.get(ERROR):
        series = ", ".join(f"{name}={json.dumps(value)}" for name, value in sorted(labels.items()))
        raise QueryError(
            f"pipeline error: '{error}' for series: '{{{series}}}'.\n"
            f'Use a label filter to intentionally skip this error. (e.g | __error__!="{error}").\n'
            'To skip all potential errors you can match empty errors.(e.g __error__="")\n'
            'The label filter can also be specified after unwrap. (e.g | unwrap latency | __error__="" )'
        )
    labels = without(labels, (node.unwrap.label,)) if node.unwrap else labels
    labels = kept(labels, node.grouping) if node.grouping else labels
    return {name: value for name, value in labels.items() if value}


def _windows(node: OverTime, series: _Series, ends_ms: Integers, meter: Meter) -> tuple[Floats, Mask]:
    """Its value at each time, and whether it has one."""
    times_ms = np.array(series.times_ms)
    order = times_ms.argsort(kind="stable")
    times_ms, values = times_ms[order], np.array(series.values, np.float64)[order]
    firsts, ends = (times_ms.searchsorted(each, "right") for each in (ends_ms - node.range_ms, ends_ms))
    present = ends > firsts
    if not node.unwrap or node.function == "absent_over_time":
        totals = np.concatenate([[0.0], values.cumsum()])
        results = totals[ends] - totals[firsts]
    else:
        results = np.zeros(len(ends))
        for step in np.flatnonzero(present).tolist():
            window = values[firsts[step] : ends[step]]
            meter.work(_WINDOW_SAMPLES + len(window) / 5)
            if node.function == "quantile_over_time":
                meter.work(3 * _WINDOW_SAMPLES)
                results[step] = quantile(np.array(node.share), window, np.ones(len(window), np.bool_))
            else:
                results[step] = _OF_A_WINDOW[node.function](window)
    return results / (node.range_ms / 1000) if node.function.endswith("rate") else results, present
