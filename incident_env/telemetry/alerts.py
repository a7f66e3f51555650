"""The alerts that are firing."""

from collections.abc import Sequence

from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.engine.tables import array
from incident_env.incidents.scene import Scene
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.telemetry.vitals import p99_s

SERVICE_ALERT_ABOVE = 0.9

_RESOURCES = {"cpu_pct": ("cpu", "CPU"), "memory_pct": ("memory", "memory"), "disk_pct": ("disk", "disk")}


def alerts(scene: Scene, service_alerts: Sequence[str] = ()) -> list[dict[str, str]]:
    """Objectives missed at the entry points, and any service that is short of one of `service_alerts`."""
    firing = []
    tick, operations = scene.tick, array(scene.world.operations)
    for entry in scene.system.entries:
        now, missed = scene.history.operation(tick, entry.index), []
        if now.error > scene.system.objectives.error_rate:
            missed.append(f"{now.error:.0%} of {now.rate:.1f} requests a second failing")
        if operations["late"].item(entry.index) > LATE_OBJECTIVE:
            missed.append(f"p99 latency {p99_s(now):.2f}s")
        if missed:
            firing.append({"service": entry.component.name, "summary": f"{entry.name}: {', '.join(missed)}"})
    if not firing and array(scene.world.clock)["hurt_ticks"].item():  # only a queue's lag is left
        summary = "work that users have asked for is being done late"
        firing.append({"service": scene.system.entries[0].component.name, "summary": summary})
    for figure in service_alerts:
        field, label = _RESOURCES[figure]
        of_groups = array(scene.history.frames.groups)[field][tick].tolist()
        for component in scene.system.components.values():
            used = max(of_groups[component.groups])
            if used > SERVICE_ALERT_ABOVE:
                shown = min(used, THROTTLED_CPU) if field == "cpu" else used
                firing.append({"service": component.name, "summary": f"{label} at {shown:.0%}"})
    return firing
