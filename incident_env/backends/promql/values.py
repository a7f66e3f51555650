"""What expressions evaluate to. A row is a series, and a column is one of the query's times."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NAME = "__name__"

Labels = dict[str, str]  # shared between results, and so never changed; no value is empty
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Sources = frozenset[Hashable]  # the storage's own marks on the series that went into a result

NO_SOURCES: Sources = frozenset()


class QueryError(Exception):
    """A query that cannot be evaluated. The message is for whoever sent it."""


class ParseError(QueryError):
    """One that cannot even be read."""


class Scalar(NamedTuple):
    values: Floats
    sources: Sources = NO_SOURCES


class Vector(NamedTuple):
    """NaN is a value like any other, so `present` tells where there is one."""

    labels: list[Labels]
    sources: list[Sources]
    values: Floats
    present: Mask

    def rows(self, chosen: Sequence[int]) -> "Vector":
        places = np.array(chosen, np.intp)
        return Vector(
            [self.labels[row] for row in chosen],
            [self.sources[row] for row in chosen],
            self.values.take(places, axis=0),
            self.present.take(places, axis=0),
        )

    def pruned(self) -> "Vector":
        """Without the series that have no value at all."""
        if np.count_nonzero(self.present) == self.present.size:
            return self
        kept = anywhere(self.present, 1).nonzero()[0]
        return self if len(kept) == len(self.labels) else self.rows(kept.tolist())


class Samples(NamedTuple):
    """Series as they were scraped. One that a scrape lacks is stale from then on."""

    times_ms: Integers
    series: Vector


def anywhere(present: Mask, axis: int) -> Mask:
    found: Mask = np.logical_or.reduce(present, axis=axis)
    return found


def nothing(columns: int) -> Vector:
    return Vector([], [], np.empty((0, columns)), np.empty((0, columns), np.bool_))


def stacked(vectors: Sequence[Vector]) -> Vector:
    if len(vectors) == 1:
        return vectors[0]
    return Vector(
        [labels for vector in vectors for labels in vector.labels],
        [sources for vector in vectors for sources in vector.sources],
        np.concatenate([vector.values for vector in vectors]),
        np.concatenate([vector.present for vector in vectors]),
    )


def without(labels: Labels, names: Iterable[str]) -> Labels:
    rest = labels.copy()
    for name in names:
        rest.pop(name, None)
    return rest


def only(labels: Labels, names: Iterable[str]) -> Labels:
    return {name: labels[name] for name in names if name in labels}


def rows_by(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    rows: dict[Hashable, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows


def united(vector: Vector, rows: Iterable[int]) -> Sources:
    return NO_SOURCES.union(*set(map(vector.sources.__getitem__, rows)))


def merged(vector: Vector, clash: str = "vector cannot contain metrics with the same labelset") -> Vector:
    """Series that have come to share their labels are one, unless they have a value at the same time."""
    groups = list(rows_by(frozenset(labels.items()) for labels in vector.labels).values())
    if len(groups) == len(vector.labels):
        return vector
    result = vector.rows([rows[0] for rows in groups])
    for place, rows in enumerate(groups):
        for row in rows[1:]:
            if (result.present[place] & vector.present[row]).any():
                raise QueryError(clash)
            np.copyto(result.values[place], vector.values[row], where=vector.present[row])
            result.present[place] |= vector.present[row]
        result.sources[place] = united(vector, rows)
    return result


def nameless(vector: Vector) -> Vector:
    labels = list(map(dict.copy, vector.labels))
    names = {each.pop(NAME, None) for each in labels}
    stripped = Vector(labels, vector.sources, vector.values, vector.present)
    return merged(stripped) if len(names) > 1 else stripped


def number_text(value: float) -> str:
    """As Go writes it: the fewest digits, and no exponent."""
    text = repr(value)
    if "e" in text:
        return np.format_float_positional(value, trim="-")
    return _NOT_FINITE.get(text) or text.removesuffix(".0")


_NOT_FINITE = {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}
