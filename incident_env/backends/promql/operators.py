"""Arithmetic, comparisons and set operators, with vector matching."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from incident_env.backends.promql.aggregation import kept, signatures
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.syntax import Binary
from incident_env.backends.promql.values import (
    NAME,
    Labels,
    Mask,
    QueryError,
    Scalar,
    Vector,
    merged,
    nameless,
    only,
    rows_by,
    stacked,
    without,
)

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.fmod,
    "^": np.power,
    "atan2": np.arctan2,
}
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "==": np.equal,
    "!=": np.not_equal,
    ">": np.greater,
    "<": np.less,
    ">=": np.greater_equal,
    "<=": np.less_equal,
}
_OPERATIONS = _ARITHMETIC | _COMPARISONS
_IMPLICIT = "multiple matches for labels: many-to-one matching must be explicit (group_left/group_right)"
_AMBIGUOUS = "multiple matches for labels: grouping labels must ensure unique matches"


def operate(node: Binary, left: Scalar | Vector, right: Scalar | Vector, budget: Budget) -> Scalar | Vector:
    if isinstance(left, Vector) and isinstance(right, Vector):
        return (_match if node.operator in _OPERATIONS else _combine)(node, left, right, budget)
    results = _OPERATIONS[node.operator](left.values, right.values)
    vector = left if isinstance(left, Vector) else right
    constants = [side.sources for side in (left, right) if isinstance(side, Scalar)]
    if isinstance(vector, Scalar):
        return Scalar(results.astype(np.float64), constants[0] | constants[1])
    if _filters(node):
        return vector._replace(present=vector.present & results).pruned()
    sources = [each | constants[0] for each in vector.sources] if constants[0] else vector.sources
    vector = Vector(vector.labels, sources, results.astype(np.float64), vector.present)
    return nameless(vector) if _drops_name(node) else vector


def _filters(node: Binary) -> bool:
    return node.operator in _COMPARISONS and not node.as_bool


def _drops_name(node: Binary) -> bool:
    return not _filters(node) and node.operator != "atan2"


def _match(node: Binary, left: Vector, right: Vector, budget: Budget) -> Vector:
    many, one = (right, left) if node.many == "right" else (left, right)
    partners, keys = rows_by(signatures(one, node.matching)), signatures(many, node.matching)
    for rows in partners.values():
        if len(rows) > 1 and (_overlap(one, rows) & many.present.any(axis=0)).any():
            raise _duplicates(node, one, rows)
    budget.spend(sum(len(partners.get(key, ())) for key in keys), many.values.shape[1])
    pairs = [(row, partner) for row, key in enumerate(keys) for partner in partners.get(key, ())]
    many, one = many.rows([row for row, _ in pairs]), one.rows([partner for _, partner in pairs])
    left, right = (one, many) if node.many == "right" else (many, one)
    results = _OPERATIONS[node.operator](left.values, right.values)
    filters, present = _filters(node), many.present & one.present
    result = Vector(
        [_result_labels(node, *pair) for pair in zip(many.labels, one.labels, strict=True)],
        [ours | theirs for ours, theirs in zip(many.sources, one.sources, strict=True)],
        left.values if filters else results.astype(np.float64),
        present & results if filters else present,
    )
    if node.many is None:
        for rows in rows_by(keys[row] for row, _ in pairs).values():
            if len(rows) > 1 and _overlap(result, rows).any():
                raise QueryError(_IMPLICIT)
    return merged(result.pruned(), _AMBIGUOUS)


def _overlap(vector: Vector, rows: list[int]) -> Mask:
    """When more than one of the series has a value."""
    crowded: Mask = vector.present[rows].sum(axis=0) > 1
    return crowded


def _result_labels(node: Binary, labels: Labels, partner: Labels) -> Labels:
    names, keeps = node.matching
    if NAME in labels and _drops_name(node):
        labels = without(labels, (NAME,))
    if node.many is None:
        return only(labels, names) if keeps else without(labels, names)
    return without(labels, node.copied) | only(partner, node.copied)


def _duplicates(node: Binary, one: Vector, rows: list[int]) -> QueryError:
    first, second = (one.labels[row] for row in rows[:2])
    group = kept(first, node.matching)
    return QueryError(
        f"found duplicate series for the match group {_text(group)} on the"
        f" {'left' if node.many == 'right' else 'right'} hand-side of the operation:"
        f" [{_text(second)}, {_text(first)}];many-to-many matching not allowed:"
        " matching labels must be unique on one side"
    )


def _text(labels: Labels) -> str:
    return "{" + ", ".join(f"{name}={json.dumps(value)}" for name, value in sorted(labels.items())) + "}"


def _combine(node: Binary, left: Vector, right: Vector, budget: Budget) -> Vector:
    if node.operator != "or":
        matched = _matched(node, left, right)
        return left._replace(present=left.present & (matched == (node.operator == "and"))).pruned()
    right = right._replace(present=right.present & ~_matched(node, right, left)).pruned()
    return merged(stacked([left, right]))


def _matched(node: Binary, vector: Vector, other: Vector) -> Mask:
    """When each series has a match in the other vector."""
    groups = rows_by(signatures(other, node.matching))
    anywhere = {key: other.present[rows].any(axis=0) for key, rows in groups.items()}
    matched = np.zeros_like(vector.present)
    for row, key in enumerate(signatures(vector, node.matching)):
        matched[row] = anywhere.get(key, False)
    return matched
