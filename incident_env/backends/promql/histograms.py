"""Quantiles from cumulative buckets."""

import math
from functools import lru_cache

import numpy as np

from incident_env.backends.promql.aggregation import side_by_side
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.statistics import for_valid_shares, least, most
from incident_env.backends.promql.values import (
    Floats,
    Mask,
    Scalar,
    Vector,
    anywhere,
    nameless,
    nothing,
    rows_by,
    united,
    without,
)


def histogram_quantile(budget: Budget, share: Scalar, vector: Vector) -> Vector:
    bounds = [_bound(labels.get("le", "")) for labels in vector.labels]
    buckets = sorted((row for row, le in enumerate(bounds) if not math.isnan(le)), key=bounds.__getitem__)
    if not buckets:
        return nothing(len(share.values))
    labels = [without(vector.labels[row], ("le",)) for row in buckets]
    places = list(rows_by(frozenset(each.items()) for each in labels).values())
    groups = [[buckets[place] for place in group] for group in places]
    counts, present = side_by_side(vector, groups, budget)
    size = counts.shape[-1]
    uppers = np.array([[bounds[row] for row in rows] + [math.nan] * (size - len(rows)) for rows in groups])
    quantiles = for_valid_shares(share.values, _interpolated(share.values, uppers[:, None], counts, present))
    sources = [united(vector, rows) for rows in groups]
    return nameless(Vector([labels[group[0]] for group in places], sources, quantiles, anywhere(present, -1)))


@lru_cache(maxsize=256)
def _bound(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _interpolated(share: Floats, uppers: Floats, counts: Floats, present: Mask) -> Floats:
    """The last axis runs through a histogram's buckets, in rising order."""
    counts = np.fmax.accumulate(np.where(present, counts, np.nan), axis=-1)
    bounded = present & (uppers < np.inf)
    rank = share * counts[..., -1]
    reached = counts >= rank[..., None]
    below = bounded & ~reached
    both = np.empty((2, *counts.shape))
    both[0], both[1] = uppers, counts
    (upper, above), (lower, under) = least(both, bounded & reached), most(both, below)
    is_first = np.isnan(lower)
    start, under = np.where(is_first, 0.0, lower), np.where(is_first, 0.0, under)
    within = start + (upper - start) * ((rank - under) / (above - under))
    quantiles = np.where(np.isnan(upper), lower, np.where(is_first & (upper <= 0.0), upper, within))
    usable = anywhere(present & ~bounded, -1) & (counts[..., -1] != 0.0)
    return np.where(usable, quantiles, np.nan)
