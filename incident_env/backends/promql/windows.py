"""A range vector: for each series and each of the query's times, the samples in the range before it."""

import numpy as np

from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.statistics import total
from incident_env.backends.promql.values import Floats, Integers, Mask, Samples


class Windows:
    """All samples lie in one line, series after series, and a window is the stretch `first` to `last`."""

    def __init__(self, samples: Samples, ends_ms: Integers, range_ms: int, budget: Budget) -> None:
        scrapes_ms, self.series = samples
        self.ends_ms, self.range_ms, self._budget = ends_ms, range_ms, budget
        rows, columns = self.series.present.shape
        budget.spend(rows, len(ends_ms))
        places = self.series.present.ravel().nonzero()[0]
        self.values: Floats = self.series.values.take(places)
        self._places, self._scrapes_ms = places, scrapes_ms.astype(np.float64)
        row_starts = np.arange(0, rows * columns, columns)[:, None]
        self.first: Integers = places.searchsorted(row_starts + scrapes_ms.searchsorted(ends_ms - range_ms))
        beyond = places.searchsorted(row_starts + scrapes_ms.searchsorted(ends_ms, "right"))
        self.count: Integers = beyond - self.first
        self.last: Integers = beyond - 1

    def sample(self, places: Integers) -> tuple[Floats, Floats]:
        """Values and times. Those of an empty window mean nothing."""
        columns = self._places.take(places, mode="clip") % len(self._scrapes_ms)
        return self.values.take(places, mode="clip"), self._scrapes_ms.take(columns)

    def spread(self) -> tuple[Floats, Floats, Mask]:
        """Each window's values and times along a third axis, and which of them are really in it."""
        width = max(int(self.count.max()), 1)
        self._budget.spend(len(self.count), self.count.shape[1] * width)
        steps = np.arange(width)
        return *self.sample(self.first[..., None] + steps), steps < self.count[..., None]

    def total_where(self, happens: Mask, amounts: Floats | None = None) -> Floats:
        """How often something happens between a window's samples, or the total of its amounts."""
        places = happens.nonzero()[0]
        first, beyond = places.searchsorted(self.first), places.searchsorted(self.last)
        times: Floats = np.maximum(beyond - first, 0.0)
        if amounts is None or not np.count_nonzero(times):
            return times
        steps = np.arange(int(times.max()))
        self._budget.spend(len(times), times.shape[1] * len(steps))
        return total(amounts[places].take(first[..., None] + steps, mode="clip"), steps < times[..., None])
