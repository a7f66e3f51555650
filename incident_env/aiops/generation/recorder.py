"""Runs a world, and hands over what it left behind in chunks of bounded size."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.aiops.generation.kernels import MOST_CALLS, Timing, Wire, read_wires, trace_step
from incident_env.aiops.generation.manifest import Options
from incident_env.aiops.generation.noise import Ints
from incident_env.aiops.generation.run import Run
from incident_env.engine.frames import Frames
from incident_env.engine.history import USUAL
from incident_env.engine.jit import direct
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import array, grid, table
from incident_env.engine.tick import advance
from incident_env.errors import InputError
from incident_env.telemetry.conditions import Notice, of_calls, of_group
from incident_env.telemetry.spans import Span
from incident_env.world.draws import key_of
from incident_env.world.system import Component

CHUNK_ROWS = 200_000  # of any one table, when all is well
MOST_ROWS = 2_000_000  # in one step
LONGEST_CHUNK = 960  # steps

_advance, _read_wires, _trace_step = direct(advance), direct(read_wires), direct(trace_step)


class Noticed(NamedTuple):
    row: int
    component: Component
    group: int  # or NONE, if it is about a call and so any pod's
    notice: Notice


class Chunk(NamedTuple):
    """Its frames have a row for each step, and are written over by the next chunk."""

    steps: Ints
    shown: bool  # whether it lies in the window. One before that has only frames, for counters to add up
    groups: NDArray[Any]
    groups_before: NDArray[Any]  # in the step before each
    operations: NDArray[Any]
    calls: NDArray[Any]
    wires: NDArray[Any]
    span_rows: Ints
    spans: NDArray[Any]
    timings: NDArray[Any]
    noticed: list[Noticed]


class Recorder:
    def __init__(self, run: Run, options: Options) -> None:
        self._run, self._options, self._scene = run, options, run.scene
        rates = array(run.scene.history.frames.operations)["rate"][USUAL].astype(np.float64)
        outside = array(run.scene.world.operations)["outside_rate"] * array(run.scene.world.clock)["traffic"]
        self._chances = options.trace_rate * np.minimum(outside / np.maximum(rates, 1e-12), 1.0)
        sampled = rates.sum() * TICK_S * max(2.0 * options.trace_rate, options.log_rate)
        if sampled > MOST_ROWS:
            raise InputError(
                f"that is over {MOST_ROWS:,} spans or lines in 15 s: lower the trace or log rate"
            )
        series = (
            4 * run.most_pods.sum() * (1 + len(run.scene.system.links) / len(run.scene.system.components))
        )
        self._length = int(np.clip(CHUNK_ROWS / max(sampled, series), 1, min(LONGEST_CHUNK, run.steps)))
        run.scene.history.reserve(self._length)
        self._frames = [array(each) for each in run.scene.history.frames]
        self._rings = [
            Frames(*(each[row : row + 1] for each in self._frames)) for row in range(1, self._length + 1)
        ]
        self._wires = array(grid(Wire, self._length, len(run.scene.world.groups)))
        self._spans, self._timings = array(table(Span, 8 * MOST_CALLS)), array(table(Timing, 8 * MOST_CALLS))
        self._trace_key = key_of(run.scene.key, "traces")
        self._latest = self._frames[0][USUAL].copy()

    def chunks(self, window: range) -> Iterator[Chunk]:
        """Of every step up to the window's last."""
        for stretch in (range(1, window.start), window):
            for first in stretch[:: self._length]:
                yield self._record(range(first, min(first + self._length, stretch.stop)), stretch is window)

    def _record(self, steps: range, shown: bool) -> Chunk:
        counts, used, noticed = [], 0, list[Noticed]()
        for row, step in enumerate(steps):
            self._run.prepare(step)
            _advance(self._scene.world, 1, self._rings[row])
            _read_wires(self._scene.world, self._wires[row])
            counts.append(self._trace(step, used) if shown else 0)
            used += counts[-1]
            if shown and self._options.logs:
                noticed += self._notices(row)
        groups, operations, calls = (each[1 : 1 + len(steps)] for each in self._frames)
        before, self._latest = np.concatenate([self._latest[None], groups[:-1]]), groups[-1].copy()
        traces = np.repeat(np.arange(len(steps)), counts), self._spans[:used], self._timings[:used]
        wires = self._wires[: len(steps)]
        return Chunk(np.array(steps), shown, groups, before, operations, calls, wires, *traces, noticed)

    def _trace(self, step: int, used: int) -> int:
        while True:
            room = self._spans[used:], self._timings[used:]
            if (count := _trace_step(self._scene.world, self._chances, self._trace_key, step, *room)) != NONE:
                return count
            self._spans, self._timings = (_doubled(each) for each in (self._spans, self._timings))

    def _notices(self, row: int) -> Iterator[Noticed]:
        scene, tick = self._scene, row + 1
        frames = scene.history.groups(tick, slice(None))
        for component in scene.system.components.values():
            failures = 0
            for group in range(component.groups.start, component.groups.stop):
                failures |= frames[group].failures
                for notice in of_group(scene, component, frames[group]):
                    yield Noticed(row, component, group, notice)
            for callee, calls in component.dependencies.items():
                for notice in dict(of_calls(scene, callee, calls, tick, failures)).items():
                    yield Noticed(row, component, NONE, notice)


def _doubled(rows: NDArray[Any]) -> NDArray[Any]:
    return np.frombuffer(bytearray(rows.tobytes() * 2), rows.dtype)
