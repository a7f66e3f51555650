"""Pods' log records for any window, and a digest of a service's latest ones."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import Condition
from incident_env.engine.frames import Frames
from incident_env.engine.jit import direct, entry_point, inlined
from incident_env.engine.state import TICK_S, Wiring
from incident_env.engine.tables import Table, array, rows_of, table, table_of
from incident_env.telemetry.outcomes import Moment, moment_at
from incident_env.telemetry.records import SAMPLED, PodSlot, Record, write_logs, write_notices, write_requests
from incident_env.telemetry.steps import is_step
from incident_env.world.past import BLOCK_TICKS, OLDEST_TICK
from incident_env.world.scene import Scene, Stretch
from incident_env.world.system import Component

DIGEST_TICKS = 24  # longer than the longest back-off, so a crash loop always shows
DIGEST_PODS = 8  # of each group
DIGEST_RECORDS, FEWEST_REQUESTS, MOST_NOTICES = 10, 3, 14
LIFE_EVENTS = 3  # of each kind that a digest keeps, where it keeps one of any other

_ROOM = 96  # for the records of one pod's tick. The rest of a digest's table is for those that it keeps.
_write_logs = direct(write_logs)


def records_in(
    scene: Scene, stretch: Stretch, pods: Table[PodSlot], request_share: float = SAMPLED
) -> NDArray[Any]:
    """In the order of time."""
    room = 8 * len(pods) * len(stretch.ticks) + 1
    while True:
        out = table(Record, room)
        ticks = stretch.ticks.start, stretch.ticks.stop
        count = _write_logs(scene.wiring, stretch.frames, ticks, pods, request_share, out)
        if count < room:
            records = array(out)[:count]
            return records.take(np.argsort(records["at_s"], kind="stable"))
        room = count + 1


def pod_records(
    scene: Scene, component: Component, slot: int, after_s: float, until_s: float
) -> Iterator[NDArray[Any]]:
    """What the pods in a slot wrote between two times, a piece at a time and the latest piece first."""
    pods = table_of(PodSlot, [(component.index, slot)])
    first = max(math.floor(max(after_s / TICK_S, OLDEST_TICK)) + 1, OLDEST_TICK)
    last = min(math.floor(min(until_s, scene.now_s) / TICK_S) + 1, scene.tick)
    while last >= first:
        begin = max(last // BLOCK_TICKS * BLOCK_TICKS, first)
        (stretch,) = scene.stretches(begin, last)
        records = records_in(scene, stretch, pods)
        yield records[(records["at_s"] > after_s) & (records["at_s"] <= until_s)]
        last = begin - 1


def digest(scene: Scene, component: Component) -> list[tuple[Any, ...]]:
    """The fields of each record, in the order of time."""
    out = table(Record, _ROOM + MOST_NOTICES + DIGEST_RECORDS)
    count = _write_digest(scene.wiring, scene.history.frames, component.index, out)
    return sorted(rows_of(out[:count]))


@direct
@entry_point
def _write_digest(wiring: Wiring, frames: Frames, number: int, out: Table[Record]) -> int:
    """From a service's present pods: the latest line about each thing, and the latest requests."""
    last, kept, fresh = wiring.clock[0].tick, 0, out[len(out) - _ROOM :]
    service, latest = wiring.services[number], moment_at(frames, wiring.clock[0].tick)
    for requests in (False, True):
        room = max(DIGEST_RECORDS, kept + FEWEST_REQUESTS) if requests else MOST_NOTICES
        for tick in range(last, max(last - DIGEST_TICKS, 0), -1):
            now = moment_at(frames, tick)
            for group in latest.groups[service.first_group : service.end_group]:
                pods = min(group.count, DIGEST_PODS) if kept < room else 0
                for slot in range(group.first_slot, group.first_slot + pods):
                    count = _write(wiring, now, tick, number, slot, requests, fresh)
                    for record in fresh[: min(count, _ROOM - 1)][::-1]:
                        wanted = kept < room and record.at_s > group.born_s and not is_step(record.condition)
                        if wanted and (requests or _is_news(out[:kept], record)):
                            out[kept] = record  # type: ignore[index]
                            kept += 1
    return kept


@inlined
def _write(
    wiring: Wiring, now: Moment, tick: int, number: int, slot: int, requests: bool, out: Table[Record]
) -> int:
    if requests:
        return write_requests(wiring, now, tick, number, slot, SAMPLED, out, 0)
    return write_notices(wiring, now, tick, number, slot, out, 0)


@inlined
def _is_of_life(record: Record) -> bool:
    return Condition.STARTED.value <= record.condition <= Condition.OUT_OF_MEMORY.value


@inlined
def _is_news(kept: Table[Record], record: Record) -> bool:
    """The starts and deaths that it shows are all one pod's, so that they read as that pod's story."""
    of_life, same = _is_of_life(record), 0
    for other in kept:
        if of_life and _is_of_life(other) and other.slot != record.slot:
            return False
        same += other.condition == record.condition and other.peer == record.peer
    return same < (LIFE_EVENTS if of_life else 1)
