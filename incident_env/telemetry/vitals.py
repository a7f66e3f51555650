"""Python's way to the compiled gauges."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Status
from incident_env.engine.frames import GroupFrame, OperationFrame
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.engine.jit import direct
from incident_env.engine.latency import quantile_s
from incident_env.engine.tables import array, rows_of, table
from incident_env.telemetry.gauges import (
    STATUSES,
    CallGauges,
    Gauges,
    read_call_gauges,
    read_gauges,
    read_statuses,
)
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_read_gauges, _read_call_gauges = direct(read_gauges), direct(read_call_gauges)
_read_statuses = direct(read_statuses)


def gauge_rows(scene: Scene, component: Component, tick: int) -> Iterator[tuple[Any, ...]]:
    """The fields of `Gauges` at a tick, and then their usual values."""
    out, wiring = table(Gauges, 2), scene.wiring
    _read_gauges(
        wiring.clock, wiring.services, scene.history.frames.groups, component.index, _row(scene, tick), out
    )
    return rows_of(out)


def vitals(scene: Scene, component: Component, tick: int) -> Gauges:
    return Gauges(*next(gauge_rows(scene, component, tick)))


def call_rows(scene: Scene, component: Component, tick: int) -> Iterator[tuple[float, ...]]:
    """The fields of `CallGauges` for each dependency in turn: at a tick, and then their usual values."""
    out = table(CallGauges, 2 * len(component.dependencies))
    _read_call_gauges(scene.history.frames.calls, _wiring(component), _row(scene, tick), out)
    return rows_of(out)


def _row(scene: Scene, tick: int) -> int:
    """A copy that is played ahead keeps only its latest frame, and the kernels check no bounds."""
    return tick % len(scene.history.frames.groups)


@lru_cache(maxsize=4096)
def _wiring(component: Component) -> NDArray[np.int32]:
    pairs = [(call, peer) for peer, calls in enumerate(component.dependencies.values()) for call in calls]
    return np.array(pairs, np.int32).reshape(-1, 2)


def p99_s(frame: GroupFrame | OperationFrame) -> float:
    return quantile_s(frame.latency_s, frame.spread_s, 1.0 - LATE_OBJECTIVE)


def status(scene: Scene, component: Component, tick: int) -> Status:
    return STATUSES[int(next(gauge_rows(scene, component, tick))[0])]


def statuses(scene: Scene) -> dict[str, Status]:
    """Of every service, now."""
    wiring, names = scene.wiring, scene.system.components
    out = table(Gauges, 2 * len(wiring.services))
    _read_statuses(wiring.clock, wiring.services, scene.history.frames.groups, _row(scene, scene.tick), out)
    return {
        name: STATUSES[index] for name, index in zip(names, array(out)["status"][::2].tolist(), strict=True)
    }
