"""Compiled: the events that pass a point in each tick, and the counters that add them up."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.latency import cut_off
from incident_env.engine.noise import uniform
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import Grid, Table, Vector

OK = 200  # An outcome is an HTTP status.
TIME_TAKEN = -1.0  # in place of a bucket's bound: the events' total time, in whole microseconds
MICROSECONDS = 1e6

# A long life has had faster and slower spells than the usual flow: each one's share, and its latency as a
# multiple. Counting back through the past's own spells would otherwise take more from a bucket than it holds.
_SPELLS = ((0.03, 0.25), (0.12, 0.5), (0.6, 1.0), (0.18, 2.0), (0.06, 4.0), (0.01, 8.0))


@dataclass(slots=True)
class Flow:
    """One tick of it."""

    rate: float
    error: float
    latency_s: float
    spread_s: float
    failure: int  # the outcome of those that fail, or OK if none does
    alive: bool  # whether the process is there to be scraped; if not, it has lost its counts


@dataclass(slots=True)
class Counter:
    """Counts the events of one outcome in a row of flows."""

    flow: int
    outcome: int
    subject: int  # these two choose the draws that make counts whole
    owner: int
    anchor: int  # a column at which it stands at `history_s` of the usual flow; 0 if it counts from its birth
    history_s: float


@entry_point
def tally(
    flows: Grid[Flow],
    ticks: NDArray[np.int64],
    counters: Table[Counter],
    bounds: Vector,
    key: int,
    first_shown: int,
    totals: Vector,  # room for two rows of bounds
    out: Vector,
    present: NDArray[np.bool_],
) -> None:
    """Fill `out` by counter, bound and column from `first_shown` on. The last bound is infinite.

    Every count is a whole number, so a sample has the same bits whichever ticks are read with it.
    """
    for row in range(len(counters)):
        counter = counters[row]
        _clear(totals, 0)
        for column in range(1, len(ticks)):
            flow, shown = flows[counter.flow, column], column - first_shown
            if flow.alive:
                _count(flow, counter, bounds, key, ticks[column], totals)
            else:
                _clear(totals, 0)
            if 0 <= shown < out.shape[2]:
                for bound in range(len(bounds)):
                    out[row, bound, shown] = totals[0, bound]
            if column == counter.anchor:
                _anchor(flows[counter.flow, 0], counter, bounds, totals, out[row], shown)
        for shown in range(out.shape[2]):
            # A client library makes a failure's series when it first counts one.
            counted = counter.outcome == OK or out[row, -1, shown] > 0.0
            present[row, shown] = counted and flows[counter.flow, first_shown + shown].alive


@inlined
def _clear(totals: Vector, row: int) -> None:
    for bound in range(totals.shape[1]):
        totals[row, bound] = 0.0


@inlined
def _count(flow: Flow, counter: Counter, bounds: Vector, key: int, tick: int, totals: Vector) -> None:
    if counter.outcome != OK and counter.outcome != flow.failure:
        return
    stream = (counter.owner << 32) + counter.subject
    events = np.floor(flow.rate * TICK_S + uniform(key, stream, 3 * tick))
    if flow.error > 0.0:
        failed = np.floor(events * flow.error + uniform(key, stream, 3 * tick + 1))
        events = events - failed if counter.outcome == OK else failed
    _add(flow, events, 1.0, uniform(key, stream, 3 * tick + 2), bounds, totals, 0)


@inlined
def _add(
    flow: Flow, events: float, slowness: float, luck: float, bounds: Vector, totals: Vector, row: int
) -> None:
    """One draw rounds all the buckets, so none gets more than a wider one."""
    within, mean_s, spread_s = 0.0, slowness * flow.latency_s, slowness * flow.spread_s
    for bound in range(len(bounds)):
        if bounds[bound] == TIME_TAKEN:
            totals[row, bound] += np.floor(events * mean_s * MICROSECONDS + luck)
            continue
        if bounds[bound] == math.inf:
            within = events
        elif within < events:
            beyond = cut_off(mean_s, spread_s**2, bounds[bound])[0]
            within = max(np.floor(events * (1.0 - beyond) + luck), within)
        totals[row, bound] += within


@inlined
def _anchor(usual: Flow, counter: Counter, bounds: Vector, totals: Vector, out: Vector, shown: int) -> None:
    """Move the totals, and the samples so far, to where a long life would have brought them."""
    share = 1.0 - usual.error if counter.outcome == OK else usual.error * (counter.outcome == usual.failure)
    _clear(totals, 1)
    for part, slowness in _SPELLS:
        _add(usual, np.ceil(usual.rate * share * part * counter.history_s), slowness, 0.5, bounds, totals, 1)
    for bound in range(len(bounds)):
        for column in range(min(shown + 1, out.shape[1])):
            out[bound, column] = max(out[bound, column] + totals[1, bound] - totals[0, bound], 0.0)
        totals[0, bound] = totals[1, bound]
