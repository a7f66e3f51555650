"""What a database or a cache says about itself when it is queried."""

from typing import Any

from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.state import Failure
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component, Endpoint
from incident_env.telemetry.connections import connection_limit, leaked_by, open_connections
from incident_env.telemetry.rounding import milliseconds, percent, ratio, tenths
from incident_env.telemetry.vitals import traffic, vitals

_ROWS_PER_CPU_MS = 40


def activity(scene: Scene, store: Component) -> dict[str, Any]:
    tick = scene.tick
    now = vitals(scene, store, tick)
    if not now.ready:
        return {"service": store.name, "reachable": False}
    data = {
        "service": store.name,
        "reachable": True,
        "active_connections": open_connections(scene, store, now, tick),
        "max_connections": connection_limit(store, now),
        "stale_connections": round(now.leaked_threads * store.spec.threads * now.ready),
    }
    data |= _database(scene, store, now) if store.spec.kind == "database" else _cache(store, now)
    data["clients"] = [
        {
            "service": client.name,
            "request_rate": tenths(traffic(scene, calls, tick).rate),
            "idle_in_transaction": leaked_by(scene, client, store, tick),
        }
        for client, calls in store.clients.items()
    ]
    return data


def _database(scene: Scene, store: Component, now: GroupFrame) -> dict[str, Any]:
    writes = [scene.history.operation(scene.tick, op.index) for op in store.endpoints if op.spec.writes]
    aborted = sum(write.rate * write.error for write in writes) if now.failures & Failure.DEADLOCK else 0.0
    statements = [_statement(scene, endpoint, now) for endpoint in store.endpoints]
    return {
        "waiting_for_locks": round(now.rate * (1.0 - now.refused) * now.lock_wait_s),
        "deadlocks_per_min": round(aborted * 60),
        "disk_pct": percent(now.disk),
        "statements": sorted(statements, key=lambda row: -row["request_rate"] * row["mean_ms"]),
    }


def _statement(scene: Scene, endpoint: Endpoint, now: GroupFrame) -> dict[str, Any]:
    frame = scene.history.operation(scene.tick, endpoint.index)
    usual = scene.history.operation(USUAL, endpoint.index)
    usual_rows = endpoint.spec.cpu_ms * _ROWS_PER_CPU_MS
    return {
        "statement": endpoint.name,
        "request_rate": tenths(frame.rate),
        "mean_ms": milliseconds(frame.latency_s),
        "rows_read": round(usual_rows * now.work),
        "usual": {
            "request_rate": tenths(usual.rate),
            "mean_ms": milliseconds(usual.latency_s),
            "rows_read": round(usual_rows),
        },
    }


def _cache(store: Component, now: GroupFrame) -> dict[str, Any]:
    return {
        "memory_pct": percent(now.memory),
        "cache_miss_rate": ratio(1.0 - now.hit_rate),
        "evictions_per_s": tenths(now.rate * (1.0 - now.hit_rate)) if is_evicting(store, now) else 0.0,
    }


def is_evicting(store: Component, now: GroupFrame) -> bool:
    """A cache that is full makes room for each entry that it lacks."""
    return store.spec.kind == "cache" and now.memory > 0.9
