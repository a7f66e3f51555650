"""The kernel's CPU quota, as cAdvisor reports it."""

from typing import Any

import numpy as np

PERIODS_PER_S = 10.0
PERIOD_US = 1e6 / PERIODS_PER_S

_THROTTLED_FROM = 0.6  # share of the limit, above which bursts begin to hit it


def throttled_periods(cpu: Any) -> Any:
    """In a second, at that share of the limit."""
    share = np.maximum(cpu - _THROTTLED_FROM, 0.0) / (1.0 - _THROTTLED_FROM)
    return PERIODS_PER_S * share * share
