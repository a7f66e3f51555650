"""The endpoints that list services, their operations, and who calls whom."""

from collections import Counter
from typing import Any

import numpy as np

from incident_env.backends.forms import BadData
from incident_env.backends.jaeger.parameters import NO_SERVICE, Parameters
from incident_env.backends.jaeger.sampling import sampled_share, traced_services
from incident_env.backends.jaeger.spans import call_name, kind_of
from incident_env.backends.promql.limits import Budget
from incident_env.engine.history import USUAL
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.telemetry.sight import lacks
from incident_env.world.past import OLDEST_TICK
from incident_env.world.scene import Scene

_DAY_MS = 86_400_000


def services(scene: Scene) -> list[str]:
    return sorted(each.name for each in scene.system.by_index if not lacks(scene, each, "traces"))


def operation_names(scene: Scene, service: str) -> list[str]:
    return sorted({name for name, _ in _operations(scene, service)})


def operations(scene: Scene, parameters: Parameters) -> list[dict[str, str]]:
    if not (service := parameters.text("service")):
        raise BadData(NO_SERVICE)
    found = sorted(_operations(scene, service))
    return [
        {"name": name, "spanKind": kind} for name, kind in found if parameters.text("spanKind") in ("", kind)
    ]


def _operations(scene: Scene, service: str) -> set[tuple[str, str]]:
    component = scene.system.components.get(service)
    if not component or lacks(scene, component, "traces"):
        return set()
    callees = [scene.system.links[call].callee for calls in component.dependencies.values() for call in calls]
    served = {(each.name, kind_of(each, at_callee=True)) for each in component.endpoints}
    return served | {(call_name(each), kind_of(each, at_callee=False)) for each in callees}


def dependencies(scene: Scene, parameters: Parameters) -> list[dict[str, Any]]:
    """The counts are those to be expected of the sample, with the usual rates for the past."""
    now_ms, end_ms = int(1000 * (scene.start_unix_s + scene.now_s)), parameters.whole("endTs")
    end_ms = now_ms if end_ms is None else end_ms
    start_ms = end_ms - (parameters.whole("lookback") or _DAY_MS)
    after, last = ((each - 1000 * scene.start_unix_s) // int(1000 * TICK_S) for each in (start_ms, end_ms))
    first, last = max(after + 1, OLDEST_TICK), min(last, scene.tick)
    calls, own = array(scene.history.frames.calls), range(max(first, 0), max(last + 1, 0))
    Budget().spend(len(scene.system.links), len(own) // 10)
    frames = calls[own.start : own.stop]
    rates = (frames["rate"] * (1.0 - frames["unsent"])).sum(axis=0, dtype=np.float64)
    rates += calls["rate"][USUAL] * len(range(first, min(last + 1, 0)))
    counts, traced = Counter[tuple[str, str]](), traced_services(scene)
    for link, count in zip(scene.system.links, (rates * TICK_S * sampled_share(scene)).tolist(), strict=True):
        caller, callee = link.caller.component, link.callee.component
        if traced[caller.index] and traced[callee.index] and caller is not callee:
            counts[caller.name, callee.name] += round(count)
    return [
        {"parent": parent, "child": child, "callCount": count}
        for (parent, child), count in sorted(counts.items())
        if count > 0
    ]
