"""What a remedy reports once its time has passed: what it did, and never whether that was right."""

from incident_env.catalog.actions import ActionType
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.rules.moves import REMEDY_TICKS
from incident_env.rules.table import QUOTA
from incident_env.views.health import release
from incident_env.views.text import Data
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_NODE, _REVISION, _REPLICAS, _SHED = map(int, (Spec.NODE, Spec.REVISION, Spec.REPLICAS, Spec.SHED))


def outcome(scene: Scene, component: Component, field: int) -> Data:
    data: Data = {"service": component.name}
    if field <= _NODE:
        data["pods_replaced"] = _pods_replaced(scene, component)
    if field == _REVISION:
        latest = release(scene, component)
        data["version"] = latest["version"]
        if latest["previous"] and not data["pods_replaced"] and component.spec.deployed_by:
            data["blocked_by"] = component.spec.deployed_by
    elif field == _REPLICAS:
        data["replicas"] = round(scene.service(component, "spec", field))
        data["quota"] = round(QUOTA * scene.service(component, "usual_replicas"))
    elif field == _SHED:
        data["shed_pct"] = round(100 * scene.service(component, "spec", field), 1)
    return data


def outcome_text(remedy: ActionType, data: Data) -> str:
    if "blocked_by" in data:
        return "{blocked_by} failed to ship the rollback, so {service} stays on {version}.".format_map(data)
    replaced = data.get("pods_replaced")
    wording = remedy.idle if remedy.idle and not replaced else remedy.done
    return wording.format_map({**data, "pods": "1 pod" if replaced == 1 else f"{replaced} pods"})


def _pods_replaced(scene: Scene, component: Component) -> int:
    frames, tick = array(scene.history.frames.groups), scene.tick
    generation, count, groups = frames["generation"].item, frames["count"].item, scene.groups(component)
    replaced = 0
    for each in range(groups.start, groups.stop):
        if generation(tick, each) > generation(tick - REMEDY_TICKS, each):
            replaced += count(tick, each)
    return replaced
