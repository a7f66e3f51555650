"""What a database or a cache says about itself when it is queried."""

from typing import Any

from incident_env.catalog.conditions import Condition
from incident_env.engine.conditions import EVICTING_ABOVE
from incident_env.engine.frames import CallFrame
from incident_env.engine.history import USUAL
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.vitals import vitals
from incident_env.world.scene import Scene
from incident_env.world.system import Component, Endpoint

ROWS_PER_CPU_MS = 40
_DEADLOCK = Condition.DEADLOCK.value


def activity(scene: Scene, store: Component) -> dict[str, Any]:
    tick = scene.tick
    now = vitals(scene, store, tick)
    if not now.ready:
        return {"service": store.name, "reachable": False}
    frames = {client: [scene.call(tick, call) for call in calls] for client, calls in store.clients.items()}
    burdened = any(frame.request_size for each in frames.values() for frame in each)
    return {
        "service": store.name,
        "reachable": True,
        "active_connections": now.clients_active,
        "max_connections": now.clients_max,
        "stale_connections": now.clients_stale,
        **(_database(scene, store, now, burdened) if store.spec.kind == "database" else _cache(now)),
        "clients": [_client(scene, store, now, client, each) for client, each in frames.items()],
    }


def _client(
    scene: Scene, store: Component, now: Gauges, client: Component, frames: list[CallFrame]
) -> dict[str, Any]:
    arriving = sum([frame.rate * (1.0 - frame.unsent) for frame in frames])
    burdens = any(frame.request_size for frame in frames)
    leaked = vitals(scene, client, scene.tick).pool_leaked if client.pool_peer is store else 0
    return {
        "service": client.name,
        "request_rate": round(arriving, 1),
        "idle_in_transaction": leaked + (newly_idle(scene, store, now) if burdens else 0),
        **({"blocking": waiting_for_locks(now) * burdens} if store.spec.kind == "database" else {}),
    }


def newly_idle(scene: Scene, store: Component, now: Gauges) -> int:
    """Those of its idle connections that are not its usual strays'."""
    return max(now.clients_stale - vitals(scene, store, USUAL).clients_stale, 0)


def waiting_for_locks(now: Gauges) -> int:
    return min(round(now.request_rate * now.lock_wait_ms / 1000), now.clients_active)


def _database(scene: Scene, store: Component, now: Gauges, by_a_client: bool) -> dict[str, Any]:
    tick = scene.tick
    groups = scene.group_frames(store, tick) if now.conditions >> _DEADLOCK & 1 else []
    locked = [each for each in groups if each.conditions >> _DEADLOCK & 1]
    aborted = sum(each.rate * float(each.shares[_DEADLOCK]) for each in locked)
    statements = [
        {
            "statement": endpoint.name,
            **_statement(scene, endpoint, tick, now.cpu_per_request),
            "usual": _statement(scene, endpoint, USUAL, 1.0),
        }
        for endpoint in store.endpoints
    ]
    return {
        "waiting_for_locks": waiting_for_locks(now),
        "blocked_by_no_client": 0
        if by_a_client or any(each.failed_writes for each in locked)
        else waiting_for_locks(now),
        "deadlocks_per_min": round(aborted * 60, 1),
        "disk_pct": now.disk_pct,
        "statements": sorted(statements, key=lambda row: -row["request_rate"] * row["mean_ms"]),
    }


def _statement(scene: Scene, endpoint: Endpoint, tick: int, cpu_per_request: float) -> dict[str, Any]:
    frame = scene.operation(tick, endpoint.index)
    return {
        "request_rate": round(frame.rate * 10) / 10,
        "mean_ms": round(frame.latency_s * 10_000) / 10,
        "rows_read": round(1000 * frame.work_s * ROWS_PER_CPU_MS * cpu_per_request),
    }


def _cache(now: Gauges) -> dict[str, Any]:
    evicting = now.memory_pct > 100 * EVICTING_ABOVE
    return {
        "memory_pct": now.memory_pct,
        "cache_miss_rate": now.cache_miss_rate,
        "evictions_per_s": round(now.request_rate * now.cache_miss_rate, 1) if evicting else 0.0,
    }
