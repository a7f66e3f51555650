"""Amounts of CPU, memory and storage, as Kubernetes writes them."""

import math
import re
from fractions import Fraction
from functools import lru_cache

MIB = 2**20
MALFORMED = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"

_QUANTITY = re.compile(r"([+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}))([eEinumkKMGTP]*[-+]?[0-9]*)")
_EXPONENT = re.compile(r"[eE][-+]?[0-9]{1,2}")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIXES = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_BINARY = {"Ei": 2**60, "Pi": 2**50, "Ti": 2**40, "Gi": 2**30, "Mi": MIB, "Ki": 2**10}
_LARGEST = Fraction(2**63 - 1)


def _parsed(text: str) -> tuple[Fraction, str]:
    if not (match := _QUANTITY.fullmatch(text)):
        raise ValueError(MALFORMED)
    number, suffix = Fraction(match[1]), match[2]
    if suffix in _BINARY:
        return max(-_LARGEST, min(number * _BINARY[suffix], _LARGEST)), suffix
    if suffix not in _DECIMAL and not _EXPONENT.fullmatch(suffix):
        raise ValueError("unable to parse quantity's suffix")
    return number * Fraction(10) ** (_DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])), suffix


@lru_cache(maxsize=4096)
def amount(quantity: str | float) -> float:
    """In cores or in bytes, and no more than Kubernetes counts. Raises ValueError if it is malformed."""
    return float(max(-_LARGEST, min(_parsed(str(quantity))[0], _LARGEST)))


@lru_cache(maxsize=4096)
def canonical(quantity: str | float, decimals: int = 9) -> str:
    """As the server writes it back: in the same family of units, and rounded up to `decimals`."""
    value, suffix = _parsed(str(quantity))
    sign, digits, exponent = "-" * (value < 0), math.ceil(abs(value) * 10**decimals), -decimals
    if not digits:
        return "0"
    if suffix not in _BINARY and _is_kept(str(quantity).removesuffix(suffix), suffix, decimals):
        return str(quantity)
    whole, fraction = divmod(digits, 10**decimals)
    if suffix in _BINARY and whole >= 1024 and not fraction:
        return sign + _binary_text(whole)
    is_scientific = _EXPONENT.fullmatch(suffix)
    while digits % 1000 == 0 and (is_scientific or exponent < _DECIMAL["E"]):
        digits, exponent = digits // 1000, exponent + 3
    return f"{sign}{digits}{f'e{exponent}' if is_scientific and exponent else _DECIMAL_SUFFIXES[exponent]}"


def _is_kept(number: str, suffix: str, decimals: int) -> bool:
    """The server leaves a fraction alone if its last digit is a thousandth, or a like step, as in 1.125G."""
    whole, _, fraction = number.partition(".")
    exponent = (_DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])) - len(fraction)
    is_tidy = whole.isdigit() and whole[0] != "0" and not (whole + fraction).endswith("000")
    return bool(fraction) and is_tidy and exponent % 3 == 0 and exponent >= -decimals


def _binary_text(size: int) -> str:
    unit = next((unit for unit, scale in _BINARY.items() if size and size % scale == 0), "")
    return f"{size // _BINARY.get(unit, 1)}{unit}"


def cpu_text(cores: float) -> str:
    millicores = round(1000 * cores)
    return f"{millicores}m" if millicores % 1000 else str(millicores // 1000)


@lru_cache(maxsize=256)  # every template has two
def memory_text(mb: float) -> str:
    return _binary_text(round(mb * MIB))


def scaled(int_or_percent: int | str, total: int, round_up: bool) -> int:
    """A number as it is, or a share of `total` such as "25%"."""
    if isinstance(int_or_percent, int):
        return int_or_percent
    hundredths = int(int_or_percent.removesuffix("%")) * total
    return -(-hundredths // 100) if round_up else hundredths // 100
