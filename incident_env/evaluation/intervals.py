"""Means with 95% intervals. Each value stands for one incident, however often that was played."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import betaincinv, stdtrit

_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """With too few incidents, the mean or the interval is None rather than zero."""

    mean: float | None = None
    ci95: tuple[float, float] | None = None
    incidents: int = 0


def bounded_mean(values: Sequence[float], lowest: float = 0.0) -> Estimate:
    """Of values from `lowest` to 1: scores and rates, or from -1 their differences."""
    if not values:
        return Estimate()
    span = 1 - lowest
    low, high = ci95([(value - lowest) / span for value in values])
    return Estimate(fmean(values), (lowest + span * low, lowest + span * high), len(values))


def unbounded_mean(values: Sequence[float], lowest: float = 0.0) -> Estimate:
    """Of values with no ceiling, such as seconds, by Student's t."""
    count = len(values)
    if count < 2:
        return Estimate(fmean(values) if values else None, None, count)
    mean = fmean(values)
    error = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (count - 1) / count)
    margin = error * float(stdtrit(count - 1, 1 - _TAIL))
    return Estimate(mean, (max(mean - margin, lowest), mean + margin), count)


def ci95(scores: Sequence[float]) -> tuple[float, float]:
    """A 95% interval that stays wide when the scores are few or all alike.

    A t interval or a bootstrap has no width after five equal scores, though the sixth may well be zero.
    Gaffke's bound allows for that: it is the Bayesian bootstrap with one more, unseen score, which is 0 for
    the lower end and 1 for the upper. For scores of only 0 and 1 it is the Clopper-Pearson interval.
    """
    return _mean_quantile([*scores, 0.0], _TAIL), _mean_quantile([*scores, 1.0], 1 - _TAIL)


def _mean_quantile(scores: list[float], probability: float) -> float:
    """A quantile of the mean under uniform Dirichlet weights, by the beta law of equal range and moments."""
    low, high = min(scores), max(scores)
    if low == high:
        return low
    shares = [(score - low) / (high - low) for score in scores]
    mean = math.fsum(shares) / len(shares)
    variance = math.fsum((share - mean) ** 2 for share in shares) / (len(shares) * (len(shares) + 1))
    weight = mean * (1 - mean) / variance - 1
    return low + (high - low) * float(betaincinv(mean * weight, (1 - mean) * weight, probability))
