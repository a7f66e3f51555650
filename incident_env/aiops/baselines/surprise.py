"""How surprising the share of requests that have some event is, after the onset beside before it.

Counts come in slices of time. An onset is seldom known to the second, so the best of several is taken.
"""

import numpy as np
import polars as pl

from incident_env.aiops.baselines.detector import Matrix
from incident_env.aiops.contract import Case

SLICE_S = 30.0
EARLIEST, LATEST = -2, 1  # slices by which a fault may begin before the onset, or after it
SOON = 6  # slices after the onset. Later the fault may be over, or another may have begun
LATELY = 4  # slices before a fault. An earlier fault is less likely in those than in the whole window
ENOUGH = 40.0  # requests. Any more would only tell which service is busiest
SUREST = 0.95  # No event is taken to be more regular than this.
DRIFT = 4.0  # the factor by which an event's odds move with the mix of requests alone
UNREMARKABLE = 1.5  # a log-likelihood ratio that counts for nothing

_NUMBERS = np.arange(EARLIEST - LATELY - 1, SOON)  # The first slice has all that is earlier too.
SLICES = len(_NUMBERS)
_ONSETS = np.arange(EARLIEST, LATEST + 1)
_AFTER = (_NUMBERS[:, None] >= _ONSETS).astype(float)
_BASELINES = 1.0 - _AFTER, (1.0 - _AFTER) * (_NUMBERS[:, None] >= _ONSETS - LATELY)


def sliced(case: Case, table: pl.DataFrame) -> pl.DataFrame:
    """The rows that are early enough, each with its `slice`, from 0."""
    assert case.onset_s is not None
    number = ((pl.col("time_s") - case.onset_s) // SLICE_S - _NUMBERS[0]).clip(0).cast(pl.Int64)
    return table.with_columns(slice=number).filter(pl.col("slice") < SLICES)


def is_before(slices: pl.Expr) -> pl.Expr:
    return slices < -int(_NUMBERS[0])


def fall(events: Matrix, chances: Matrix) -> Matrix:
    """The strength of a fall in the events for each chance. The last axis is that of the slices.

    It is the mean of two comparisons: with all the time before, and with the last minutes alone.
    """
    after, chances_after, strengths = events @ _AFTER, chances @ _AFTER, []
    for baseline in _BASELINES:
        before, chances_before = events @ baseline, chances @ baseline
        repeats = np.maximum(before / np.maximum(chances_before, 1.0), 1.0)  # of the event in one request
        usual = np.clip((before / repeats + 0.5) / (chances_before + 1.0), 0.0, SUREST)
        least = usual / (usual + DRIFT * (1.0 - usual))
        share = np.clip(after / repeats / np.maximum(chances_after, 1.0), 1e-9, least)
        divergence = share * np.log(share / least) + (1.0 - share) * np.log((1.0 - share) / (1.0 - least))
        sizes = np.minimum(chances_before, ENOUGH), np.minimum(chances_after, ENOUGH)
        ratio = divergence * sizes[0] * sizes[1] / np.maximum(sizes[0] + sizes[1], 1.0)
        strengths.append(np.log(np.maximum(ratio.max(axis=-1) / UNREMARKABLE, 1.0)))
    return np.asarray(np.mean(strengths, axis=0))


def rise(events: Matrix, chances: Matrix) -> Matrix:
    """Of events that come once at most for each chance."""
    return fall(chances - events, chances)


def by_slice(rows: pl.DataFrame, keys: list[str], *counts: str) -> tuple[pl.DataFrame, list[Matrix]]:
    """The distinct keys, and each of the counts summed for each of them in each slice."""
    rows = rows.with_columns(row=pl.struct(keys).rank("dense") - 1)
    distinct = rows.unique("row").sort("row").select(keys)
    cells, size = (rows["row"] * SLICES + rows["slice"]).to_numpy(), len(distinct) * SLICES
    sums = (np.bincount(cells, rows[name].cast(pl.Float64).to_numpy(), size) for name in counts)
    return distinct, [each.reshape(-1, SLICES).astype(float) for each in sums]
