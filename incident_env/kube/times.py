"""Ages as Kubernetes writes them, and moments as its clients do."""

from datetime import datetime
from functools import lru_cache

from incident_env.engine.weather import DAY_S
from incident_env.world.scene import Scene

_MINUTE_S, _HOUR_S, _DAY_S = 60, 3600, int(DAY_S)
# Below each limit, an age has this unit and perhaps a smaller one.
_UNITS = (
    (2 * _MINUTE_S, 1, "s", 0, ""),
    (10 * _MINUTE_S, _MINUTE_S, "m", 1, "s"),
    (3 * _HOUR_S, _MINUTE_S, "m", 0, ""),
    (8 * _HOUR_S, _HOUR_S, "h", _MINUTE_S, "m"),
    (2 * _DAY_S, _HOUR_S, "h", 0, ""),
    (8 * _DAY_S, _DAY_S, "d", _HOUR_S, "h"),
)


def moment_s(scene: Scene, stamp: str) -> float:
    """The inverse of `timestamp`. Raises a ValueError unless it names its time zone."""
    moment = datetime.fromisoformat(stamp)
    if moment.tzinfo is None:
        raise ValueError(stamp)
    return moment.timestamp() - int(scene.start_unix_s)


@lru_cache(maxsize=64)  # the rows of a listing share a few
def age(seconds: float) -> str:
    whole = max(int(seconds), 0)
    for limit, unit_s, unit, rest_s, rest_unit in _UNITS:
        if whole < limit:
            rest = whole % unit_s // rest_s if rest_s else 0
            return f"{whole // unit_s}{unit}{rest}{rest_unit}" if rest else f"{whole // unit_s}{unit}"
    return f"{whole // _DAY_S}d"
