"""A scene's incidental names: versions, pods and settings. None depends on a fault."""

from collections.abc import Sequence
from functools import lru_cache
from string import digits

from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.jit import direct
from incident_env.engine.nodes import node_of
from incident_env.engine.noise import SLOTS
from incident_env.engine.tables import array
from incident_env.world.draws import key_of
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # Kubernetes avoids vowels
_HASH_LETTERS = str.maketrans("0123456789", "456789bcdf")
_POD_STRIDE = 8_868_113  # no multiple of 3, so it visits every suffix once
_ADDRESSES = 8 * 62_500  # Its only prime factors are 2 and 5.
_SETTINGS = ("UPSTREAM_URL", "SIGNING_KEY_ID", "REGION", "QUEUE_NAME", "STORAGE_BUCKET", "TENANT_ID")

_node_of, _recent_key = direct(node_of), lru_cache(maxsize=256)(key_of)


@lru_cache(maxsize=2048)
def mark(key: int, service: str) -> int:
    """Bits that are fixed for a scene's key and a name."""
    return key_of(key, service)


def version(scene: Scene, component: Component, revision: int) -> str:
    workload = scene.system.conventions.workloads.get(component.name)
    if not (workload and workload.tag):
        return _version(scene.key, component.name, revision)
    # The stated tag is the newest at the start, so that it tells nothing of whether there was a release.
    newest = max(array(scene.history.frames.groups)["revision"][USUAL, scene.groups(component)].tolist())
    stem = workload.tag.rstrip(digits)
    number = int(workload.tag[len(stem) :]) + revision - newest
    return workload.tag if revision == newest else f"{stem}{number}" if number >= 0 else f"{workload.tag}-rc1"


@lru_cache(maxsize=256)
def _version(key: int, service: str, revision: int) -> str:
    bits = mark(key, service)
    return f"v{1 + bits % 4}.{(bits >> 8) % 30}.{1 + (bits >> 16) % 9 + revision}"


def setting(scene: Scene, component: Component) -> str:
    return _SETTINGS[(mark(scene.key, component.name) >> 24) % len(_SETTINGS)]


def trait(scene: Scene, *parts: object) -> float:
    """A number in [0, 1) that is fixed for the scene and these parts."""
    return _recent_key(scene.key, *parts) / 2.0**63


def template_hash(scene: Scene, component: Component, groups: Sequence[GroupFrame], place: int) -> str:
    """Of the replica set that one of a service's groups belongs to."""
    return hash_of(scene, component, rollout_of(groups), groups[place].revision)


def rollout_of(groups: Sequence[GroupFrame]) -> int:
    """How often all of a service's pods have been given a new template, whichever of them are left."""
    # A later group that begins at slot 0 had not been split off yet.
    return min([group.rollout for group in groups if group.first_slot or group is groups[0]])


def hash_of(scene: Scene, component: Component, rollout: int, revision: int) -> str:
    return _hash(scene.key, component.name, rollout, revision)


@lru_cache(maxsize=2048)
def _hash(key: int, service: str, rollout: int, revision: int) -> str:
    bits = mark(key, service) * (2 * (1009 * rollout + revision) + 1) >> 24 & 0xFFFFFFFF
    return str(bits).translate(_HASH_LETTERS)


def pod_name(scene: Scene, component: Component, template: str, slot: int, generation: int) -> str:
    n = (mark(scene.key, component.name) >> 32) + _POD_STRIDE * (SLOTS * generation + slot)
    suffix = f"{_LETTERS[n // 531441 % 27]}{_LETTERS[n // 19683 % 27]}{_LETTERS[n // 729 % 27]}"
    return f"{component.name}-{template}-{suffix}{_LETTERS[n // 27 % 27]}{_LETTERS[n % 27]}"


def node_name_of(
    scene: Scene, component: Component, group: GroupFrame, slot: int, generation: int | None = None
) -> str:
    """Where the pod in a slot of a group runs, or where that of an earlier generation did."""
    turn = group.generation if generation is None else generation
    return node_name(scene.key, _node_of(scene.wiring.clock, component.index, group.node, slot, turn))


def node_names(scene: Scene) -> list[str]:
    """By their numbers. That order would tell which nodes are reserved, so a listing must sort them."""
    return [node_name(scene.key, number) for number in range(array(scene.wiring.clock)["nodes"].item())]


@lru_cache(maxsize=2048)
def node_name(key: int, number: int) -> str:
    """Distinct numbers have distinct names, in an order that the key decides."""
    address = (key + (1 + 10 * (key >> 20)) * number) % _ADDRESSES
    return f"ip-10-{address // 62_500}-{address // 250 % 250}-{address % 250 + 2}"
