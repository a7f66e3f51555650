"""A scene's incidental names: versions, pods and settings. None depends on a fault."""

from collections.abc import Sequence
from functools import lru_cache
from string import digits

from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.tables import array
from incident_env.world.draws import key_of
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # Kubernetes avoids vowels
_HASH_LETTERS = str.maketrans("0123456789", "456789bcdf")
_POD_STRIDE = 8_868_113  # no multiple of 3, so it visits every suffix once
_SETTINGS = ("UPSTREAM_URL", "SIGNING_KEY_ID", "REGION", "QUEUE_NAME", "STORAGE_BUCKET", "TENANT_ID")


@lru_cache(maxsize=2048)
def mark(key: int, service: str) -> int:
    """Bits that are fixed for a scene's key and a name."""
    return key_of(key, service)


def version(scene: Scene, component: Component, revision: int) -> str:
    workload = scene.system.conventions.workloads.get(component.name)
    if not (workload and workload.tag):
        return _version(scene.key, component.name, revision)
    # The stated tag is the newest at the start, so that it tells nothing of whether there was a release.
    newest = max(array(scene.history.frames.groups)["revision"][USUAL, component.groups].tolist())
    stem = workload.tag.rstrip(digits)
    number = int(workload.tag[len(stem) :]) + revision - newest
    return workload.tag if revision == newest else f"{stem}{number}" if number >= 0 else f"{workload.tag}-rc1"


@lru_cache(maxsize=256)
def _version(key: int, service: str, revision: int) -> str:
    bits = mark(key, service)
    return f"v{1 + bits % 4}.{(bits >> 8) % 30}.{(bits >> 16) % 9 + revision}"


def setting(scene: Scene, component: Component) -> str:
    return _SETTINGS[(mark(scene.key, component.name) >> 24) % len(_SETTINGS)]


def trait(scene: Scene, *parts: object) -> float:
    """A number in [0, 1) that is fixed for the scene and these parts."""
    return key_of(scene.key, *parts) / 2.0**63


def template_hash(scene: Scene, component: Component, groups: Sequence[GroupFrame], place: int) -> str:
    """Of the replica set that one of a service's groups belongs to."""
    generation = groups[0].generation if len(groups) == 1 else min(group.generation for group in groups)
    return hash_of(scene, component, generation, groups[place].revision)


def hash_of(scene: Scene, component: Component, generation: int, revision: int) -> str:
    reused = scene.templates.get((component.index, generation, revision))
    return reused or _hash(scene.key, component.name, generation, revision)


@lru_cache(maxsize=2048)
def _hash(key: int, service: str, generation: int, revision: int) -> str:
    bits = mark(key, service) * (2 * (1009 * generation + revision) + 1) >> 24 & 0xFFFFFFFF
    return str(bits).translate(_HASH_LETTERS)


def pod_names(
    scene: Scene, component: Component, template: str, place: int, generation: int, count: int
) -> tuple[str, ...]:
    """Of the first pods of one of a service's groups."""
    return _pod_names(scene.key, component.name, template, 1009 * (2 * generation + place), count)


@lru_cache(maxsize=2048)
def _pod_names(key: int, service: str, template: str, first: int, count: int) -> tuple[str, ...]:
    start, names = mark(key, service) >> 32, []
    for serial in range(first, first + count):
        n = start + _POD_STRIDE * serial
        suffix = f"{_LETTERS[n // 531441 % 27]}{_LETTERS[n // 19683 % 27]}{_LETTERS[n // 729 % 27]}"
        names.append(f"{service}-{template}-{suffix}{_LETTERS[n // 27 % 27]}{_LETTERS[n % 27]}")
    return tuple(names)
