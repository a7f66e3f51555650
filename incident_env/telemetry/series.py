"""Series: the figures of single pods at each tick, which add up to those of their service."""

import math
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from incident_env.catalog.conditions import STATUSES
from incident_env.engine.frames import Frames, GroupFrame
from incident_env.engine.jit import direct, entry_point, inlined
from incident_env.engine.noise import BALANCE_STREAMS, SLOTS, jitter
from incident_env.engine.state import NONE, Wiring
from incident_env.engine.strays import stray_delay_s
from incident_env.engine.tables import Grid, Short, Single, Table, array, grid
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.telemetry.outcomes import Moment, failure_of, group_of, moment_at, outcome
from incident_env.world.scene import Scene, Stretch

BALANCE_NOISE = 0.05  # standard deviation of a pod's share of the requests, as a part of it

_ROUNDING = 1e-5  # of the frames' single precision


@dataclass(slots=True)
class Source:
    """What a series is of."""

    service: int
    slot: int
    operation: int  # or NONE for all of them together


@dataclass(slots=True)
class Sample:
    """All but the first two are 0 for a pod that is not ready."""

    group: int  # its column in the frames, or NONE if the slot has no pod
    ready: bool
    status: Short  # with which most of its failures are answered; for one operation only
    share: Single  # of its service's requests
    rate: Single
    error: Single
    latency_s: Single
    spread_s: Single
    stray_error: Single  # how much of its error and its latency is the strays' doing; for one operation only
    stray_s: Single
    cpu: Single  # shares of its limits
    memory: Single


def samples_in(scene: Scene, stretch: Stretch, sources: Table[Source]) -> NDArray[Any]:
    """With a row for each tick, and a column for each source."""
    out = grid(Sample, len(stretch.ticks), len(sources))
    _write_samples(scene.wiring, stretch.frames, stretch.ticks.start, sources, out)
    return array(out)


@direct
@entry_point
def _write_samples(
    wiring: Wiring, frames: Frames, first_tick: int, sources: Table[Source], out: Grid[Sample]
) -> None:
    for row in range(len(out)):
        now = moment_at(frames, first_tick + row)
        for column in range(len(sources)):
            source, sample = sources[column], out[row, column]
            sample.group = group_of(wiring.services[source.service], now, source.slot)
            if sample.group == NONE:
                continue
            group = now.groups[sample.group]
            if source.slot - group.first_slot < group.ready:
                _sample(wiring, now, first_tick + row, source, sample)


@inlined
def _load(wiring: Wiring, group: GroupFrame, tick: int, source: Source) -> float:
    """Over that of its group's average pod. What one pod of a pair gets more, the other gets less."""
    place = source.slot - group.first_slot
    if place ^ 1 >= group.ready or tick == 0:
        return 1.0
    stream = BALANCE_STREAMS + source.service * SLOTS + source.slot - place % 2
    return 1.0 + wiring.clock[0].noise * BALANCE_NOISE * (1 - 2 * (place % 2)) * jitter(
        wiring.clock[0].key, stream, tick
    )


@inlined
def _sample(wiring: Wiring, now: Moment, tick: int, source: Source, sample: Sample) -> None:
    group = now.groups[sample.group]
    load = _load(wiring, group, tick, source)
    sample.ready, sample.share = True, group.share / group.ready * load
    cpu = min(group.cpu, THROTTLED_CPU)
    sample.cpu, sample.memory = cpu + (load - 1.0) * min(cpu, THROTTLED_CPU - cpu), group.memory
    if source.operation == NONE:
        sample.rate, sample.error = group.rate / group.ready * load, group.error
        sample.latency_s, sample.spread_s = group.latency_s, group.spread_s
        return
    error, mean_s, variance = outcome(wiring, now, group, source.operation)
    sample.rate, sample.error = now.operations[source.operation].rate * sample.share, error
    sample.latency_s = (1.0 - group.refused) * mean_s
    sample.spread_s = math.sqrt((1.0 - group.refused) * (variance + group.refused * mean_s**2))
    if error > 1e-6:
        sample.status = STATUSES[failure_of(wiring, now, group, source.operation)]
    frame, service = now.operations[source.operation], wiring.services[source.service]
    if frame.stray_rate > 0.0:
        strays, delay_s = frame.stray_rate / frame.rate, stray_delay_s(wiring.operations[source.operation])
        failing = strays * service.failing_strays
        sample.stray_error = (1.0 - error) * failing / (1.0 - failing) if failing < 1.0 else 0.0
        sample.stray_s = (1.0 - group.refused) * strays * service.slow_strays * delay_s
    _add_direct_load(wiring, now, source, group.rate / group.ready * load, sample)


@inlined
def _add_direct_load(wiring: Wiring, now: Moment, source: Source, pod_rate: float, sample: Sample) -> None:
    """What reaches a service by no call is in no operation's frame. It has the same mix as the rest."""
    index, operations, called = wiring.services[source.service].first_operation, 0, 0.0
    while index != NONE:
        operations, called = operations + 1, called + now.operations[index].rate * sample.share
        index = wiring.operations[index].next_operation
    if pod_rate > called * (1.0 + _ROUNDING):
        direct = 1.0 - called / pod_rate
        sample.rate = pod_rate * (sample.rate / called if called > 0.0 else 1.0 / operations)
        sample.error -= direct * sample.stray_error  # There are no more strays than before.
        sample.latency_s -= direct * sample.stray_s
        sample.stray_error *= 1.0 - direct
        sample.stray_s *= 1.0 - direct
