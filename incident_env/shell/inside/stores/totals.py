"""The counters that a store keeps of itself. They were last reset when the scene began."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import Condition
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.views.stores import activity
from incident_env.world.scene import Scene
from incident_env.world.system import Component


class Statement(NamedTuple):
    """The means are those of its latest calls."""

    text: str
    calls: int
    mean_ms: float
    rows_read: int


def frames_of(scene: Scene, component: Component) -> NDArray[Any]:
    """With a row for each tick so far, and a column for each of its groups."""
    frames: NDArray[Any] = array(scene.history.frames.groups)[: scene.tick + 1, scene.groups(component)]
    return frames


def total(scene: Scene, component: Component, rate: Callable[[NDArray[Any]], Any]) -> int:
    return int(TICK_S * np.sum(rate(frames_of(scene, component)), dtype=np.float64))


def _is_in(frames: NDArray[Any], condition: Condition) -> Any:
    return frames["conditions"] >> condition & 1


def deadlocks(scene: Scene, database: Component) -> int:
    def rate(frames: NDArray[Any]) -> Any:
        return frames["rate"] * frames["shares"][..., Condition.DEADLOCK] * _is_in(frames, Condition.DEADLOCK)

    return total(scene, database, rate)


def lookups(scene: Scene, cache: Component) -> tuple[int, int, int]:
    """Its hits, its misses, and the keys that it has evicted."""

    def misses(frames: NDArray[Any]) -> Any:
        return frames["rate"] * (1.0 - frames["hit_rate"])

    return (
        total(scene, cache, lambda frames: frames["rate"] * frames["hit_rate"]),
        total(scene, cache, misses),
        total(scene, cache, lambda frames: misses(frames) * _is_in(frames, Condition.EVICTING)),
    )


def statements(scene: Scene, database: Component) -> list[Statement]:
    rates = array(scene.history.frames.operations)["rate"][: scene.tick + 1]
    calls = {each.name: int(TICK_S * rates[:, each.index].sum()) for each in database.endpoints}
    return [
        Statement(row["statement"], calls[row["statement"]], row["mean_ms"], row["rows_read"])
        for row in activity(scene, database).get("statements", ())
    ]
