"""How many incidents an interval would need, were further ones to vary as those so far do."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from scipy.special import ndtri

from incident_env.evaluation.statistics.intervals import Moments

MAX_INCIDENTS = 1_000_000
NARROW = 0.1  # the width of a score's interval that is worth aiming for
POWER = 0.8  # the chance that a comparison of the advised size shows the difference


def incidents_to_narrow(scores: Moments) -> int | None:
    """For the interval of the mean score to be at most `NARROW` wide."""

    def is_narrow(larger: Moments) -> bool:
        low, high = larger.bounded().ci95 or (0.0, 1.0)
        return high - low <= NARROW

    return _fewest(scores, is_narrow)


def incidents_to_show(differences: Moments) -> int | None:
    """For the interval of a mean difference of this size to exclude zero, with a chance of `POWER`."""

    def shows(larger: Moments) -> bool:
        low, high = larger.bounded(lowest=-1).ci95 or (-1.0, 1.0)
        standard_error = math.sqrt(larger.squares) / larger.count
        return max(low, -high) > float(ndtri(POWER)) * standard_error

    return _fewest(differences, shows)


def _fewest(values: Moments, suffices: Callable[[Moments], bool]) -> int | None:
    """No fewer than there are already. None if there are none, or if `MAX_INCIDENTS` would not do."""
    if not values.count:
        return None
    variance = values.squares / max(values.count - 1, 1)

    def grown_to(count: int) -> Moments:
        return replace(values, count=count, total=values.mean * count, squares=variance * (count - 1))

    counts = range(values.count, MAX_INCIDENTS + 1)
    place = bisect_left(counts, True, key=lambda count: suffices(grown_to(count)))
    return counts[place] if place < len(counts) else None
