"""Compiled: figures of whole services and of entry points, at many ticks at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.frames import GroupFrame
from incident_env.engine.jit import direct, entry_point
from incident_env.engine.latency import cut_off
from incident_env.engine.state import Service
from incident_env.engine.tables import Grid, Table, Vector, array, grid
from incident_env.telemetry.gauges import Gauges, read_service
from incident_env.world.scene import Scene, Stretch


def gauges_in(scene: Scene, stretch: Stretch, services: NDArray[np.int64]) -> NDArray[Any]:
    """With a row for each tick, and a column for each service."""
    out = grid(Gauges, len(stretch.ticks), len(services))
    _read_services(scene.wiring.services, stretch.frames.groups, stretch.ticks.start, services, out)
    return array(out)


@direct
@entry_point
def _read_services(
    services: Table[Service],
    groups: Grid[GroupFrame],
    first_tick: int,
    indices: NDArray[np.int64],
    out: Grid[Gauges],
) -> None:
    for row in range(len(out)):
        for column in range(len(indices)):
            read_service(
                services, groups, indices[column], (first_tick + row) % len(groups), out[row, column]
            )


@entry_point
def read_lateness(latencies_s: Vector, spreads_s: Vector, limits_s: Vector, out: Vector) -> None:
    """The share of each row's requests that take longer than its limit."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            mean_s, spread_s = latencies_s[row, column], spreads_s[row, column]
            out[row, column] = cut_off(mean_s, spread_s**2, limits_s[row])[0]
