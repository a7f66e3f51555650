"""Which of a tick's requests are traced: a share of them all, or the few that a tail sampler would keep."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.frames import Frames
from incident_env.engine.jit import entry_point, inlined, kernel
from incident_env.engine.noise import uniform
from incident_env.engine.rounding import wide
from incident_env.engine.state import NONE, TICK_S, Wiring
from incident_env.engine.tables import Table
from incident_env.telemetry.outcomes import Moment, moment_at
from incident_env.telemetry.spans import Span, follow_request, follow_stray, trace_key
from incident_env.world.system import Component, System

MOST_SPANS = 1000  # of a whole trace
MOST_FOLDED_SPANS = 40
ROUTES = 4  # that a tail sampler takes its requests from: those that are worst off

_UNFOLDED = np.zeros(0, np.bool_)


@dataclass(slots=True)
class Trace:
    """Where one request's spans lie in their table. A span's parent counts from the trace's first."""

    key: Annotated[int, "i8"]
    tick: int
    first: int
    count: int


@entry_point
def sample_share(
    wiring: Wiring,
    frames: Frames,
    ticks: tuple[int, int],
    share: float,
    traces: Table[Trace],
    spans: Table[Span],
) -> int:
    """Trace a share of the requests that come from outside, from the first of `ticks` up to the second.

    Returns how many traces, or NONE if they do not fit.
    """
    count = used = 0
    for tick in range(ticks[0], ticks[1]):
        now = moment_at(frames, tick)
        for entry in range(len(wiring.operations)):
            requests, strays = _how_many(wiring, now, tick, entry, share)
            for number in range(-strays, requests):
                if count == len(traces) or used + MOST_SPANS > len(spans):
                    return NONE
                trace, room = traces[count], spans[used : used + MOST_SPANS]
                trace.key, trace.tick, trace.first = trace_key(wiring, tick, entry, number), tick, used
                trace.count = _follow(wiring, now, entry, number, trace.key, _UNFOLDED, room)
                count, used = count + 1, used + trace.count
    return count


@inlined
def _how_many(wiring: Wiring, now: Moment, tick: int, entry: int, share: float) -> tuple[int, int]:
    """Of an operation's requests from outside, and of its strays. Those have the numbers below 0."""
    frame, service = now.operations[entry], wiring.services[wiring.operations[entry].service]
    if frame.from_outside == 0.0 and frame.stray_rate == 0.0:
        return 0, 0
    key = trace_key(wiring, tick, entry, 0)
    strays = frame.stray_rate * (service.failing_strays + service.slow_strays)
    requests = math.floor(frame.from_outside * TICK_S * share + uniform(key, -1, 0))
    return requests, math.floor(strays * TICK_S * share + uniform(key, -1, 1))


@inlined
def _follow(
    wiring: Wiring,
    now: Moment,
    entry: int,
    number: int,
    key: int,
    folded_to: NDArray[np.bool_],
    spans: Table[Span],
) -> int:
    if number >= 0:
        return follow_request(wiring, now, entry, key, folded_to, spans)
    follow_stray(wiring, now, wide(wiring.operations[entry].service), key, spans[0])
    return 1


@entry_point
def sample_tail(
    wiring: Wiring,
    frames: Frames,
    target: int,
    route: NDArray[np.bool_],
    followed: int,
    traces: Table[Trace],
    spans: Table[Span],
) -> int:
    """Follow some of the latest requests through a service, and keep the worst as folded traces, worst first.

    `route` marks the operations on the way to it or under it. `spans` has room for a trace to spare.
    """
    tick = wide(wiring.clock[0].tick)
    now, kept, spare, entry = moment_at(frames, tick), 0, 0, NONE
    strays_to = wide(wiring.services[target].stray_operation)
    for turn in range(-min(_how_many(wiring, now, tick, strays_to, 1.0)[1], 1), followed):
        if turn >= 0:
            entry = _next_worst(wiring, now, route, entry) if turn % ROUTES else NONE
            entry = _next_worst(wiring, now, route, NONE) if entry == NONE else entry
            if entry == NONE:
                break
        source, number = (entry, turn) if turn >= 0 else (strays_to, -1)
        key, room = trace_key(wiring, tick, source, number), spans[spare : spare + MOST_FOLDED_SPANS]
        count = _follow(wiring, now, source, number, key, route, room)
        if _reaches(wiring, room[:count], target):
            kept, spare = _keep(wiring, traces, spans, kept, key, spare, count)
    return kept


@inlined
def _trouble(wiring: Wiring, now: Moment, entry: int) -> float:
    """Users' requests come before those of jobs. No two operations tie."""
    operation, frame = wiring.operations[entry], now.operations[entry]
    slowness = max(1.0 - 2.0 * operation.usual_s / max(frame.latency_s, 1e-6), 0.0)
    return 2.0 * operation.entry + frame.error + slowness - 1e-9 * entry


@kernel
def _next_worst(wiring: Wiring, now: Moment, route: NDArray[np.bool_], after: int) -> int:
    found, worst, below = NONE, -1.0, math.inf if after == NONE else _trouble(wiring, now, after)
    for entry in range(len(wiring.operations)):
        on_route = route[entry] and wiring.operations[entry].outside_rate > 0.0
        if on_route and worst < _trouble(wiring, now, entry) < below:
            found, worst = entry, _trouble(wiring, now, entry)
    return found


@inlined
def _reaches(wiring: Wiring, spans: Table[Span], target: int) -> bool:
    reaches = False
    for span in spans:
        reaches |= wiring.operations[span.operation].service == target
    return reaches


@inlined
def _interest(wiring: Wiring, root: Span) -> tuple[bool, float]:
    return root.error, root.duration_s / wiring.operations[root.operation].usual_s


@inlined
def _keep(
    wiring: Wiring, traces: Table[Trace], spans: Table[Span], kept: int, key: int, first: int, count: int
) -> tuple[int, int]:
    """Put a new trace in its place among those kept. Returns their number, and where there is room now."""
    place = kept
    while place > 0 and _interest(wiring, spans[traces[place - 1].first]) < _interest(wiring, spans[first]):
        place -= 1
    if place == len(traces):
        return kept, first
    spare = wide(traces[kept - 1].first) if kept == len(traces) else (kept + 1) * MOST_FOLDED_SPANS
    kept = min(kept + 1, len(traces))
    for later in range(kept - 1, place, -1):
        traces[later] = traces[later - 1]  # type: ignore[index]
    trace = traces[place]
    trace.key, trace.tick, trace.first, trace.count = key, wiring.clock[0].tick, first, count
    return kept, spare


@lru_cache(maxsize=1024)
def route_through(system: System, component: Component) -> NDArray[np.bool_]:
    """Which operations are on the way to a service, or under it."""
    above, below = ({endpoint.index for endpoint in component.endpoints} for _ in range(2))
    for link in system.links:  # Callers come first.
        if link.caller.index in below:
            below.add(link.callee.index)
    for link in reversed(system.links):
        if link.callee.index in above:
            above.add(link.caller.index)
    route = np.zeros(len(system.endpoints), np.bool_)
    route[list(above | below)] = True
    return route
