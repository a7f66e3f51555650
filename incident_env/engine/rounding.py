"""Rounding and widening inside kernels."""

import math

import numpy as np

from incident_env.engine.jit import inlined


@inlined
def whole(value: float) -> int:
    return math.floor(value + 0.5)


@inlined
def rounded(value: float, per_unit: float = 1e6) -> float:
    """To the nearest of `per_unit` steps in a unit, so that 0.85 is not 0.8499999999999999."""
    return whole(value * per_unit) / per_unit


@inlined
def wide(index: int) -> int:
    """A table's narrow integer as a full one, so that the kernel it is passed to is compiled only once."""
    return np.int64(index)  # type: ignore[return-value]


@inlined
def double(value: float) -> float:
    """Likewise for a frame's single-precision number."""
    return np.float64(value)
