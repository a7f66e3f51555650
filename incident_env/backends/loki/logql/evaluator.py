"""Evaluates a metric query at some times."""

import numpy as np

from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.loki.logql.ranges import UNGROUPED, Source, over_time
from incident_env.backends.loki.logql.syntax import Aggregation, Binary, Constant, Node, OverTime
from incident_env.backends.promql import syntax as promql
from incident_env.backends.promql.aggregation import aggregate
from incident_env.backends.promql.functions import as_vector
from incident_env.backends.promql.labelling import label_replace
from incident_env.backends.promql.operators import operate
from incident_env.backends.promql.values import Integers, ParseError, Scalar, Vector


def evaluate(node: Node, source: Source, times_ms: Integers, meter: Meter) -> Scalar | Vector:
    def value(node: Node) -> Scalar | Vector:
        if isinstance(node, float):
            return Scalar(np.full(len(times_ms), node))
        if isinstance(node, Constant):
            return as_vector(Scalar(np.full(len(times_ms), node.value)))
        if isinstance(node, OverTime):
            return over_time(node, source, times_ms, meter)
        if isinstance(node, Binary):
            left, right = value(node.left), value(node.right)
            if node.how.operator in ("or", "and", "unless"):
                left, right = vector(left), vector(right)
            return operate(node.how, left, right, meter)
        if isinstance(node, Aggregation):
            return _aggregated(node, vector(value(_grouped_early(node))), meter)
        return label_replace(meter, vector(value(node.inner)), *node.arguments)

    def vector(result: Scalar | Vector) -> Vector:
        if isinstance(result, Scalar):
            raise ParseError("parse error : unexpected literal where series are needed")
        meter.spend(len(result.labels), len(times_ms))
        return result

    with np.errstate(all="ignore"):
        return value(node)


def _grouped_early(node: Aggregation) -> Node:
    """A sum needs no series for each line, which a parser's labels would otherwise make."""
    inner = node.inner
    adds_up = (
        isinstance(inner, OverTime) and inner.function in UNGROUPED and inner.function != "absent_over_time"
    )
    if node.operator == "sum" and adds_up and isinstance(inner, OverTime):
        return inner._replace(grouping=node.grouping)
    return inner


def _aggregated(node: Aggregation, vector: Vector, meter: Meter) -> Vector:
    if node.operator in ("sort", "sort_desc"):
        sign = 1.0 if node.operator == "sort" else -1.0
        return vector.rows(np.argsort(sign * vector.values[:, 0], kind="stable").tolist())
    count = None if node.how_many is None else Scalar(np.full(vector.values.shape[1], float(node.how_many)))
    return aggregate(promql.Aggregation(node.operator, 0.0, None, node.grouping), vector, count, meter)
