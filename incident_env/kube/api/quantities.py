"""Amounts of CPU and memory, as Kubernetes writes them."""

import re
from functools import lru_cache

MIB = 2**20
MALFORMED = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"

_QUANTITY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{0,15})?|\.[0-9]{1,15})(m|[kMGT]|[KMGT]i)?")
_SCALES = {None: 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_SCALES |= {"Ki": 2**10, "Mi": MIB, "Gi": 2**30, "Ti": 2**40}


def amount(quantity: object) -> float:
    """In cores or in bytes."""
    if not (match := _QUANTITY.fullmatch(str(quantity))):
        raise ValueError(MALFORMED)
    return float(match[1]) * _SCALES[match[2]]


def cpu_text(cores: float) -> str:
    millicores = round(1000 * cores)
    return f"{millicores}m" if millicores % 1000 else str(millicores // 1000)


@lru_cache(maxsize=256)  # every template has two
def memory_text(mb: float) -> str:
    size = round(mb * MIB)
    unit = next((unit for unit in ("Ti", "Gi", "Mi", "Ki") if size and size % _SCALES[unit] == 0), None)
    return f"{size // _SCALES[unit]}{unit or ''}"


def canonical(resource: str, quantity: object) -> str:
    if resource == "cpu":
        return cpu_text(amount(quantity))
    return memory_text(amount(quantity) / MIB) if str(quantity).endswith("i") else str(quantity)
