"""Python's way to the gauges, and the status that they add up to."""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.frames import GroupFrame, OperationFrame
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.engine.latency import quantile_s
from incident_env.engine.tables import array, table
from incident_env.engine.tick import LATENCY_SLACK_S
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.telemetry.gauges import CallGauges, Gauges, read_call_gauges, read_gauges

Status = Literal["healthy", "degraded", "down"]


def gauge_rows(scene: Scene, component: Component, tick: int) -> list[tuple[Any, ...]]:
    """The fields of `Gauges` at a tick, and then their usual values."""
    out = table(Gauges, 2)
    read_gauges(scene.world.services, scene.history.frames.groups, component.index, tick, out)
    rows: list[tuple[Any, ...]] = array(out).tolist()
    return rows


def vitals(scene: Scene, component: Component, tick: int) -> Gauges:
    return Gauges(*gauge_rows(scene, component, tick)[0])


def call_rows(scene: Scene, component: Component, tick: int) -> list[tuple[float, float, float]]:
    """The fields of `CallGauges` for each dependency in turn: at a tick, and then their usual values."""
    out = table(CallGauges, 2 * len(component.dependencies))
    read_call_gauges(scene.history.frames.calls, _wiring(component), tick, out)
    rows: list[tuple[float, float, float]] = array(out).tolist()
    return rows


@lru_cache(maxsize=4096)
def _wiring(component: Component) -> NDArray[np.int32]:
    pairs = [(call, peer) for peer, calls in enumerate(component.dependencies.values()) for call in calls]
    return np.array(pairs, np.int32).reshape(-1, 2)


def p99_s(frame: GroupFrame | OperationFrame) -> float:
    return quantile_s(frame.latency_s, frame.spread_s, 1.0 - LATE_OBJECTIVE)


def slow_above_s(scene: Scene, usual_s: float) -> float:
    """By the standard that users hold the entry points to."""
    return max(usual_s + LATENCY_SLACK_S, usual_s * scene.system.objectives.latency_factor)


def status(scene: Scene, component: Component, tick: int) -> Status:
    now, usual = (Gauges(*row) for row in gauge_rows(scene, component, tick))
    if now.ready == 0:
        return "down"
    failing = now.error_rate > scene.system.objectives.error_rate
    slow = now.latency_p99_ms / 1000 > slow_above_s(scene, usual.latency_p99_ms / 1000)
    return "degraded" if now.ready < now.replicas or failing or slow else "healthy"
