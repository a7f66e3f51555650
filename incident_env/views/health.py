"""What an orchestrator knows of a service: its pods, their nodes and its release."""

from typing import Any

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import Exit
from incident_env.telemetry.gauges import STATUSES
from incident_env.telemetry.vitals import gauge_rows
from incident_env.world.names import hash_of, node_name_of, pod_name, rollout_of, version
from incident_env.world.pods import pods_at, tenant_now
from incident_env.world.scene import Scene
from incident_env.world.system import Component

MAX_PODS_SHOWN = 8  # of each replica group

_REVISION, _NODE_LOST = Spec.REVISION.value, Exit.NODE_LOST.value
_EXITS = {Exit.ERROR.value: "Error", Exit.OUT_OF_MEMORY.value: "OOMKilled", _NODE_LOST: "NodeLost"}


def health(scene: Scene, component: Component) -> dict[str, Any]:
    tick = scene.tick
    groups = scene.group_frames(component, tick)
    pods: list[dict[str, Any]] = []
    rollout = rollout_of(groups)
    # A kubelet counts a restart only once the container has been started again.
    states = pods_at(scene, component, tick) if scene.tenancy else ()
    backing_off = [state.pod.slot for state in states if state.started_s is None]
    for group in groups:
        template = hash_of(scene, component, rollout, group.revision)
        running = version(scene, component, group.revision)
        waiting = "CrashLoopBackOff" if group.restarts else "Starting"
        waiting = "Unknown" if group.last_exit == _NODE_LOST else waiting
        for slot in range(group.first_slot, group.first_slot + min(group.count, MAX_PODS_SHOWN)):
            old_restarts = group.old_restarts if slot == 0 else 0
            old_exit = "OOMKilled" if old_restarts else None
            tenant = tenant_now(scene, component, slot)
            pods.append(
                {
                    "name": tenant.name
                    if tenant
                    else pod_name(scene, component, template, slot, group.generation),
                    "state": "Running" if slot - group.first_slot < group.ready else waiting,
                    "version": running,
                    "restarts": group.restarts + old_restarts - (slot in backing_off),
                    "last_exit": _EXITS.get(group.last_exit, old_exit),
                    "last_exit_is_old": bool(old_restarts and not group.last_exit),
                    "node": tenant.node if tenant else node_name_of(scene, component, group, slot),
                }
            )
    status, ready, replicas = next(gauge_rows(scene, component, tick))[:3]
    return {
        "service": component.name,
        "status": STATUSES[status],
        "ready": ready,
        "replicas": replicas,
        "usual_replicas": round(scene.service(component, "usual_replicas")),
        "pods": pods,
        "release": release(scene, component),
    }


def release(scene: Scene, component: Component) -> dict[str, Any]:
    """The release that the spec asks for, and the one that a rollback would return to."""
    revision = int(scene.service(component, "spec", _REVISION))
    return {
        "version": version(scene, component, revision),
        "age_s": round(scene.now_s - scene.service(component, "edited_s", _REVISION)),
        "previous": version(scene, component, revision - 1) if revision else None,
    }
