"""Statistics along the last axis, of the values that are present. They serve over series and over time."""

from collections.abc import Callable

import numpy as np

from incident_env.backends.promql.values import Floats, Mask


def total(values: Floats, present: Mask) -> Floats:
    sums: Floats = np.add.reduce(np.where(present, values, 0.0), axis=-1)
    return sums


def count(values: Floats, present: Mask) -> Floats:
    counts: Floats = present.sum(axis=-1, dtype=np.float64)
    return counts


def least(values: Floats, present: Mask) -> Floats:
    """NaN only if there is nothing else."""
    lowest: Floats = np.fmin.reduce(np.where(present, values, np.nan), axis=-1)
    return lowest


def most(values: Floats, present: Mask) -> Floats:
    highest: Floats = np.fmax.reduce(np.where(present, values, np.nan), axis=-1)
    return highest


def mean(values: Floats, present: Mask) -> Floats:
    """Taken about the least value, so that the mean of equal values is that value to the last bit."""
    origin = np.nan_to_num(least(values, present), posinf=0.0, neginf=0.0)
    return origin + total(values - origin[..., None], present) / count(values, present)


def variance(values: Floats, present: Mask) -> Floats:
    return total((values - mean(values, present)[..., None]) ** 2, present) / count(values, present)


def quantile(share: Floats, values: Floats, present: Mask) -> Floats:
    """Between the two nearest ranks. NaN ranks lowest."""
    numbers = present & ~np.isnan(values)
    size, skipped = count(values, present), count(values, present & ~numbers)
    ordered = np.sort(np.where(numbers, values, np.nan), axis=-1)

    def ranked(rank: Floats) -> Floats:
        place = np.maximum(rank - skipped, 0).astype(np.int64)[..., None]
        return np.where(rank < skipped, np.nan, np.take_along_axis(ordered, place, axis=-1)[..., 0])

    rank = np.nan_to_num(share).clip(0.0, 1.0) * (size - 1)
    lower = np.floor(rank)
    weight = rank - lower
    between = ranked(lower) * (1.0 - weight) + ranked(np.minimum(lower + 1, size - 1)) * weight
    return for_valid_shares(share, between)


def for_valid_shares(share: Floats, quantiles: Floats) -> Floats:
    if ((share >= 0.0) & (share <= 1.0)).all():
        return quantiles
    return np.select([np.isnan(share), share < 0.0, share > 1.0], [np.nan, -np.inf, np.inf], quantiles)


STATISTICS: dict[str, Callable[[Floats, Mask], Floats]] = {
    "sum": total,
    "count": count,
    "min": least,
    "max": most,
    "avg": mean,
    "stdvar": variance,
    "stddev": lambda values, present: np.sqrt(variance(values, present)),
}
