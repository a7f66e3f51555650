"""What the author of a service's latest release or config change said of it."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import BY_THE_OPERATOR, Service
from incident_env.engine.tables import Table, array
from incident_env.world.names import mark
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_REVISION = Spec.REVISION.value


def summary(scene: Scene, services: Table[Service], component: Component, field: Spec) -> str:
    """`services` are the scene's own, or those of its past."""
    release = field == _REVISION
    if (note := array(services)["release_note" if release else "config_note"].item(component.index)) >= 0:
        return str(scene.sight.change_notes[note])
    if note == BY_THE_OPERATOR:
        return "Changed by the operator on call"
    harmless = component.runtime.changes.revision if release else component.runtime.changes.config
    return harmless[(mark(scene.key, component.name) >> 8 * field) % len(harmless)]
