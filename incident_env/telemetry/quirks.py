"""Healthy services log alarming things, for events far too rare to move a metric.

Every condition that a fault can cause in a running process turns up as somebody's quirk, in the same words.
So a word in a log is a lead to check against the figures, and never the answer.
"""

from incident_env.catalog.runtime import Condition
from incident_env.engine.noise import QUIRK_STREAMS
from incident_env.telemetry.conditions import Notice, threads_of
from incident_env.telemetry.gauges import Gauges
from incident_env.world.draws import Draws
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_ANYWHERE: tuple[Condition, ...] = ("handshake", "retransmits", "stuck_threads", "cpu_contention")
_OF_CODE: tuple[Condition, ...] = (
    *_ANYWHERE,
    *("exception", "bad_setting", "bad_timestamp", "throttled"),
    *("busy_thread", "memory_pressure", "no_threads"),
)
_BY_KIND: dict[str, tuple[Condition, ...]] = {
    "consumer": (*_OF_CODE, *("stuck_message", "rebalancing", "unreadable") * 2),
    "database": (*_ANYWHERE, "lock_wait", "deadlock", "busy_thread", "memory_pressure"),
    "cache": (*_ANYWHERE, "evicting"),
    "broker": (*_ANYWHERE, "under_replicated", "many_topics", "memory_pressure"),
    "pipeline": ("exception", "bad_setting", "lock_wait"),
    "runner": ("cpu_contention", "retransmits"),
}
_OF_CALLS: tuple[Condition, ...] = (
    "call_denied",
    "call_garbled",
    "call_heavy",
    "call_refused",
    "call_handshake",
)
_OF_CALLS_TO: dict[str, tuple[Condition, ...]] = {
    "service": (*_OF_CALLS, "call_throttled"),
    "database": (*_OF_CALLS, "call_deadlock", "connection_held"),
    "broker": (*_OF_CALLS, "call_fenced"),
}
ABOUT_CALLS = 0.35  # share of the quirks of a service that makes any


def quirks(scene: Scene, component: Component, now: Gauges) -> list[Notice]:
    if not scene.sight.quirks:
        return []
    draws = Draws(scene.key, QUIRK_STREAMS + component.index)
    count = int(scene.sight.quirks + draws.share())
    return [_quirk(scene, component, now, draws) for _ in range(count)]


def _quirk(scene: Scene, component: Component, now: Gauges, draws: Draws) -> Notice:
    """Its figures are those of a healthy service."""
    if component.dependencies and draws.share() < ABOUT_CALLS:
        callee = scene.system.links[draws.choice(draws.choice(list(component.dependencies.values())))].callee
        condition = draws.choice(_OF_CALLS_TO.get(callee.component.spec.kind, _OF_CALLS))
        return condition, {
            "peer": callee.component.name,
            "operation": callee.name,
            "ms": round(draws.between(2, 90)),
        }
    condition = draws.choice(_BY_KIND.get(component.spec.kind, _OF_CODE))
    limit = threads_of(scene, component) if condition == "stuck_threads" else round(draws.between(5, 50))
    return condition, {
        "ms": round(draws.between(20, 400)),
        "seconds": round(draws.between(1, 900)),
        "used": round(draws.between(40, 400) if condition == "many_topics" else draws.between(1, 3)),
        "limit": limit,
        "pct": round(now.memory_pct),
    }
