"""Ages as Kubernetes writes them, and moments in RFC 3339."""

import time
from datetime import datetime
from functools import lru_cache

_MINUTE_S, _HOUR_S, _DAY_S = 60, 3600, 86_400
_YEAR_S = 365 * _DAY_S
# Below each limit, an age has this unit and perhaps a smaller one.
_UNITS = (
    (2 * _MINUTE_S, 1, "s", 0, ""),
    (10 * _MINUTE_S, _MINUTE_S, "m", 1, "s"),
    (3 * _HOUR_S, _MINUTE_S, "m", 0, ""),
    (8 * _HOUR_S, _HOUR_S, "h", _MINUTE_S, "m"),
    (2 * _DAY_S, _HOUR_S, "h", 0, ""),
    (8 * _DAY_S, _DAY_S, "d", _HOUR_S, "h"),
    (2 * _YEAR_S, _DAY_S, "d", 0, ""),
    (8 * _YEAR_S, _YEAR_S, "y", _DAY_S, "d"),
)


@lru_cache(maxsize=1024)
def age(seconds: float) -> str:
    if seconds <= -2:
        return "<invalid>"
    whole = max(int(seconds), 0)
    for limit, unit_s, unit, rest_s, rest_unit in _UNITS:
        if whole < limit:
            rest = whole % unit_s // rest_s if rest_s else 0
            return f"{whole // unit_s}{unit}{rest}{rest_unit}" if rest else f"{whole // unit_s}{unit}"
    return f"{whole // _YEAR_S}y"


@lru_cache(maxsize=4096)
def stamp(unix_s: float) -> str:
    """In UTC, to the second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix_s))


@lru_cache(maxsize=4096)
def unix_s(stamp: str) -> float:
    """Raises a ValueError unless it is a moment that names its time zone."""
    moment = datetime.fromisoformat(stamp)
    if moment.tzinfo is None:
        raise ValueError(f"{stamp} names no time zone")
    return moment.timestamp()
