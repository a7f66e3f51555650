"""A scene's incidental names and times: versions, pods, settings, the date. None depends on a fault."""

import time
from functools import lru_cache

from incident_env.incidents.draws import key_of
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component

_POD_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # Kubernetes avoids vowels
_SETTINGS = ("UPSTREAM_URL", "SIGNING_KEY_ID", "REGION", "QUEUE_NAME", "STORAGE_BUCKET", "TENANT_ID")


@lru_cache(maxsize=256)
def _mark(key: int, service: str) -> int:
    return key_of(key, service)


def version(scene: Scene, component: Component, revision: int) -> str:
    mark = _mark(scene.key, component.name)
    return f"v{1 + mark % 4}.{(mark >> 8) % 30}.{(mark >> 16) % 9 + revision}"


def setting(scene: Scene, component: Component) -> str:
    return _SETTINGS[(_mark(scene.key, component.name) >> 24) % len(_SETTINGS)]


def pod_name(scene: Scene, component: Component, generation: int, ordinal: int) -> str:
    bits = _mark(scene.key, component.name) * (2 * (1009 * generation + ordinal) + 1) >> 20
    letters = [_POD_LETTERS[(bits >> shift) % len(_POD_LETTERS)] for shift in (0, 7, 14, 21, 28)]
    return f"{component.name}-{''.join(letters)}"


@lru_cache(maxsize=256)
def _minute(unix_min: int) -> tuple[str, str]:
    moment = time.gmtime(unix_min * 60)
    return time.strftime("%Y-%m-%d", moment), time.strftime("%H:%M", moment)


def date_and_time(scene: Scene, at_s: float) -> tuple[str, str]:
    """In UTC, to the millisecond."""
    minutes, ms = divmod(int((scene.start_unix_s + at_s) * 1000), 60_000)
    date, hour_and_minute = _minute(minutes)
    digits = str(100_000 + ms)
    return date, f"{hour_and_minute}:{digits[1:3]}.{digits[3:]}"
