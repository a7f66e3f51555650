"""A scene's incidental names and times: versions, pods, settings, the date. None depends on a fault."""

from datetime import date, timedelta
from functools import lru_cache

from incident_env.incidents.draws import key_of
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component

_POD_LETTERS = str.maketrans("0123456789abcdef", "bcdghk2x4567mq9z")  # Kubernetes avoids vowels
_SECONDS = [f"{number:02}." for number in range(60)]
_MILLISECONDS = [f"{number:03}" for number in range(1000)]
_SETTINGS = ("UPSTREAM_URL", "SIGNING_KEY_ID", "REGION", "QUEUE_NAME", "STORAGE_BUCKET", "TENANT_ID")


@lru_cache(maxsize=256)
def _mark(key: int, service: str) -> int:
    return key_of(key, service)


def version(scene: Scene, component: Component, revision: int) -> str:
    return _version(scene.key, component.name, revision)


@lru_cache(maxsize=256)
def _version(key: int, service: str, revision: int) -> str:
    mark = _mark(key, service)
    return f"v{1 + mark % 4}.{(mark >> 8) % 30}.{(mark >> 16) % 9 + revision}"


def setting(scene: Scene, component: Component) -> str:
    return _SETTINGS[(_mark(scene.key, component.name) >> 24) % len(_SETTINGS)]


def trait(scene: Scene, *parts: object) -> float:
    """A number in [0, 1) that is fixed for the scene and these parts."""
    return key_of(scene.key, *parts) / 2.0**63


def pod_name(scene: Scene, component: Component, generation: int, ordinal: int) -> str:
    bits = _mark(scene.key, component.name) * (2 * (1009 * generation + ordinal) + 1) >> 20 & 0xFFFFF
    return f"{component.name}-{f'{bits:05x}'.translate(_POD_LETTERS)}"


@lru_cache(maxsize=512)
def _date_and_minute(unix_minute: int) -> tuple[str, str]:
    day, minute = divmod(unix_minute, 1440)
    return (date(1970, 1, 1) + timedelta(day)).isoformat(), f"{minute // 60:02}:{minute % 60:02}:"


def date_and_time(scene: Scene, at_s: float) -> tuple[str, str]:
    """In UTC, to the millisecond. This is arithmetic because `strftime` would be half the cost of a log."""
    ms = int((scene.start_unix_s + at_s) * 1000)
    day, minute = _date_and_minute(ms // 60_000)
    return day, minute + _SECONDS[ms // 1000 % 60] + _MILLISECONDS[ms % 1000]
