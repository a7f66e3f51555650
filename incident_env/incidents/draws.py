"""Random choices that are the same on every machine and under every release of NumPy."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from incident_env.engine.noise import fill_uniform

_Item = TypeVar("_Item")

_BLOCK = 64


def key_of(*parts: object) -> int:
    """A 63-bit key. It is a cryptographic hash, so that no observation leads back to a salt."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()) >> 1


def _uniforms(key: int, stream: int) -> Iterator[float]:
    block = np.empty(_BLOCK)
    for first in count(0, _BLOCK):
        fill_uniform(key, stream, first, block)
        yield from block.tolist()


class Draws:
    """One stream of a key's numbers. Each purpose has its own, so that a change to one moves no other."""

    __slots__ = ("share",)

    def __init__(self, key: int, stream: int = 0) -> None:
        self.share = _uniforms(key, stream).__next__  # a number in [0, 1)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.share()

    def below(self, count: int) -> int:
        return int(self.share() * count)

    def choice(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.share() * len(items))]
