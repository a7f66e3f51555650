"""Arrays of draws. Each depends on its step and its column alone, so a window has those of the whole run."""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.kernels import draw_at, poisson_counts
from incident_env.engine.tables import Vector
from incident_env.world.draws import key_of

Ints = NDArray[np.int64]

_HEX = np.frombuffer(b"".join(b"%04x" % number for number in range(1 << 16)), "S4")
_ODD = np.uint64(0x9E3779B97F4A7C15)  # spreads the 53 bits of a draw over 64


class Noise:
    def __init__(self, key: int, *purpose: object) -> None:
        self._key = key_of(key, "dataset", *purpose)

    def at(self, counters: NDArray[Any]) -> Vector:
        """Numbers in [0, 1)."""
        out = np.empty(counters.size)
        draw_at(self._key, np.ascontiguousarray(counters, np.int64).ravel(), out)
        return out.reshape(counters.shape)

    def fixed(self, columns: int) -> Vector:
        return self.at(-1 - np.arange(columns))

    def held(self, steps: Ints, columns: int, spell: int = 1) -> Vector:
        """Each column keeps a value for a spell of steps, and changes at a time of its own."""
        spells = steps[:, None] if spell == 1 else self._spells(steps, columns, spell)[0]
        return self.at(spells * columns + np.arange(columns))

    def wandering(self, steps: Ints, columns: int, spell: int) -> Vector:
        """Each column moves from one value to the next in a spell of steps."""
        spells, into = self._spells(steps, columns, spell)
        counters = spells * columns + np.arange(columns)
        return self.at(counters) * (1.0 - into / spell) + self.at(counters + columns) * (into / spell)

    def rounded(self, steps: Ints, expected: NDArray[Any]) -> Ints:
        """Whole numbers that are right on average."""
        counts: Ints = np.floor(expected + self.held(steps, expected.shape[1])).astype(np.int64)
        return counts

    def counted(self, steps: Ints, expected: Vector) -> Vector:
        """How many come, of events that are independent of each other."""
        counts = np.empty(expected.size)
        poisson_counts(expected.flatten(), self.held(steps, expected[0].size).ravel(), counts)
        return counts.reshape(expected.shape)

    def hex(self, counters: NDArray[Any], words: int = 1) -> pl.Series:
        """For each, that many words of sixteen digits."""
        bits = (self.at(words * counters[:, None] + np.arange(words)) * 2.0**53).astype(np.uint64) * _ODD
        digits = _HEX[bits.ravel().astype("<u8").view("<u2")].view(f"S{16 * words}")
        return pl.Series(digits, dtype=pl.Binary).cast(pl.String)

    def _spells(self, steps: Ints, columns: int, spell: int) -> tuple[Ints, Ints]:
        return np.divmod(steps[:, None] + (self.fixed(columns) * spell).astype(np.int64), spell)


def centred(shares: Vector) -> Vector:
    """Draws from [0, 1) as numbers with mean 0 and standard deviation 1."""
    return (shares - 0.5) * math.sqrt(12.0)
