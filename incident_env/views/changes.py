"""The change log: releases and config changes, guilty and innocent alike."""

from collections.abc import Callable, Mapping
from typing import Any

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.telemetry.thresholds import CHANGES_KEPT_S
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_KINDS = {Spec.REVISION: "release", Spec.CONFIG: "config"}


def changes(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """The latest change of each kind, to one service or to all."""
    rows = latest_edits(scene, component, "kind", lambda _: _KINDS)
    return {"service": component.name if component else "all", "changes": rows}


def latest_edits(
    scene: Scene, component: Component | None, key: str, labels_of: Callable[[Component], Mapping[Spec, str]]
) -> list[dict[str, Any]]:
    """A row for each labelled field of a spec whose last edit is still kept, the latest first."""
    ages_s = (scene.now_s - array(scene.world.services)["edited_s"]).tolist()
    rows: list[dict[str, Any]] = [
        {"service": each.name, key: label, "age_s": round(ages_s[each.index][field])}
        for each in ([component] if component else scene.system.components.values())
        for field, label in labels_of(each).items()
        if ages_s[each.index][field] < CHANGES_KEPT_S
    ]
    return sorted(rows, key=lambda row: row["age_s"])
