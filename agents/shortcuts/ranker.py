"""A linear model that picks one of several candidates, each described by a bag of features."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array

RIDGE = 3.0
MAX_ITERATIONS = 60

Features = list[str]


class Example(NamedTuple):
    candidates: list[Features]
    right: int


class Ranker:
    """A conditional logit: a softmax over each example's own candidates, however many they are."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._weights = _fit(examples)

    def best(self, candidates: list[Features]) -> int:
        scores = [sum(self._weights.get(feature, 0.0) for feature in each) for each in candidates]
        return scores.index(max(scores))


def _fit(examples: Iterable[Example]) -> dict[str, float]:
    columns: dict[str, int] = {}
    indices, row_ends = array("i"), [0]  # millions of features, so each is kept only as its column
    counts, right = [], []
    for example in examples:
        counts.append(len(example.candidates))
        right.append(len(row_ends) - 1 + example.right)
        for features in example.candidates:
            indices.extend(columns.setdefault(feature, len(columns)) for feature in features)
            row_ends.append(len(indices))
    if not columns:
        return {}
    matrix = csr_array((np.ones(len(indices)), np.array(indices), np.array(row_ends)))
    starts = np.cumsum(counts) - counts

    def loss_and_gradient(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = matrix @ weights
        totals = np.logaddexp.reduceat(scores, starts)
        residuals = np.exp(scores - np.repeat(totals, counts))
        residuals[right] -= 1
        loss = totals.sum() - scores[right].sum() + RIDGE / 2 * np.square(weights).sum()
        return float(loss), matrix.T @ residuals + RIDGE * weights

    start = np.zeros(len(columns))
    fitted = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITERATIONS}
    )
    return dict(zip(columns, fitted.x.tolist(), strict=True))
