"""A few traces through a service, chosen as a tail sampler would: failed and slow ones first."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.history import USUAL
from incident_env.engine.jit import direct
from incident_env.engine.noise import TRACE_STREAMS
from incident_env.engine.state import NONE
from incident_env.engine.tables import array, table
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.spans import Span, follow_request
from incident_env.world.draws import key_of
from incident_env.world.scene import Scene
from incident_env.world.system import Component, Endpoint, System

SHOWN = 3
FOLLOWED = 24  # requests that the sampler chooses from
ROUTES = 4  # that it takes them from: the worst off
MAX_SPANS = 40  # of a trace

_follow = direct(follow_request)


class _Routes(NamedTuple):
    entries: list[Endpoint]  # from which the service can be reached
    wanted: NDArray[np.bool_]  # operations on the way to it, or under it
    own: frozenset[int]


def traces(scene: Scene, component: Component) -> dict[str, Any]:
    routes, buffer = _routes(scene.system, component), table(Span, MAX_SPANS)
    key = key_of(scene.key, scene.tick, component.index)
    found, operations = [], array(buffer)["operation"]
    entries = sorted(routes.entries, key=partial(_trouble, scene), reverse=True)[:ROUTES]
    for number in range(FOLLOWED if entries else 0):
        entry = entries[number % len(entries)]
        count = _follow(scene.world, entry.index, routes.wanted, key, TRACE_STREAMS + number, buffer)
        if not routes.own.isdisjoint(operations[:count].tolist()):
            found.append((number, array(buffer)[:count].tolist()))
    found.sort(key=lambda trace: _interest(Span(*trace[1][0])), reverse=True)
    rows = [
        row
        for number, spans in found[:SHOWN]
        for row in _rows(scene, f"{key_of(key, number) >> 31:08x}", list(starmap(Span, spans)))
    ]
    return {"service": component.name, "spans": rows}


def _trouble(scene: Scene, entry: Endpoint) -> tuple[bool, float]:
    now, usual = (scene.history.operation(tick, entry.index) for tick in (scene.tick, USUAL))
    return entry.is_entry, now.error + max(1.0 - 2.0 * usual.latency_s / max(now.latency_s, 1e-6), 0.0)


def _interest(root: Span) -> tuple[bool, float]:
    return root.error, root.duration_s / root.usual_s


def _rows(scene: Scene, trace_id: str, spans: list[Span]) -> Iterator[dict[str, Any]]:
    """A service that is not traced passes no trace on, so all beneath it is lost too."""
    lost: set[int] = set()
    for index, span in enumerate(spans):
        untraced = lacks(scene, scene.system.endpoints[span.operation].component, "traces")
        if span.parent in lost or untraced:
            lost.add(index)
        if span.parent not in lost and (span.parent != NONE or not untraced):
            yield _row(scene.system, trace_id, index, span, untraced)


def _row(system: System, trace_id: str, index: int, span: Span, untraced: bool) -> dict[str, Any]:
    """A call that never arrived, or went untraced, leaves no span at its callee, so its caller reports it."""
    callee, nested = system.endpoints[span.operation], span.parent != NONE
    service, operation, duration_s = callee.component.name, callee.name, span.duration_s
    own_span = span.arrived and not untraced
    if nested and not own_span:
        service, operation = system.links[span.call].caller.component.name, f"call {service} {operation}"
        operation += " (not traced)" if untraced else ""
        duration_s = span.caller_s
    return {
        "trace_id": trace_id,
        "span_id": f"{trace_id[:2]}{index:02x}",
        "parent_span": f"{trace_id[:2]}{span.parent:02x}" if nested else None,
        "service": service,
        "operation": operation,
        "calls": span.calls,
        "duration_ms": round(duration_s * 10_000) / 10,
        "usual_ms": round(span.usual_s * 10_000) / 10,
        "error": span.error,
        "caller_ms": round(span.caller_s * 10_000) / 10 if nested and own_span else None,
        "timed_out": nested and span.timed_out,
    }


def traced_operations(system: System, component: Component) -> NDArray[np.bool_]:
    """Which operations a trace through the service can show."""
    return _routes(system, component).wanted


@lru_cache(maxsize=256)
def _routes(system: System, component: Component) -> _Routes:
    own = frozenset(endpoint.index for endpoint in component.endpoints)
    above, below = set(own), set(own)
    for link in system.links:  # callers come first
        if link.caller.index in below:
            below.add(link.callee.index)
    for link in reversed(system.links):
        if link.callee.index in above:
            above.add(link.caller.index)
    wanted = np.zeros(len(system.endpoints), np.bool_)
    wanted[list(above | below)] = True
    return _Routes([entry for entry in system.sources if entry.index in above], wanted, own)
