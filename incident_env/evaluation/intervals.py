"""Confidence intervals for the mean of scores that lie between 0 and 1."""

import math
from collections.abc import Sequence

from scipy.special import betaincinv

_TAIL = 0.025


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
