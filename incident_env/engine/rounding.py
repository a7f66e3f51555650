"""Rounding inside kernels."""

import math

from incident_env.engine.jit import inlined


@inlined
def whole(value: float) -> int:
    return math.floor(value + 0.5)


@inlined
def rounded(value: float, per_unit: float = 1e6) -> float:
    """To the nearest of `per_unit` steps in a unit, so that 0.85 is not 0.8499999999999999."""
    return whole(value * per_unit) / per_unit
