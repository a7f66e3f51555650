"""A few traces through a service, chosen as a tail sampler would: failed and slow ones first."""

from collections.abc import Iterator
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

_sample_tail = direct(sample_tail)


def traces(scene: Scene, component: Component) -> dict[str, Any]:
    kept, spans = table(Trace, SHOWN), table(Span, (SHOWN + 1) * MOST_FOLDED_SPANS)
    route = route_through(scene.system, component)
    found = _sample_tail(scene.wiring, scene.history.frames, component.index, route, FOLLOWED, kept, spans)
    rows = [
        row
        for key, _, first, count in rows_of(kept[:found])
        for row in _rows(scene, f"{key >> 21:08x}", [*starmap(Span, rows_of(spans[first : first + count]))])
    ]
    return {"service": component.name, "spans": rows}


def _rows(scene: Scene, trace_id: str, spans: list[Span]) -> Iterator[dict[str, Any]]:
    """A service that is not traced passes no trace on, so all beneath it is lost too."""
    lost: set[int] = set()
    for index, span in enumerate(spans):
        untraced = lacks(scene, scene.system.endpoints[span.operation].component, "traces")
        if span.parent in lost or untraced:
            lost.add(index)
        if span.parent not in lost and (span.parent != NONE or not untraced):
            yield _row(scene, trace_id, index, span, untraced)


def _row(scene: Scene, trace_id: str, index: int, span: Span, untraced: bool) -> dict[str, Any]:
    """A call that never arrived, or went untraced, leaves no span at its callee, so its caller reports it."""
    system = scene.system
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
        "usual_ms": round(array(scene.wiring.operations)["usual_s"].item(span.operation) * 10_000) / 10,
        "error": span.error,
        "caller_ms": round(span.caller_s * 10_000) / 10 if nested and own_span else None,
        "timed_out": nested and span.timed_out,
        "background": nested and system.links[span.call].spec.background,
    }
