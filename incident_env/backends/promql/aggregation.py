"""`sum by (...)` and its kin."""

from collections.abc import Hashable

import numpy as np

from incident_env.backends.promql.labelling import check_name
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.statistics import STATISTICS, quantile
from incident_env.backends.promql.syntax import Aggregation, Grouping
from incident_env.backends.promql.values import (
    NAME,
    Floats,
    Labels,
    Mask,
    QueryError,
    Scalar,
    Vector,
    anywhere,
    number_text,
    only,
    rows_by,
    united,
    without,
)

AGGREGATIONS = frozenset({*STATISTICS, "group", "quantile", "topk", "bottomk", "count_values"})


def kept(labels: Labels, grouping: Grouping) -> Labels:
    return only(labels, grouping.names) if grouping.keeps else without(labels, (NAME, *grouping.names))


def signatures(vector: Vector, grouping: Grouping) -> list[Hashable]:
    if grouping.keeps:
        columns = [[labels.get(name) for labels in vector.labels] for name in grouping.names]
        return list(zip(*columns, strict=True)) if columns else [()] * len(vector.labels)
    return [frozenset(kept(labels, grouping).items()) for labels in vector.labels]


def aggregate(node: Aggregation, vector: Vector, parameter: Scalar | str | None, budget: Budget) -> Vector:
    if isinstance(parameter, str):
        return _count_values(parameter, vector, node.grouping, budget)
    if parameter is not None and node.operator != "quantile":
        return _best(vector, node, parameter.values, budget)
    if not vector.labels:
        return vector
    groups = list(rows_by(signatures(vector, node.grouping)).values())
    values, present = side_by_side(vector, groups, budget)
    if parameter is not None:
        results = quantile(parameter.values, values, present)
    elif node.operator == "group":
        results = np.ones(values.shape[:2])
    else:
        results = STATISTICS[node.operator](values, present)
    labels = [kept(vector.labels[rows[0]], node.grouping) for rows in groups]
    return Vector(labels, [united(vector, rows) for rows in groups], results, anywhere(present, -1))


def side_by_side(vector: Vector, groups: list[list[int]], budget: Budget) -> tuple[Floats, Mask]:
    """The values by group, time and member. Smaller groups are filled up with absent members."""
    size = max(map(len, groups))
    budget.spend(len(groups), size * vector.values.shape[1])
    members = np.array([rows + [-1] * (size - len(rows)) for rows in groups])
    present = vector.present.take(members, axis=0) & (members >= 0)[..., None]
    return vector.values.take(members, axis=0).swapaxes(1, 2), present.swapaxes(1, 2)


def _best(vector: Vector, node: Aggregation, counts: Floats, budget: Budget) -> Vector:
    """Each group's best come first, and NaN is the worst either way."""
    for count in (counts.min(), counts.max()):
        if not abs(count) < 2.0**63:
            raise QueryError(f"Scalar value {number_text(float(count))} overflows int64")
    if not vector.labels:
        return vector
    groups = list(rows_by(signatures(vector, node.grouping)).values())
    values, present = side_by_side(vector, groups, budget)
    order = np.lexsort((-values if node.operator == "topk" else values, ~present))
    chosen = present & (order.argsort() + 1 <= counts[:, None])
    ever = anywhere(chosen, 1).tolist()
    places = [
        (group, member)
        for group, members in enumerate(order[:, 0].tolist())
        for member in members
        if ever[group][member]
    ]
    labels, sources, values, _ = vector.rows([groups[group][member] for group, member in places])
    rows = [group * chosen.shape[2] + member for group, member in places]
    return Vector(labels, sources, values, chosen.swapaxes(1, 2).reshape(-1, len(counts)).take(rows, axis=0))


def _count_values(name: str, vector: Vector, grouping: Grouping, budget: Budget) -> Vector:
    check_name(name, f'invalid label name "{name}"')
    rows, columns = (places.tolist() for places in np.nonzero(vector.present))
    budget.spend(len(rows), 0)
    grouping = grouping._replace(names=(*grouping.names, name)) if grouping.keeps else grouping
    labels = [
        kept(vector.labels[row] | {name: number_text(value)}, grouping)
        for row, value in zip(rows, vector.values[vector.present].tolist(), strict=True)
    ]
    groups = list(rows_by(frozenset(each.items()) for each in labels).values())
    budget.spend(len(groups), vector.values.shape[1])
    counts = np.zeros((len(groups), vector.values.shape[1]))
    for group, samples in enumerate(groups):
        np.add.at(counts[group], [columns[sample] for sample in samples], 1.0)
    sources = [united(vector, (rows[sample] for sample in samples)) for samples in groups]
    return Vector([labels[samples[0]] for samples in groups], sources, counts, counts > 0)
