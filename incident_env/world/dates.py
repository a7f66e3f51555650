"""The date and time of a moment on a scene's clock."""

from datetime import date, timedelta
from functools import lru_cache

from incident_env.world.scene import Scene

_MINUTES = [f"{number // 60:02}:{number % 60:02}:" for number in range(1440)]
_SECONDS = [f"{number:02}." for number in range(60)]
_MILLISECONDS = [f"{number:03}" for number in range(1000)]


@lru_cache(maxsize=512)
def _date(unix_day: int) -> str:
    return (date(1970, 1, 1) + timedelta(unix_day)).isoformat()


def date_and_time(scene: Scene, at_s: float) -> tuple[str, str]:
    """In UTC, to the millisecond. This is arithmetic because `strftime` would be half the cost of a log."""
    day, ms = divmod(int((scene.start_unix_s + at_s) * 1000), 86_400_000)
    return _date(day), f"{_MINUTES[ms // 60_000]}{_SECONDS[ms // 1000 % 60]}{_MILLISECONDS[ms % 1000]}"


def timestamp(scene: Scene, at_s: float) -> str:
    """In RFC 3339, to the second."""
    day, time = date_and_time(scene, at_s)
    return f"{day}T{time[:8]}Z"
