"""The endpoints that evaluate LogQL."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from incident_env.backends.forms import BadData
from incident_env.backends.loki.logql.evaluator import evaluate
from incident_env.backends.loki.logql.limits import MAX_ENTRIES
from incident_env.backends.loki.logql.parsing import parse
from incident_env.backends.loki.logql.stages import Entry, Logs
from incident_env.backends.loki.parameters import Parameters
from incident_env.backends.loki.reading import Reader
from incident_env.backends.prometheus.queries import in_order, matrix_of, seconds, vector_of
from incident_env.backends.promql.functions import as_vector
from incident_env.backends.promql.limits import MAX_STEPS
from incident_env.backends.promql.values import Samples, Scalar, Sources, number_text
from incident_env.kube.visit import Visit
from incident_env.world.system import Component

MAX_ANSWER_CHARS = 4 << 20  # of lines

_DEFAULT_STEPS = 250


def query(visit: Visit, reader: Reader, parameters: Parameters) -> dict[str, Any]:
    node, at_ms = parse(parameters.text("query")), parameters.instant_ms()
    if isinstance(node, Logs):
        raise BadData(
            "log queries are not supported as an instant query type,"
            " please change your query to a range query type"
        )
    result, at = evaluate(node, reader, np.array([at_ms]), reader.meter), seconds(at_ms)
    if isinstance(result, Scalar):
        return {"resultType": "scalar", "result": [at, number_text(result.values.item())], "stats": {}}
    _note(visit, result.sources)
    return vector_of(result, at) | {"stats": {}}


def query_range(visit: Visit, reader: Reader, parameters: Parameters) -> dict[str, Any]:
    node = parse(parameters.text("query"))
    if isinstance(node, Logs):
        return {"resultType": "streams", "result": _streams(visit, reader, node, parameters), "stats": {}}
    start_ms, end_ms = (each // 10**6 for each in parameters.window())
    step_ms = parameters.duration_ms("step", 1000 * max((end_ms - start_ms) // (1000 * _DEFAULT_STEPS), 1))
    if step_ms <= 0:
        raise BadData(
            "zero or negative query resolution step widths are not accepted. Try a positive integer"
        )
    if (end_ms - start_ms) // step_ms > MAX_STEPS:
        raise BadData(
            f"exceeded maximum resolution of {MAX_STEPS:,} points per time series."
            " Try increasing the value of the step parameter"
        )
    times_ms = np.arange(start_ms, end_ms + 1, step_ms)
    result = evaluate(node, reader, times_ms, reader.meter)
    series = as_vector(result) if isinstance(result, Scalar) else result
    matrix = matrix_of(Samples(times_ms, series))
    _note(visit, series.sources)
    return matrix | {"stats": {}}


def _streams(visit: Visit, reader: Reader, logs: Logs, parameters: Parameters) -> list[dict[str, Any]]:
    (start_ns, end_ns), backward = parameters.window(), parameters.is_backward()
    if (limit := parameters.limit()) > MAX_ENTRIES:
        raise BadData(
            "max entries limit per query exceeded,"
            f" limit > max_entries_limit_per_query ({limit} > {MAX_ENTRIES})"
        )
    found: list[tuple[Entry, Sources]] = []

    def keep_the_first() -> None:
        found.sort(key=lambda each: each[0][0], reverse=backward)
        del found[limit:]

    for stretch in reader.stretches(logs, start_ns, end_ns, limit, backward=backward):
        for sources, entries in stretch:
            found += [(entry, sources) for entry in entries]
            if len(found) > 2 * MAX_ENTRIES:
                keep_the_first()
        if len(found) >= limit:
            break
    keep_the_first()
    chars = sum(len(line) + sum(map(len, labels.values())) for (_, line, labels), _ in found)
    if chars > MAX_ANSWER_CHARS:
        raise BadData(f"response larger than the max message size ({chars} vs {MAX_ANSWER_CHARS})")
    reader.meter.work(20 * len(found))
    _note(visit, (sources for _, sources in found))
    streams: dict[tuple[tuple[str, str], ...], list[tuple[str, str]]] = {}
    known: dict[int, list[tuple[str, str]]] = {}  # Many entries share one dict of labels.
    for (at_ns, line, labels), _ in found:
        if id(labels) not in known:
            key = tuple(each for each in in_order(labels).items() if each[1])
            known[id(labels)] = streams.setdefault(key, [])
        known[id(labels)].append((str(at_ns), line))
    return [{"stream": dict(key), "values": values} for key, values in sorted(streams.items())]


def _note(visit: Visit, shown: Iterable[Sources]) -> None:
    """A total over several services shows none of them."""
    alone = {each for sources in shown if len(sources) == 1 for each in sources}
    visit.note_logs([each for each in alone if isinstance(each, Component)])
