"""Turns the tracks of objects into the series of one of kube-state-metrics' families."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from incident_env.backends.prometheus.family import allows, source_of
from incident_env.backends.prometheus.state_metrics import StateFamily
from incident_env.backends.prometheus.subjects import Subject
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import NAME, Labels, Sources, Vector
from incident_env.kube.state.tracks import Track

TARGET = {"job": "kube-state-metrics", "instance": "kube-state-metrics.monitoring:8080"}


def read_states(
    family: StateFamily,
    subjects: Iterable[Subject],
    matchers: Sequence[Matcher],
    ticks: range,
    budget: Budget,
) -> Vector:
    """Objects that have had the same name share their series."""
    rows: dict[object, int | None] = {}  # None for one that the matchers leave out
    labels: list[Labels] = []
    sources: list[Sources] = []
    spans: list[tuple[int, int, int, float]] = []
    for key, component, track in subjects:
        shared = {NAME: family.name, **TARGET, family.name_label: key[1]}
        if key[0]:
            shared["namespace"] = key[0]
        if not allows(matchers, shared):
            continue
        for start, stop, state in _stretches(track, ticks):
            for own, value in family.figures(state):
                if (row := rows.get(series := (key, *own.items()), -1)) == -1:
                    whole = shared | own
                    wanted = all(each.accepts(whole.get(each.name, "")) for each in matchers)
                    row = rows[series] = len(labels) if wanted else None
                    if wanted:
                        labels.append(whole)
                        sources.append(source_of(component, family.look))
                if row is not None:
                    spans.append((row, start, stop, value))
    budget.spend(len(labels), len(ticks))
    budget.spend(len(spans) + len(rows) - 2 * len(labels), 0)
    values, present = np.zeros((len(labels), len(ticks))), np.zeros((len(labels), len(ticks)), np.bool_)
    for row, start, stop, value in spans:
        values[row, start:stop], present[row, start:stop] = value, True
    return Vector(labels, sources, values, present)


def _stretches(track: Track[Any], ticks: range) -> Iterator[tuple[int, int, Any]]:
    """The columns that each state fills, newest first."""
    stop = ticks.stop
    for tick, state in reversed(track):
        if tick < stop:
            if state is not None:
                yield max(tick, ticks.start) - ticks.start, stop - ticks.start, state
            if (stop := tick) <= ticks.start:
                return
