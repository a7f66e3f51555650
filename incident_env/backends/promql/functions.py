"""The functions of instant vectors and scalars."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from incident_env.backends.promql.histograms import histogram_quantile
from incident_env.backends.promql.labelling import label_join, label_replace
from incident_env.backends.promql.over_time import OVER_TIME
from incident_env.backends.promql.statistics import total
from incident_env.backends.promql.values import Floats, Scalar, Vector, nameless, united


def _round(values: Floats, nearest: Floats | float = 1.0) -> Floats:
    """Halves go up."""
    inverse = 1.0 / nearest
    return np.floor(values * inverse + 0.5) / inverse


def _each(function: Callable[..., Any], vector: Vector, *scalars: Scalar) -> Vector:
    return nameless(vector._replace(values=function(vector.values, *(each.values for each in scalars))))


def _clamp(vector: Vector, low: Scalar, high: Scalar) -> Vector:
    vector = vector._replace(present=vector.present & ~(high.values < low.values)).pruned()
    return _each(np.maximum, _each(np.minimum, vector, high), low)


def _sort(sign: float, vector: Vector) -> Vector:
    return vector.rows(np.argsort(sign * vector.values[:, 0], kind="stable").tolist())


def _scalar(vector: Vector) -> Scalar:
    alone = vector.present.sum(axis=0) == 1
    sources = united(vector, np.flatnonzero((vector.present & alone).any(axis=1)).tolist())
    return Scalar(np.where(alone, total(vector.values.T, vector.present.T), np.nan), sources)


def as_vector(scalar: Scalar) -> Vector:
    return Vector([{}], [scalar.sources], scalar.values[None], np.ones((1, len(scalar.values)), np.bool_))


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "ceil": np.ceil,
    "floor": np.floor,
    "round": _round,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sgn": np.sign,
    "clamp_min": np.maximum,
    "clamp_max": np.minimum,
}
PLAIN: dict[str, Callable[..., Scalar | Vector]] = {
    **{name: partial(_each, function) for name, function in _ELEMENTWISE.items()},
    "clamp": _clamp,
    "sort": partial(_sort, 1.0),
    "sort_desc": partial(_sort, -1.0),
    "scalar": _scalar,
    "vector": as_vector,
}
# These can cost more than their arguments did, so they are handed the budget first.
BUDGETED: dict[str, Callable[..., Vector]] = {
    "histogram_quantile": histogram_quantile,
    "label_replace": label_replace,
    "label_join": label_join,
}
FUNCTION_NAMES = frozenset({*PLAIN, *BUDGETED, *OVER_TIME, "time", "timestamp", "absent", "absent_over_time"})
