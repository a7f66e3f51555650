"""What a process can notice about itself and its calls. Logs are keyed on these, never on a fault."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from incident_env.catalog.runtime import Condition
from incident_env.engine.frames import GroupFrame
from incident_env.engine.harm import LATENCY_SLACK_S, slow_above_s
from incident_env.engine.history import USUAL
from incident_env.engine.queues import (
    CLOCK_LEEWAY_S,
    LONGEST_PAUSE_S,
    NOTICEABLE,
    PRESSURE_FROM,
    TOPICS_PER_WORK,
)
from incident_env.engine.state import Exit, Failure
from incident_env.engine.tables import array
from incident_env.telemetry.gauges import QUIET_RATE
from incident_env.telemetry.thresholds import BUSY_WORK, EVICTING_ABOVE, MANY_LEAKED
from incident_env.telemetry.vitals import vitals
from incident_env.world.names import version
from incident_env.world.scene import Scene
from incident_env.world.system import Component, Link

_BAD_PAYLOAD, _DENIED, _FENCED = Failure.BAD_PAYLOAD.value, Failure.DENIED.value, Failure.FENCED.value
_HEAVY = 3.0  # times the usual size of a request

# Failures that need no figures to be told.
_PLAIN: dict[Failure, Condition] = {
    Failure.EXCEPTION: "exception",
    Failure.BAD_SETTING: "bad_setting",
    Failure.HANDSHAKE: "handshake",
    Failure.DEADLOCK: "deadlock",
    Failure.DISK_FULL: "disk_full",
    Failure.STUCK: "stuck_message",
    Failure.CPU_TAKEN: "cpu_contention",
    Failure.PACKETS_LOST: "retransmits",
    Failure.NO_THREADS: "no_threads",
    Failure.REBALANCING: "rebalancing",
    Failure.UNREADABLE: "unreadable",
    Failure.UNDER_REPLICATED: "under_replicated",
}
# What a caller is told when its callee fails so. Of any other failure it learns only that there was one.
_PASSED_ON: dict[Failure, Condition] = {
    Failure.DOWN: "call_refused",
    Failure.HANDSHAKE: "call_handshake",
    Failure.THROTTLED: "call_throttled",
    Failure.BAD_TIMESTAMP: "call_denied",
    Failure.DEADLOCK: "call_deadlock",
    Failure.DISK_FULL: "call_disk_full",
}


Notice = tuple[Condition, dict[str, object]]  # with the fields that its wordings may use


def notices(scene: Scene, component: Component, tick: int) -> list[Notice]:
    """At most one for each condition and peer."""
    found: dict[tuple[Condition, object], Notice] = {}
    groups = scene.history.groups(tick, component.groups)
    for group in groups:
        for condition, fields in of_group(scene, component, group):
            fields["version"] = version(scene, component, group.revision)
            found[condition, None] = condition, fields
    if any(group.ready for group in groups):
        failures = reduce(or_, [group.failures for group in groups])
        for callee, calls in component.dependencies.items():
            for condition, fields in of_calls(scene, callee, calls, tick, failures):
                found[condition, callee] = condition, fields
    return list(found.values())


def of_group(scene: Scene, component: Component, group: GroupFrame) -> Iterator[Notice]:
    """What its pods notice about themselves."""
    return _of_pods(scene, component, group) if group.ready else _of_exit(group)


def _of_exit(group: GroupFrame) -> Iterator[Notice]:
    if group.last_exit in (Exit.ERROR, Exit.OUT_OF_MEMORY):
        yield "crashed" if group.last_exit == Exit.ERROR else "out_of_memory", {}


def threads_of(scene: Scene, component: Component) -> int:
    return int(array(scene.world.services)["threads"].item(component.index))


def _of_pods(scene: Scene, component: Component, group: GroupFrame) -> Iterator[Notice]:
    if group.failures:
        yield from _of_failures(scene, component, group)
    spec = component.spec
    if group.work > BUSY_WORK and spec.kind == "broker":
        yield "many_topics", {"used": round(group.work * TOPICS_PER_WORK)}
    elif group.work > BUSY_WORK:
        heaviest = max(component.endpoints, key=lambda op: (not op.spec.writes, op.spec.cpu_ms))
        yield "busy_thread", {"ms": round(group.latency_s * 1000), "operation": heaviest.name}
    if group.leaked_threads > MANY_LEAKED and not group.failures & Failure.NO_THREADS:
        threads = threads_of(scene, component)
        yield "stuck_threads", {"used": round(group.leaked_threads * threads), "limit": threads}
    if component.pool_peer and group.leaked_connections > MANY_LEAKED:
        yield "connection_held", {"peer": component.pool_peer.name}
    if group.memory > (EVICTING_ABOVE if spec.kind == "cache" else PRESSURE_FROM):
        figures = {
            "pct": round(group.memory * 100),
            "ms": round(min(group.latency_s, LONGEST_PAUSE_S) * 1000),
        }
        yield "evicting" if spec.kind == "cache" else "memory_pressure", dict(figures)
    if group.lock_wait_s > 0.0:
        yield "lock_wait", {"ms": round(group.lock_wait_s * 1000)}
    if group.idle_work > 0.5 and not group.failures & Failure.CPU_TAKEN:
        yield "background_work", {}


def _of_failures(scene: Scene, component: Component, group: GroupFrame) -> Iterator[Notice]:
    yield from ((condition, {}) for failure, condition in _PLAIN.items() if group.failures & failure)
    if group.failures & Failure.QUEUE_FULL:
        yield "queue_full", dict.fromkeys(("used", "limit"), threads_of(scene, component))
    if group.failures & Failure.POOL_EMPTY and component.pool_peer:
        pool = int(array(scene.world.services)["pool"].item(component.index)) * group.ready
        yield "pool_empty", {"peer": component.pool_peer.name, "used": pool, "limit": pool}
    if group.failures & Failure.THROTTLED:
        yield "throttled", {"limit": round(group.rate * (1.0 - group.refused))}
    if group.failures & Failure.BAD_TIMESTAMP:
        yield "bad_timestamp", {"seconds": round(abs(group.clock_offset_s) - CLOCK_LEEWAY_S)}


def of_calls(scene: Scene, callee: Component, calls: list[int], tick: int, own: int) -> Iterator[Notice]:
    """`own` is the caller's failures."""
    denied, fenced = own & _DENIED, own & _FENCED and callee.spec.kind == "broker"
    history, factor = scene.history, scene.system.objectives.latency_factor
    theirs = array(history.frames.groups)["failures"][tick, callee.groups].tolist()
    garbled = reduce(or_, theirs) & _BAD_PAYLOAD
    for index in calls:
        link, call = scene.system.links[index], history.call(tick, index)
        if call.rate < QUIET_RATE:
            continue
        if call.request_size > _HEAVY:
            yield "call_heavy", _about(link, call.latency_s * 1000)
        if fenced or denied or garbled:
            why: Condition = "call_fenced" if fenced else "call_denied" if denied else "call_garbled"
            yield why, _about(link, call.latency_s * 1000)
        elif call.timeouts > max(NOTICEABLE, call.error / 4):
            yield "call_timeout", _about(link, 1000 * array(scene.world.calls)["limit_s"].item(index))
        elif call.error > NOTICEABLE:
            # If the callee failed none, the call was never sent, and the pool says so itself.
            if history.operation(tick, link.callee.index).error > NOTICEABLE:
                yield _told(vitals(scene, callee, tick).failures), _about(link, call.latency_s * 1000)
        elif call.latency_s > LATENCY_SLACK_S and call.latency_s > slow_above_s(
            history.call(USUAL, index).latency_s, factor
        ):
            yield "call_slow", _about(link, call.latency_s * 1000)
    cache = history.groups(tick, callee.groups)[0] if callee.spec.kind == "cache" else None
    if cache and cache.ready and cache.hit_rate < callee.spec.hit_rate / 2:
        yield "cache_misses", {"peer": callee.name, "pct": round(100 - cache.hit_rate * 100)}


def _told(failures: int) -> Condition:
    return next((condition for failure, condition in _PASSED_ON.items() if failures & failure), "call_failed")


def _about(link: Link, ms: float) -> dict[str, object]:
    return {"peer": link.callee.component.name, "operation": link.callee.name, "ms": round(ms)}
