"""A scene that is about to be recorded, whether a plan drives it or its history is already there."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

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
        for frames, held in scene.stretches(ticks.start, ticks.stop - 1):
            yield from (Stretch(frames, held[at : at + longest]) for at in range(0, len(held), longest))

    counts = array(scene.history.frames.groups)["count"]
    most = [int(counts[:, scene.groups(each)].sum(axis=1).max()) for each in scene.system.by_index]
    return Run(scene, stretches, [max(pods, 1) for pods in most])
