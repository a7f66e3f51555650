"""Counters from flows. A young process counts from its birth.

An old one's counter is set at an anchor, which is the scene's first tick or the process's last, to what its
age would have brought it to. It is counted forwards and backwards from there. So every increase is exact, and
a query simulates no more of the past than lies between the anchor and the earliest time that it asks for.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from incident_env.backends.prometheus.family import Figure, Reading, Rows
from incident_env.backends.prometheus.flows import OK, Counter, Flow, tally
from incident_env.backends.prometheus.targets import Target
from incident_env.backends.promql.values import Floats, Mask
from incident_env.engine.jit import direct
from incident_env.engine.noise import SLOTS
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import Grid, array, grid, table_of
from incident_env.world.names import mark
from incident_env.world.past import BLOCK_TICKS

YOUNG_TICKS = 3 * BLOCK_TICKS  # before the scene's first
HEADROOM = 1.2  # on an old counter's age, so that counting back through its noise never reaches zero
_PASSED_PER_SAMPLE = 4  # A tick that is counted through and not kept costs less of a query's budget.

_tally = direct(tally)


Count = tuple[int, int, int, int]  # its target's place, its flow, the outcome, and which of its flows that is


def _anchor(target: Target) -> int | None:
    return None if target.first_tick > -YOUNG_TICKS else min(target.last_tick, 0)


def ticks_to_count(targets: Iterable[Target], first: int, last: int) -> range:
    """The stretch that counters must go through to show the ticks from `first` to `last`."""
    ticks = [each.first_tick if (anchor := _anchor(each)) is None else anchor for each in targets]
    return range(min(first, *ticks), max(last, *ticks) + 1)


def counted(
    reading: Reading, flows: Grid[Flow], counts: Sequence[Count], bounds: Sequence[float] = ()
) -> tuple[Floats, Mask]:
    """Totals by count, bound and tick, with the number of events as a last bound, and when they are there."""
    shown, key = reading.shown, mark(reading.scene.key, "prometheus")
    passed = len(reading.needed) - len(reading.asked)
    reading.budget.spend(len(counts) * (len(bounds) + 1), len(reading.asked) + passed // _PASSED_PER_SAMPLE)
    own = [_start(reading, target) for target in reading.targets]
    counters = table_of(Counter, [(*count[1:], *own[count[0]]) for count in counts])
    limits = np.array([*bounds, math.inf])
    out = np.empty((len(counts), len(limits), shown.stop - shown.start))
    present = np.empty((len(counts), shown.stop - shown.start), np.bool_)
    _tally(flows, reading.ticks, counters, limits, key, shown.start, np.empty((2, len(limits))), out, present)
    return out, present


def _start(reading: Reading, target: Target) -> tuple[int, int, float]:
    """The last fields of its counters."""
    owner = SLOTS * target.component.index + (target.pod.slot if target.pod else 0)
    if (anchor := _anchor(target)) is None:
        return owner, 0, 0.0
    return owner, reading.column(anchor), HEADROOM * (anchor - target.first_tick + 1) * TICK_S


def counter(rate: Figure, parts: int = 1, bursts: float = 0.0) -> Callable[[Reading], Rows]:
    """Adds up a rate a second, in whole `parts` of its unit.

    `bursts` is the average rate that a long life has had beyond the usual one.
    """

    def read(reading: Reading) -> Rows:
        flows = grid(Flow, *reading.exists.shape)
        array(flows)["rate"], array(flows)["alive"] = rate(reading) * parts, reading.exists & reading.ready
        array(flows)["rate"][:, 0] += bursts * parts
        totals, present = counted(reading, flows, [(row, row, OK, 0) for row in range(len(flows))])
        return Rows(reading.targets, [{}] * len(totals), totals[:, 0] / parts, present)

    return read
