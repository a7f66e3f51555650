"""The alerts that are firing."""

from collections.abc import Iterator, Sequence

from incident_env.engine.frames import OperationFrame
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.engine.tables import array
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.telemetry.symptoms import LATE_WORK, summary_of
from incident_env.telemetry.vitals import p99_s
from incident_env.world.scene import Scene
from incident_env.world.system import Endpoint

SERVICE_ALERT_ABOVE = 0.9

_RESOURCES = {"cpu_pct": ("cpu", "CPU"), "memory_pct": ("memory", "memory"), "disk_pct": ("disk", "disk")}


def alerts(scene: Scene, service_alerts: Sequence[str] = ()) -> list[dict[str, str]]:
    """Objectives missed at the entry points, and any service that is short of one of `service_alerts`."""
    firing = list(_by_route(scene) if scene.sight.by_route else _by_gateway(scene))
    tick = scene.tick
    if not firing and array(scene.world.clock)["hurt_ticks"].item():  # only a queue's lag is left
        firing.append({"service": scene.system.entries[0].component.name, "summary": LATE_WORK})
    for figure in service_alerts:
        field, label = _RESOURCES[figure]
        of_groups = array(scene.history.frames.groups)[field][tick].tolist()
        for component in scene.system.components.values():
            used = max(of_groups[component.groups])
            if used > SERVICE_ALERT_ABOVE:
                shown = min(used, THROTTLED_CPU) if field == "cpu" else used
                firing.append({"service": component.name, "summary": f"{label} at {shown:.0%}"})
    return firing


def _missed(scene: Scene) -> Iterator[tuple[Endpoint, OperationFrame, bool, bool]]:
    """Each entry point with its figures, whether it fails too often, and whether it is too slow."""
    tick, late = scene.tick, array(scene.world.operations)["late"]
    for entry in scene.system.entries:
        now = scene.history.operation(tick, entry.index)
        failing = now.error > scene.system.objectives.error_rate
        yield entry, now, failing, late.item(entry.index) > LATE_OBJECTIVE


def _by_route(scene: Scene) -> Iterator[dict[str, str]]:
    for entry, now, failing, slow in _missed(scene):
        if failing or slow:
            symptoms = summary_of(now.rate, now.rate * now.error * failing, p99_s(now) if slow else 0.0)
            yield {"service": entry.component.name, "summary": f"{entry.name}: {symptoms}"}


def _by_gateway(scene: Scene) -> Iterator[dict[str, str]]:
    """Which routes suffer would tell a learner which service is behind them, without a single look."""
    totals: dict[str, list[float]] = {}
    for entry, now, failing, slow in _missed(scene):
        total = totals.setdefault(entry.component.name, [0.0, 0.0, 0.0])
        total[0] += now.rate
        total[1] += now.rate * now.error * failing
        total[2] = max(total[2], p99_s(now) if slow else 0.0)
    for name, (rate, failures, slowest_s) in totals.items():
        if failures or slowest_s:
            yield {"service": name, "summary": summary_of(rate, failures, slowest_s)}
