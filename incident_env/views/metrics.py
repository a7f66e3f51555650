"""A service's dashboard: each figure beside its usual value."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

from incident_env.catalog.fields import STORES
from incident_env.engine.frames import GroupFrame
from incident_env.telemetry.gauges import THROTTLED_CPU, Gauges
from incident_env.telemetry.sight import lacks, with_peak
from incident_env.telemetry.vitals import call_rows, gauge_rows, p99_s
from incident_env.world.names import version
from incident_env.world.pods import name_in
from incident_env.world.scene import Scene
from incident_env.world.system import Component

ODD = 4.0  # how many times slower or more often failing than the best of its siblings a pod is, to stand out

_EVERYWHERE = (
    "request_rate",
    "error_rate",
    "latency_p99_ms",
    "cpu_pct",
    "cpu_per_request",
    "memory_pct",
    "restarts",
)
_OF_APPLICATIONS = (
    "heap_pct",
    "threads_active",
    "threads_max",
    "throttled_rate",
    "tls_error_rate",
    "clock_offset_s",
)
BY_KIND = {
    "gateway": _OF_APPLICATIONS,
    "service": _OF_APPLICATIONS,
    "job": _OF_APPLICATIONS,
    "registry": _OF_APPLICATIONS,
    "consumer": (*_OF_APPLICATIONS, "queued_messages"),
    "broker": ("heap_pct", "threads_active", "threads_max", "tls_error_rate"),
    "pipeline": ("threads_active", "threads_max"),
    "runner": ("queued_messages",),
    "secret": ("tls_error_rate",),
    "action": ("tls_error_rate",),
    "database": ("heap_pct", "tls_error_rate", "disk_pct", "lock_wait_ms"),
    "cache": ("tls_error_rate", "cache_miss_rate"),
}


def dashboard(scene: Scene, component: Component) -> dict[str, Any]:
    return with_peak(_dashboard, scene, component)


def _dashboard(scene: Scene, component: Component, tick: int) -> dict[str, Any]:
    names, pick = _panels(component.spec.kind, component.pool_peer is not None)
    now, usual = gauge_rows(scene, component, tick)
    data: dict[str, Any] = {"service": component.name, "kind": component.spec.kind}
    data.update(zip(names, pick(now), strict=True))
    data["usual"] = dict(zip(names, pick(usual), strict=True))
    measured = component.dependencies and not lacks(scene, component, "calls")
    data["calls"] = _calls(scene, component, tick) if measured else []
    if component.dependencies and not measured:
        data["calls_unmeasured"] = True
    if (groups := scene.groups(component)).stop - groups.start > 1:
        data |= _breakdown(scene, component, tick)
    return data


@cache
def _panels(kind: str, pooled: bool) -> tuple[tuple[str, ...], Callable[[Any], tuple[float, ...]]]:
    """The names that a kind of service shows, and how to pick their values from a row of gauges."""
    gauges = {name: name for name in _EVERYWHERE + BY_KIND[kind]}
    if kind in STORES:
        gauges |= {"active_connections": "clients_active", "max_connections": "clients_max"}
    elif pooled:
        gauges |= {"active_connections": "pool_active", "max_connections": "pool_max"}
    places = [field.name for field in fields(Gauges)]
    return tuple(gauges), itemgetter(*map(places.index, gauges.values()))


def _calls(scene: Scene, component: Component, tick: int) -> list[dict[str, Any]]:
    rows = call_rows(scene, component, tick)
    return [
        {
            "service": callee.name,
            "kind": callee.spec.kind,
            "request_rate": now[0],
            "error_rate": now[1],
            "latency_ms": now[2],
            "usual": {"request_rate": usual[0], "error_rate": usual[1], "latency_ms": usual[2]},
        }
        for callee, now, usual in zip(component.dependencies, rows, rows, strict=True)
    ]


def _breakdown(scene: Scene, component: Component, tick: int) -> dict[str, Any]:
    """It tells revisions apart while more than one runs, and otherwise shows a pod that stands out."""
    groups = scene.group_frames(component, tick)
    if len({group.revision for group in groups if group.count}) > 1:
        by_revision = {
            each.revision: [g for g in groups if g.revision == each.revision] for each in groups if each.count
        }
        rows = [
            {"version": version(scene, component, revision), "pods": sum(each.count for each in own)}
            | _figures(max(own, key=attrgetter("rate")))
            for revision, own in sorted(by_revision.items())
        ]
        return {"versions": rows}
    best = min((group for group in groups if group.ready), key=_badness, default=None)
    odd = []
    for place, group in enumerate(groups):
        if best and group.ready == 1 and _badness(group) > ODD * _badness(best):
            name = name_in(scene, component, groups, place, group.first_slot)
            odd.append(
                {"pod": name, **_figures(group), "cpu_pct": round(100 * min(group.cpu, THROTTLED_CPU), 1)}
            )
    return {"odd_pods": odd} if odd else {}


def _badness(group: GroupFrame) -> float:
    return (group.latency_s + 0.01) * (group.error + 0.01)


def _figures(group: GroupFrame) -> dict[str, Any]:
    return {"error_rate": round(group.error, 3), "latency_p99_ms": round(1000 * p99_s(group), 1)}
