"""What an orchestrator knows of a service: its pods and its release."""

from typing import Any

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import Exit
from incident_env.engine.tables import array
from incident_env.telemetry.vitals import status
from incident_env.world.names import pod_names, template_hash, version
from incident_env.world.scene import Scene
from incident_env.world.system import Component

MAX_PODS_SHOWN = 8  # of each replica group

_EXITS: dict[int, str | None] = {
    Exit.NEVER: None,
    Exit.ERROR: "Error",
    Exit.OUT_OF_MEMORY: "OOMKilled",
    Exit.NODE_LOST: "NodeLost",
}


def health(scene: Scene, component: Component) -> dict[str, Any]:
    tick = scene.tick
    groups = scene.history.groups(tick, component.groups)
    pods: list[dict[str, Any]] = []
    for place, group in enumerate(groups):
        template, shown = template_hash(scene, component, groups, place), min(group.count, MAX_PODS_SHOWN)
        running = version(scene, component, group.revision)
        waiting = "CrashLoopBackOff" if group.restarts else "Starting"
        waiting = "Unknown" if group.last_exit == Exit.NODE_LOST else waiting
        pods += [
            {
                "name": name,
                "state": "Running" if ordinal < group.ready else waiting,
                "version": running,
                "restarts": group.restarts,
                "last_exit": _EXITS[group.last_exit],
            }
            for ordinal, name in enumerate(
                pod_names(scene, component, template, place, group.generation, shown)
            )
        ]
    return {
        "service": component.name,
        "status": status(scene, component, tick),
        "ready": sum(group.ready for group in groups),
        "replicas": sum(group.count for group in groups),
        "usual_replicas": round(array(scene.world.services)["usual_replicas"].item(component.index)),
        "pods": pods,
        "release": release(scene, component),
    }


def release(scene: Scene, component: Component) -> dict[str, Any]:
    """The release that the spec asks for, and the one that a rollback would return to."""
    services = array(scene.world.services)
    revision = int(services["spec"].item(component.index, Spec.REVISION))
    return {
        "version": version(scene, component, revision),
        "age_s": round(scene.now_s - services["edited_s"].item(component.index, Spec.REVISION)),
        "previous": version(scene, component, revision - 1) if revision else None,
    }
