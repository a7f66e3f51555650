"""A digest of a service's latest log lines: what it has noticed, among its ordinary traffic."""

from typing import Any

from incident_env.telemetry.logs import digest
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.wording import worded
from incident_env.world.dates import timestamp
from incident_env.world.scene import Scene
from incident_env.world.system import Component


def logs(scene: Scene, component: Component) -> dict[str, Any]:
    data = {"service": component.name, "time": timestamp(scene, scene.now_s)}
    if lacks(scene, component, "logs"):
        return data | {"lines": [], "uncollected": True}
    entries = worded(scene, component, digest(scene, component))
    return data | {"lines": [line for _, entry in entries for line in entry.split("\n")]}
