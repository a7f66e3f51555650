"""What a system's instruments miss, and what they remember."""

from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np

from incident_env.engine.history import USUAL
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.world.names import trait
from incident_env.world.scene import Scene
from incident_env.world.system import Component

Gap = Literal["logs", "traces", "calls"]

PEAK_KEPT_TICKS = 12
LULL = 0.5  # share of the worst
NOTICEABLE = 0.02  # share of requests that fail, or of their time that is too much
SLOW, SLACK_S = 3.0, 0.02

_GAPS = get_args(Gap)


def lacks(scene: Scene, component: Component, gap: Gap) -> bool:
    """A service has one gap at most, so there is always another way to see. A gateway has none."""
    if not scene.sight.gaps or component.spec.kind == "gateway":
        return False
    return int(len(_GAPS) * trait(scene, "gap", component.name) / scene.sight.gaps) == _GAPS.index(gap)


def peak_tick(scene: Scene, component: Component) -> int | None:
    """In a lull, the worst of the last minutes: the service's own, or else that of its users."""
    if not scene.sight.peaks:
        return None
    own = [endpoint.index for endpoint in component.endpoints]
    return _lulled(scene, own) or _lulled(scene, [entry.index for entry in scene.system.entries])


def _lulled(scene: Scene, operations: list[int]) -> int | None:
    """The middle of their latest bad spell, if that is over."""
    frames, first = array(scene.history.frames.operations), max(scene.tick - PEAK_KEPT_TICKS, 1)
    recent, usual_s = frames[first : scene.tick + 1][:, operations], frames["latency_s"][USUAL, operations]
    slowness = 1.0 - (SLOW * usual_s + SLACK_S) / np.maximum(recent["latency_s"], SLOW * usual_s + SLACK_S)
    badness = (recent["error"] + slowness).max(axis=1)
    bad = np.flatnonzero(badness > max(LULL * badness.max(), NOTICEABLE))
    if not len(bad) or bad[-1] == len(badness) - 1:
        return None
    spell = np.split(bad, np.flatnonzero(np.diff(bad) > 1) + 1)[-1]
    return first + int(spell[len(spell) // 2])


def with_peak(
    view: Callable[[Scene, Component, int], dict[str, Any]], scene: Scene, component: Component
) -> dict[str, Any]:
    data = view(scene, component, scene.tick)
    if tick := peak_tick(scene, component):
        data["peak"] = view(scene, component, tick) | {"age_s": round((scene.tick - tick) * TICK_S)}
    return data
