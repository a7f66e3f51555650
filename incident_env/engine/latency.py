"""The one latency distribution, fitted to a mean and a spread (standard deviation).

It is the usual two-moment fit of queueing theory: a shifted exponential while the spread is below the mean,
and a mixture of two exponentials with balanced means above it. Where they meet it is the exponential, which
is exact for an M/M/1 queue.
"""

import math

from incident_env.engine.jit import entry_point, inlined

_NEGLIGIBLE = 16.0  # exp(-16) is one in nine million
_NEWTON_STEPS, _CLOSE_ENOUGH = 12, 1.0001


@inlined
def decay(x: float) -> float:
    """exp(-x) to five digits, from arithmetic alone: C libraries differ in the last bit."""
    y = x / 64.0
    grown = 1.0 + y * (1.0 + y * (1.0 / 2.0 + y * (1.0 / 6.0 + y * (1.0 / 24.0 + y * (1.0 / 120.0)))))
    for _ in range(6):
        grown *= grown
    return 1.0 / grown


@inlined
def log(x: float) -> float:
    """log(x) for x of 1 or more, likewise."""
    for _ in range(5):
        x = math.sqrt(x)
    z = (x - 1.0) / (x + 1.0)
    return 64.0 * z * (1.0 + z * z * (1.0 / 3.0 + z * z * (1.0 / 5.0 + z * z / 7.0)))


@inlined
def _cut_phase(floor_s: float, scale_s: float, limit_s: float) -> tuple[float, float, float]:
    if limit_s <= floor_s:
        return 1.0, limit_s, limit_s * limit_s
    x = (limit_s - floor_s) / scale_s
    beyond = decay(x) if x < _NEGLIGIBLE else 0.0
    mean_s = scale_s * (1.0 - beyond)
    square = 2.0 * scale_s * (mean_s - beyond * (limit_s - floor_s))
    return beyond, floor_s + mean_s, floor_s * (floor_s + 2.0 * mean_s) + square


@inlined
def _slow_share(mean_s: float, variance: float) -> float:
    """Of the requests, those that the mixture's slower exponential has."""
    return max(0.5 * (1.0 - math.sqrt((variance - mean_s * mean_s) / (variance + mean_s * mean_s))), 1e-12)


@inlined
def cut_off(mean_s: float, variance: float, limit_s: float) -> tuple[float, float, float]:
    """The share of waits that pass `limit_s`, and the mean and mean square of waits that give up there."""
    square = mean_s * mean_s + variance
    if _NEGLIGIBLE * square <= limit_s * mean_s:  # the common case: nothing comes near the limit
        return 0.0, mean_s, square
    if variance <= mean_s * mean_s:
        spread_s = math.sqrt(variance)
        return _cut_phase(mean_s - spread_s, spread_s, limit_s)
    slow = _slow_share(mean_s, variance)
    fast = 1.0 - slow
    slow_beyond, slow_s, slow_square = _cut_phase(0.0, mean_s / (2.0 * slow), limit_s)
    fast_beyond, fast_s, fast_square = _cut_phase(0.0, mean_s / (2.0 * fast), limit_s)
    return (
        slow * slow_beyond + fast * fast_beyond,
        slow * slow_s + fast * fast_s,
        slow * slow_square + fast * fast_square,
    )


@entry_point
def quantile_s(mean_s: float, spread_s: float, share: float) -> float:
    """The latency that `share` of requests stay under."""
    if spread_s <= mean_s or mean_s <= 0.0:
        return mean_s + spread_s * (log(1.0 / (1.0 - share)) - 1.0)
    variance, wanted = spread_s * spread_s, 1.0 - share
    slow = _slow_share(mean_s, variance)
    slow_rate, fast_rate = 2.0 * slow / mean_s, 2.0 * (1.0 - slow) / mean_s
    at_s = 0.0
    for _ in range(_NEWTON_STEPS):  # on the logarithm of the tail, which is convex, so it never overshoots
        slow_tail, fast_tail = slow * decay(slow_rate * at_s), (1.0 - slow) * decay(fast_rate * at_s)
        tail = slow_tail + fast_tail
        if tail < wanted * _CLOSE_ENOUGH:
            break
        at_s += log(tail / wanted) * tail / (slow_rate * slow_tail + fast_rate * fast_tail)
    return at_s
