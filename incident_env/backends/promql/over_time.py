"""The functions of a range vector."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from incident_env.backends.promql.statistics import STATISTICS, mean, quantile, total
from incident_env.backends.promql.values import Floats, Integers, Mask
from incident_env.backends.promql.windows import Windows

_REACH = 1.1  # intervals from its edge, within which a series is taken to fill a window


class OverTime(NamedTuple):
    compute: Callable[..., Floats]  # from the windows and any scalars
    fewest_samples: int = 1


def _delta(windows: Windows, counter: bool = False) -> Floats:
    """The change from the first sample to the last, extrapolated towards the window's edges."""
    (first, first_ms), (last, last_ms) = windows.sample(windows.first), windows.sample(windows.last)
    change, sampled_ms = last - first, last_ms - first_ms
    before_ms: Floats = first_ms - (windows.ends_ms - float(windows.range_ms))
    after_ms = windows.ends_ms - last_ms
    if counter:
        earlier = windows.values[:-1]
        change += windows.total_where(windows.values[1:] < earlier, earlier)
        to_zero_ms = np.where((change > 0.0) & (first >= 0.0), sampled_ms * (first / change), np.inf)
        before_ms = np.fmin(before_ms, to_zero_ms)
    interval_ms = sampled_ms / (windows.count - 1)
    reach_ms, half_ms = _REACH * interval_ms, interval_ms / 2
    added_ms = np.where(before_ms < reach_ms, before_ms, half_ms)
    added_ms += np.where(after_ms < reach_ms, after_ms, half_ms)
    change *= (sampled_ms + added_ms) / sampled_ms
    return change


def _rate(windows: Windows) -> Floats:
    return _delta(windows, counter=True) / (windows.range_ms / 1000)


def _idelta(windows: Windows) -> Floats:
    return windows.sample(windows.last)[0] - windows.sample(windows.last - 1)[0]


def _irate(windows: Windows) -> Floats:
    (before, before_ms), (last, last_ms) = windows.sample(windows.last - 1), windows.sample(windows.last)
    return np.where(last < before, last, last - before) / ((last_ms - before_ms) / 1000)


def _line(windows: Windows, origins_ms: Integers) -> tuple[Floats, Floats]:
    """The slope of the least-squares line, and its value at the origins."""
    values, times_ms, inside = windows.spread()
    seconds = (times_ms - origins_ms[..., None]) / 1000
    middle_s, level = mean(seconds, inside), mean(values, inside)
    seconds -= middle_s[..., None]
    slope = total(seconds * (values - level[..., None]), inside) / total(seconds**2, inside)
    return slope, level - slope * middle_s


def _predict_linear(windows: Windows, ahead_s: Floats, now_ms: Integers) -> Floats:
    slope, level = _line(windows, now_ms)
    return level + slope * ahead_s


def _changes(windows: Windows) -> Floats:
    earlier, later = windows.values[:-1], windows.values[1:]
    return windows.total_where((later != earlier) & ~(np.isnan(later) & np.isnan(earlier)))


def _resets(windows: Windows) -> Floats:
    return windows.total_where(windows.values[1:] < windows.values[:-1])


def _statistic(statistic: Callable[[Floats, Mask], Floats], windows: Windows) -> Floats:
    values, _, inside = windows.spread()
    return statistic(values, inside)


def _quantile(windows: Windows, share: Floats) -> Floats:
    return _statistic(partial(quantile, share), windows)


OVER_TIME = {
    **{f"{name}_over_time": OverTime(partial(_statistic, each)) for name, each in STATISTICS.items()},
    "quantile_over_time": OverTime(_quantile),
    "last_over_time": OverTime(lambda windows: windows.sample(windows.last)[0]),
    "present_over_time": OverTime(lambda windows: np.ones(windows.count.shape)),
    "changes": OverTime(_changes),
    "resets": OverTime(_resets),
    "rate": OverTime(_rate, 2),
    "increase": OverTime(partial(_delta, counter=True), 2),
    "delta": OverTime(_delta, 2),
    "irate": OverTime(_irate, 2),
    "idelta": OverTime(_idelta, 2),
    "deriv": OverTime(lambda windows: _line(windows, windows.ends_ms)[0], 2),
    "predict_linear": OverTime(_predict_linear, 2),
}
