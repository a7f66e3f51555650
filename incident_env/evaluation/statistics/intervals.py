"""Means with 95% intervals. Each value stands for one incident, however often that was played."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from scipy.special import betaincinv, stdtrit

_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """With too few incidents, the mean or the interval is None rather than zero."""

    mean: float | None = None
    ci95: tuple[float, float] | None = None
    incidents: int = 0


@dataclass(slots=True)
class Moments:
    """All that the intervals need of any number of values, taken one at a time by Welford's method."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0  # of the distances from the mean
    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        moments = cls()
        for value in values:
            moments.add(value)
        return moments

    @property
    def mean(self) -> float:
        return min(max(self.total / self.count, self.low), self.high)  # so that equal values have no error

    def add(self, value: float) -> None:
        if self.count:
            self.squares += (value - self.mean) ** 2 * self.count / (self.count + 1)
        self.count += 1
        self.total += value
        self.low, self.high = min(self.low, value), max(self.high, value)

    def bounded(self, lowest: float = 0.0) -> Estimate:
        """Of values from `lowest` to 1, with an interval that stays wide when they are few or all alike.

        A t interval or a bootstrap has no width after five equal scores, though the sixth may well be zero.
        Gaffke's bound allows for that: it is the Bayesian bootstrap with one more, unseen score, the lowest
        for the lower end and 1 for the upper. For scores of only 0 and 1 it is the Clopper-Pearson interval.
        """
        if not self.count:
            return Estimate()
        ends = self._mean_quantile(lowest, _TAIL), self._mean_quantile(1.0, 1 - _TAIL)
        return Estimate(self.mean, ends, self.count)

    def unbounded(self, lowest: float = 0.0) -> Estimate:
        """Of values with no ceiling, such as seconds, by Student's t."""
        if self.count < 2:
            return Estimate(self.mean if self.count else None, None, self.count)
        error = math.sqrt(self.squares / (self.count - 1) / self.count)
        margin = error * float(stdtrit(self.count - 1, 1 - _TAIL))
        return Estimate(self.mean, (max(self.mean - margin, lowest), self.mean + margin), self.count)

    def _mean_quantile(self, unseen: float, probability: float) -> float:
        """Of the mean under uniform Dirichlet weights, by the beta law of equal range and moments."""
        whole = replace(self)
        whole.add(unseen)
        if (span := whole.high - whole.low) == 0:
            return whole.low
        mean = (whole.mean - whole.low) / span
        variance = whole.squares / span**2 / (whole.count * (whole.count + 1))
        weight = mean * (1 - mean) / variance - 1
        return whole.low + span * float(betaincinv(mean * weight, (1 - mean) * weight, probability))


def bounded_mean(values: Iterable[float], lowest: float = 0.0) -> Estimate:
    """Of scores and rates, or from -1 their differences."""
    return Moments.of(values).bounded(lowest)


def unbounded_mean(values: Iterable[float], lowest: float = 0.0) -> Estimate:
    return Moments.of(values).unbounded(lowest)
