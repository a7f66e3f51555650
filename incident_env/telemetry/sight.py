"""What a system's instruments miss, and what they remember."""

from collections.abc import Callable
from typing import Any, Literal, get_args

from incident_env.engine.harm import PEAK_FADES
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.telemetry.names import trait

Gap = Literal["logs", "traces", "calls"]

PEAK_KEPT_TICKS = 16
LULL = 0.5  # share of the peak's severity

_GAPS = get_args(Gap)


def lacks(scene: Scene, component: Component, gap: Gap) -> bool:
    """A service has one gap at most, so there is always another way to see. A gateway has none."""
    if not scene.sight.gaps or component.spec.kind == "gateway":
        return False
    return int(len(_GAPS) * trait(scene, "gap", component.name) / scene.sight.gaps) == _GAPS.index(gap)


def peak_tick(scene: Scene) -> int | None:
    """In a lull, the worst of the last minutes for users. It is the same for every service."""
    if not scene.sight.peaks:
        return None
    clock = array(scene.world.clock)[0]
    peak, age = int(clock["peak_tick"]), int(clock["tick"] - clock["peak_tick"])
    if not peak or age > PEAK_KEPT_TICKS:
        return None
    severity = float(clock["peak_severity"])
    for _ in range(age):
        severity /= PEAK_FADES
    return peak if clock["severity"] < LULL * severity else None


def with_peak(
    view: Callable[[Scene, Component, int], dict[str, Any]], scene: Scene, component: Component
) -> dict[str, Any]:
    data = view(scene, component, scene.tick)
    if tick := peak_tick(scene):
        data["peak"] = view(scene, component, tick) | {"age_s": round((scene.tick - tick) * TICK_S)}
    return data
