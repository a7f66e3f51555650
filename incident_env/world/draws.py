"""Random choices that are the same on every machine and under every release of NumPy."""

import hashlib
from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, count
from typing import TypeVar

import numpy as np

from incident_env.engine.noise import SCENARIO_STREAM, fill_uniform

_Item = TypeVar("_Item")

_BLOCK = 64


def key_of(*parts: object) -> int:
    """A 63-bit key. It is a cryptographic hash, so that no observation leads back to a salt."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()) >> 1


def _block(key: int, stream: int, first: int) -> list[float]:
    block = np.empty(_BLOCK)
    fill_uniform(key, stream, first, block)
    return block.tolist()


class Draws:
    """One stream of a key's numbers."""

    __slots__ = ("share",)

    def __init__(self, key: int, stream: int = SCENARIO_STREAM) -> None:
        blocks = map(partial(_block, key, stream), count(0, _BLOCK))
        self.share = chain.from_iterable(blocks).__next__  # a number in [0, 1)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.share()

    def choice(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.share() * len(items))]


class Lottery:
    """Names, each as likely as its weight."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._names, self._bounds = list(weights), list(accumulate(weights.values()))

    def draw(self, draws: Draws) -> str:
        return self.at(draws.share())

    def at(self, share: float) -> str:
        return self._names[bisect(self._bounds, share * self._bounds[-1], hi=len(self._names) - 1)]
