"""A scene that is about to be recorded, whether a plan drives it or its history is already there."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.frames import Frames, ring_of
from incident_env.engine.tables import array
from incident_env.world.scene import Scene, Stretch


class Label(NamedTuple):
    """An entry of the ground truth."""

    timestamp: int
    service: str
    cmdb_id: str
    failure_type: str
    duration: int


class Run(NamedTuple):
    """`stretches` takes the most ticks that one may have. The next may write over its frames."""

    scene: Scene
    stretches: Callable[[int], Iterator[Stretch]]
    most_pods: list[int]  # that each service may come to have


def replay(scene: Scene, ticks: range) -> Run:
    """Of ticks that the scene has behind it."""

    def stretches(longest: int) -> Iterator[Stretch]:
        return (_joined(scene, ticks[at : at + longest]) for at in range(0, len(ticks), longest))

    groups = array(scene.history.frames.groups)
    ends = np.where(groups["count"] > 0, groups["first_slot"] + groups["count"], 0)
    most = [int(ends[:, scene.groups(each)].max()) for each in scene.system.by_index]
    return Run(scene, stretches, [max(pods, 1) for pods in most])


class _Wrapped(Stretch):
    """Its ticks may go round the end of its ring."""

    def rows(self, kind: str) -> NDArray[Any]:
        ring = array(getattr(self.frames, kind))
        # As bytes, since NumPy copies records a field at a time.
        rows: NDArray[Any] = ring.view(np.uint8).take(self.ticks, axis=0, mode="wrap").view(ring.dtype)
        return rows


def _joined(scene: Scene, ticks: range) -> Stretch:
    """The past comes in short blocks, and each stretch costs a write to every file."""
    rows = len(ticks)
    ring = ring_of(rows, *(array(each).shape[1] for each in scene.history.frames))
    for piece in scene.stretches(ticks.start, ticks[-1]):
        for kind in Frames._fields:
            array(getattr(ring, kind))[np.array(piece.ticks) % rows] = piece.rows(kind)
    return _Wrapped(ring, ticks)
