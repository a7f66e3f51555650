"""The change log: releases and config changes, guilty and innocent alike."""

from typing import Any

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component

KEPT_S = 86_400

_KINDS = {"release": Spec.REVISION, "config": Spec.CONFIG}


def changes(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """The latest change of each kind, to one service or to all."""
    ages_s = (scene.now_s - array(scene.world.services)["edited_s"]).tolist()
    rows: list[dict[str, Any]] = [
        {"service": each.name, "kind": kind, "age_s": round(ages_s[each.index][field])}
        for each in ([component] if component else scene.system.components.values())
        for kind, field in _KINDS.items()
        if ages_s[each.index][field] < KEPT_S
    ]
    return {
        "service": component.name if component else "all",
        "changes": sorted(rows, key=lambda row: row["age_s"]),
    }
