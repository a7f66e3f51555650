"""The hexadecimal names of lines, spans and traces."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

_HEX = np.array([b"%02x" % number for number in range(256)])
_ODD = np.uint64(0x9E3779B97F4A7C15)


def spread(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """Over all 64 bits. Distinct numbers stay distinct."""
    bits = numbers.astype(np.uint64) * _ODD
    mixed: NDArray[np.uint64] = (bits ^ (bits >> np.uint64(32))) * _ODD
    return mixed


def in_hex(*words: NDArray[Any]) -> pl.Series:
    """Sixteen digits for each word."""
    digits = _HEX.take(np.stack(words, axis=1).astype(">u8").view(np.uint8))
    return pl.Series(digits.view(f"S{16 * len(words)}").ravel(), dtype=pl.Binary).cast(pl.String)
