"""Numbers, durations and sizes in labels. Each reader raises `ValueError` in Go's words."""

import re
from collections.abc import Callable

from incident_env.backends.forms import NUMBER, go_duration_s

Reader = Callable[[str], float]

_SIZE = re.compile(r"(\d++\.?\d*+|\.\d++) ?(?:([kmgtpe])(i?))?b?", re.ASCII | re.IGNORECASE)


def number(text: str) -> float:
    if not NUMBER.fullmatch(text) and text.lower() not in ("nan", "inf", "+inf", "-inf"):
        raise ValueError(f'strconv.ParseFloat: parsing "{text}": invalid syntax')
    return float(text)


def seconds(text: str) -> float:
    if (length_s := go_duration_s(text)) is None:
        reason = "missing unit in" if NUMBER.fullmatch(text) else "invalid"
        raise ValueError(f'time: {reason} duration "{text}"')
    return length_s


def size(text: str) -> float:
    """In bytes."""
    if not (found := _SIZE.fullmatch(text)):
        raise ValueError(f"unhandled size name: {text}")
    power = "kmgtpe".index(found[2].lower()) + 1 if found[2] else 0
    return float(found[1]) * (1024.0 if found[3] else 1000.0) ** power // 1


UNWRAPPERS: dict[str, Reader] = {"": number, "duration": seconds, "duration_seconds": seconds, "bytes": size}
