"""How requests fall into the buckets of Istio's latency histogram."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.jit import entry_point
from incident_env.engine.latency import cut_off
from incident_env.engine.tables import Vector

BUCKETS_S = np.array([0.5, 1, 5, 10, 25, 50, 100, 250, 500, 1e3, 2.5e3, 5e3, 1e4, 3e4, 6e4, 3e5, 6e5]) / 1000


@entry_point
def add_to_buckets(
    rates: Vector, means_s: Vector, variances: Vector, bins: NDArray[Any], out: Vector
) -> None:
    """The first three have a column for each of `bins`. `out` is by row, bin and bucket."""
    for row in range(len(out)):
        for column in range(len(bins)):
            beyond = 1.0
            for bucket in range(len(BUCKETS_S)):
                later = min(
                    cut_off(means_s[row, column], variances[row, column], BUCKETS_S[bucket])[0], beyond
                )
                out[row, bins[column], bucket] += rates[row, column] * (beyond - later)
                beyond = later


def quantile_s(cumulative: Vector, share: float) -> Vector:
    """As `histogram_quantile` has it: linear within a bucket. With no requests it is 0."""
    counts = np.concatenate([np.zeros((*cumulative.shape[:-1], 1)), cumulative], axis=-1)
    bounds_s, rank = np.append(0.0, BUCKETS_S), share * counts[..., -1]
    upper = np.maximum((counts < rank[..., None]).sum(axis=-1), 1)
    below, above = (np.take_along_axis(counts, each[..., None], -1)[..., 0] for each in (upper - 1, upper))
    into = np.divide(rank - below, above - below, out=np.zeros(rank.shape), where=above > below)
    within_s: Vector = bounds_s[upper - 1] + (bounds_s[upper] - bounds_s[upper - 1]) * into
    return within_s
