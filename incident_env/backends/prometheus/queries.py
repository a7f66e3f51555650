"""The endpoints that evaluate PromQL."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import orjson

from incident_env.backends.forms import BadData
from incident_env.backends.prometheus.family import About
from incident_env.backends.prometheus.parameters import Parameters, invalid, parsed
from incident_env.backends.prometheus.storage import Storage
from incident_env.backends.promql.evaluator import evaluate
from incident_env.backends.promql.functions import as_vector
from incident_env.backends.promql.limits import MAX_STEPS, spend_points
from incident_env.backends.promql.syntax import Range, Subquery
from incident_env.backends.promql.values import (
    Labels,
    Samples,
    Scalar,
    Sources,
    Vector,
    number_text,
)
from incident_env.kube.visit import Visit
from incident_env.pacing import give_way


def query(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    at_ms = parameters.time_ms("time", storage.now_ms)
    node = parsed(parameters.text("query"), "query")
    result, at = evaluate(node, storage, np.array([at_ms])), seconds(at_ms)
    if isinstance(result, Samples):
        return _matrix(visit, result)
    if isinstance(result, str):
        return {"resultType": "string", "result": [at, result]}
    if isinstance(result, Scalar):
        note(visit, [result.sources])
        return {"resultType": "scalar", "result": [at, number_text(result.values.item())]}
    note(visit, result.sources)
    return vector_of(result, at)


def vector_of(result: Vector, at: float) -> dict[str, Any]:
    samples = zip(result.labels, result.values[:, 0].tolist(), strict=True)
    rows = [{"metric": in_order(labels), "value": [at, _sample_text(value)]} for labels, value in samples]
    return {"resultType": "vector", "result": rows}


def query_range(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    start_ms, end_ms = parameters.time_ms("start"), parameters.time_ms("end")
    if end_ms < start_ms:
        raise invalid("end", "end timestamp must not be before start time")
    if (step_ms := parameters.duration_ms("step")) <= 0:
        raise invalid(
            "step", "zero or negative query resolution step widths are not accepted. Try a positive integer"
        )
    if (end_ms - start_ms) // step_ms > MAX_STEPS:
        raise BadData(
            f"exceeded maximum resolution of {MAX_STEPS:,} points per timeseries."
            " Try decreasing the query resolution (?step=XX)"
        )
    node = parsed(parameters.text("query"))
    if isinstance(node, str | Range | Subquery):
        kind = "string" if isinstance(node, str) else "range vector"
        raise BadData(f'invalid expression type "{kind}" for range query, must be Scalar or instant Vector')
    times_ms = np.arange(start_ms, end_ms + 1, step_ms)
    result = evaluate(node, storage, times_ms)
    assert isinstance(result, Scalar | Vector)
    return _matrix(visit, Samples(times_ms, as_vector(result) if isinstance(result, Scalar) else result))


def note(visit: Visit, shown: Iterable[Sources]) -> None:
    """A series shows a service if it is about that one alone: a total over several shows none of them."""
    for sources in set(shown):
        about = [source for source in sources if isinstance(source, About)]
        if len({source.component for source in about}) == 1:
            for component, look in about:
                if component and look is not None:
                    visit.look(look, [component])


def in_order(labels: Labels) -> Labels:
    give_way()  # Each series of each answer comes this way.
    return dict(sorted(labels.items()))


def _matrix(visit: Visit, samples: Samples) -> dict[str, Any]:
    matrix = matrix_of(samples)
    note(visit, samples.series.sources)
    return matrix


def matrix_of(samples: Samples) -> dict[str, Any]:
    times_ms, series = samples
    spend_points(int(series.present.sum()))
    times = [seconds(at_ms) for at_ms in times_ms.tolist()] if series.labels else []
    rows = []
    for row in sorted(range(len(series.labels)), key=lambda row: sorted(series.labels[row].items())):
        columns = np.flatnonzero(series.present[row])
        points = zip(columns.tolist(), series.values[row, columns].tolist(), strict=True)
        values = [(times[column], _sample_text(value)) for column, value in points]
        # Written at once, since a whole answer's points would take long to write and to free in one go.
        rows.append(orjson.Fragment(orjson.dumps({"metric": in_order(series.labels[row]), "values": values})))
    return {"resultType": "matrix", "result": rows}


def seconds(at_ms: int) -> float:
    return at_ms / 1000 if at_ms % 1000 else at_ms // 1000


def _sample_text(value: float) -> str:
    """Only the very large and the very small get an exponent."""
    return repr(value) if 0.0 < abs(value) < 1e-6 or 1e21 <= abs(value) < np.inf else number_text(value)
