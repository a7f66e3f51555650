"""The change log: releases and config changes, guilty and innocent alike."""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.engine.weather import DAY_S
from incident_env.world.change_log import summary
from incident_env.world.scene import Scene
from incident_env.world.system import Component

SURVEY_S = DAY_S  # how far back a listing of all services goes

_KINDS = {Spec.REVISION: "release", Spec.CONFIG: "config"}


def changes(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """The latest change of each kind, to one service or to all."""
    services = scene.wiring.services
    rows = [
        {
            "service": each.name,
            "kind": _KINDS[field],
            "age_s": age_s,
            "summary": summary(scene, services, each, field),
        }
        for age_s, each, field in latest_edits(scene, component, lambda _: _KINDS)
    ]
    return {"service": component.name if component else "all", "changes": rows}


def latest_edits(
    scene: Scene, component: Component | None, fields_of: Callable[[Component], Iterable[Spec]]
) -> list[tuple[int, Component, Spec]]:
    """The age of the last edit of some fields of each spec, the latest first."""
    now_s, edited_s = scene.now_s, array(scene.wiring.services)["edited_s"].item
    edits = [
        (round(age_s), each, field)
        for each in ([component] if component else scene.system.by_index)
        for field in fields_of(each)
        if (age_s := now_s - edited_s(each.index, field)) < SURVEY_S or component
    ]
    return sorted(edits, key=itemgetter(0))
