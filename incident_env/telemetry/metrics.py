"""A service's dashboard: each figure beside its usual value."""

import math
from typing import Any

from incident_env.catalog.fields import STORES
from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.state import Failure
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.telemetry.connections import connection_limit, open_connections
from incident_env.telemetry.names import version
from incident_env.telemetry.rounding import milliseconds, percent, ratio, tenths
from incident_env.telemetry.vitals import p99_s, traffic, vitals

_THROTTLED_CPU = 0.99  # the kernel stops a container just short of its limit


def dashboard(scene: Scene, component: Component) -> dict[str, Any]:
    tick = scene.tick
    data: dict[str, Any] = {"service": component.name, **figures(scene, component, tick)}
    data["usual"] = figures(scene, component, USUAL)
    data["calls"] = [
        {"service": callee.name, **_call(scene, calls, tick), "usual": _call(scene, calls, USUAL)}
        for callee, calls in component.dependencies.items()
    ]
    groups = scene.history.groups(tick, component.groups)
    if len({group.revision for group in groups}) > 1:
        data["versions"] = [_version(scene, component, group) for group in groups]
    return data


def figures(scene: Scene, component: Component, tick: int) -> dict[str, float]:
    now, spec = vitals(scene, component, tick), component.spec
    shown = {
        "request_rate": tenths(now.rate),
        "error_rate": ratio(now.error),
        "latency_p99_ms": milliseconds(p99_s(now)),
        "cpu_pct": percent(min(now.cpu, _THROTTLED_CPU)),
        "memory_pct": percent(now.memory),
    }
    if spec.kind in STORES:
        shown["active_connections"] = open_connections(scene, component, now, tick)
        shown["max_connections"] = connection_limit(component, now)
    else:
        shown["threads_active"] = round(now.threads * spec.threads)
        shown["threads_max"] = spec.threads
        shown["throttled_rate"] = _rate_of(now, Failure.THROTTLED)
        shown["tls_error_rate"] = _rate_of(now, Failure.HANDSHAKE)
        shown["clock_offset_s"] = round(now.clock_offset_s)
        if component.pool_peer:
            shown["active_connections"] = math.ceil(now.pool * spec.pool * now.ready)
            shown["max_connections"] = spec.pool * now.count
    if spec.kind == "database":
        shown["disk_pct"] = percent(now.disk)
        shown["lock_wait_ms"] = milliseconds(now.lock_wait_s)
    elif spec.kind == "cache":
        shown["cache_miss_rate"] = ratio(1.0 - now.hit_rate)
    elif spec.kind == "consumer":
        shown["queued_messages"] = round(now.backlog)
    shown["restarts"] = now.restarts
    return shown


def _rate_of(now: GroupFrame, failure: Failure) -> float:
    """Requests a second that are turned away at the door in one way."""
    return tenths(now.rate * now.refused) if now.failures & failure else 0.0


def _call(scene: Scene, calls: list[int], tick: int) -> dict[str, float]:
    rate, error, latency_s = traffic(scene, calls, tick)
    return {"request_rate": tenths(rate), "error_rate": ratio(error), "latency_ms": milliseconds(latency_s)}


def _version(scene: Scene, component: Component, group: GroupFrame) -> dict[str, Any]:
    return {
        "version": version(scene, component, group.revision),
        "pods": group.count,
        "error_rate": ratio(group.error),
        "latency_p99_ms": milliseconds(p99_s(group)),
    }
