"""Who uses a service, and how: the view that tells a victim's trouble from a client's doing."""

from functools import lru_cache
from itertools import starmap
from typing import Any

from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import STORES
from incident_env.engine.history import USUAL
from incident_env.engine.state import NONE
from incident_env.engine.tables import array
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.sight import with_peak
from incident_env.telemetry.vitals import gauge_rows
from incident_env.views.stores import newly_idle, waiting_for_locks
from incident_env.world.names import trait
from incident_env.world.scene import Scene
from incident_env.world.system import Component, System

SIZE_NOISE = 0.2
GARBLED_SIZE = 4.0  # of an answer that cannot be used, in multiples of the usual
UNEXPLAINED = (
    1.3  # Callers' figures lag the service's by a tick, so it must get this many times what they send.
)


def clients(scene: Scene, component: Component) -> dict[str, Any]:
    return with_peak(_clients, scene, component)


@lru_cache(maxsize=1024)
def senders(system: System, component: Component) -> dict[Component, list[int]]:
    """Each client with its calls. A consumer's are those who write to its topics, not the broker between."""
    found: dict[Component, list[int]] = {}
    for client, calls in component.clients.items():
        if client.spec.kind != "broker":
            found.setdefault(client, []).extend(calls)
            continue
        topics = {system.links[call].caller for call in calls}
        for writer, writes in client.clients.items():
            if to_these := [call for call in writes if system.links[call].callee in topics]:
                found.setdefault(writer, []).extend(to_these)
    return found


def _clients(scene: Scene, component: Component, tick: int) -> dict[str, Any]:
    by_client = senders(scene.system, component)
    gauges = starmap(Gauges, gauge_rows(scene, component, tick))
    now, usual = [_figures(scene, component, by_client, at, next(gauges)) for at in (tick, USUAL)]
    rows = [{"service": client.name, **now[client], "usual": usual[client]} for client in by_client]
    return {"service": component.name, "clients": rows, **now[None], "usual": usual[None]}


def _figures(
    scene: Scene, component: Component, by_client: dict[Component, list[int]], tick: int, gauges: Gauges
) -> dict[Component | None, dict[str, float]]:
    """By client, and under None what none of them accounts for."""
    kind = component.spec.kind
    unusual = kind == "broker" or gauges.conditions >> Condition.BAD_PAYLOAD & 1
    groups = scene.group_frames(component, tick) if unusual else []
    garbled = sum(each.rate for each in groups if each.conditions >> Condition.BAD_PAYLOAD & 1)
    garbled /= max(gauges.request_rate, 0.1)
    figures: dict[Component | None, dict[str, float]] = {}
    for client, calls in by_client.items():
        size = sent = repeated = 0.0  # The size stays 0 unless it burdens the service.
        for call in calls:
            frame = scene.call(tick, call)
            size, sent = max(size, frame.request_size), sent + frame.sent
            repeated += frame.sent - frame.rate
        retries = tick != USUAL and any(map(array(scene.wiring.calls)["retries"].item, calls))
        noise = 1.0 if tick == USUAL else 1.0 + SIZE_NOISE * (trait(scene, "size", client.name, tick) - 0.5)
        usual_kb = 0.5 + 6 * trait(scene, "size", client.name, component.name)
        row: dict[str, float] = {
            "request_rate": round(sent, 1),
            "retry_rate": round(max(repeated, 0.0), 1) if retries else 0.0,
            "egress_kb" if kind == "runner" else "request_kb": round(usual_kb * max(size, 1.0) * noise, 1),
            "response_kb": round((8 - usual_kb) * (1.0 + (GARBLED_SIZE - 1.0) * garbled) / noise, 1),
        }
        if kind in STORES:
            row["idle_connections"] = newly_idle(scene, component, gauges) if size else 0
        if kind == "database":
            row["blocked_sessions"] = waiting_for_locks(gauges) if size else 0
        if kind == "broker":
            # A client may also burden a consumer through this broker, which makes no topics.
            beyond = set(map(array(scene.wiring.calls)["burdened"].item, calls)) - {NONE, component.index}
            made = groups[0].extra_topics if size and not beyond else 0
            row["topics"] = len({scene.system.links[call].callee for call in calls}) + round(made)
        figures[client] = row
    known = sum(row["request_rate"] for row in figures.values())
    unknown = gauges.request_rate - known if gauges.request_rate > UNEXPLAINED * known else 0.0
    return figures | {None: {"request_rate": round(unknown, 1)}}
