"""A few traces through a service, chosen as a tail sampler would: failed and slow ones first."""

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any

from incident_env.engine.jit import direct
from incident_env.engine.state import NONE
from incident_env.engine.tables import array, rows_of, table
from incident_env.telemetry.sampler import MOST_FOLDED_SPANS, Trace, route_through, sample_tail
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.spans import Span
from incident_env.world.scene import Scene
from incident_env.world.system import Component

SHOWN = 3
FOLLOWED = 24  # requests that the sampler chooses from

_HEX = [f"{index:02x}" for index in range(MOST_FOLDED_SPANS)]
_sample_tail = direct(sample_tail)


def traces(scene: Scene, component: Component) -> dict[str, Any]:
    kept, spans = table(Trace, SHOWN), table(Span, (SHOWN + 1) * MOST_FOLDED_SPANS)
    route = route_through(scene.system, component)
    found = _sample_tail(scene.wiring, scene.history.frames, component.index, route, FOLLOWED, kept, spans)
    rows = [
        row
        for key, _, first, count in rows_of(kept[:found])
        for row in _rows(scene, f"{key >> 21:08x}", starmap(Span, rows_of(spans[first : first + count])))
    ]
    return {"service": component.name, "spans": rows}


def _rows(scene: Scene, trace_id: str, spans: Iterable[Span]) -> Iterator[dict[str, Any]]:
    """A call that never arrived, or went untraced, leaves no span at its callee, so its caller reports it."""
    system, usual_s = scene.system, array(scene.wiring.operations)["usual_s"].item
    ids: dict[int, str | None] = {NONE: None}  # of the spans that pass the trace on
    for index, span in enumerate(spans):
        callee, nested = system.endpoints[span.operation], span.parent != NONE
        untraced, span_id = lacks(scene, callee.component, "traces"), trace_id[:2] + _HEX[index]
        if span.parent not in ids or (untraced and not nested):
            continue
        if not untraced:
            ids[index] = span_id
        service, operation, duration_s = callee.component.name, callee.name, span.duration_s
        own_span = span.arrived and not untraced
        if nested and not own_span:
            service, operation = system.links[span.call].caller.component.name, f"call {service} {operation}"
            operation += " (not traced)" if untraced else ""
            duration_s = span.caller_s
        yield {
            "trace_id": trace_id,
            "span_id": span_id,
            "parent_span": ids[span.parent],
            "service": service,
            "operation": operation,
            "calls": span.calls,
            "duration_ms": round(duration_s * 10_000) / 10,
            "usual_ms": round(usual_s(span.operation) * 10_000) / 10,
            "error": span.error,
            "caller_ms": round(span.caller_s * 10_000) / 10 if nested and own_span else None,
            "timed_out": nested and span.timed_out,
            "background": nested and system.links[span.call].spec.background,
        }
