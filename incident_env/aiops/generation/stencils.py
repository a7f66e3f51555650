"""Log wordings with all filled in but what differs from line to line, so that Polars can do the rest."""

import polars as pl

from incident_env.catalog.runtime import Condition
from incident_env.views.logs import log_style
from incident_env.world.names import setting, version
from incident_env.world.scene import Scene
from incident_env.world.system import Component

# Wordings are printable ASCII, so these stand for nothing else.
_BLANKS = {"date": "\x01", "time": "\x02", "id": "\x03", "ms": "\x04"}
_PROGRESS_PCT = 60  # of background work


class Stencils:
    """A phrase is a condition with its fields, and has a stencil for each of its wordings."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._phrases: dict[object, int] = {}
        self.texts: list[str] = []
        self.firsts: list[int] = []  # of each phrase: its first stencil
        self.counts: list[int] = []

    def phrase(
        self, component: Component, revision: int, condition: Condition, fields: dict[str, object]
    ) -> int:
        fields = {name: value for name, value in fields.items() if name not in _BLANKS}
        key = component.index, revision, condition, *fields.items()
        if key not in self._phrases:
            scene = self._scene
            templates, fixed = log_style(component, scene.sight.held_out_wordings)
            usual = {"version": version(scene, component, revision), "setting": setting(scene, component)}
            filled = fixed | usual | {"pct": _PROGRESS_PCT} | fields | _BLANKS
            self._phrases[key] = len(self.firsts)
            self.firsts.append(len(self.texts))
            self.counts.append(len(templates[condition]))
            self.texts += [template % filled for template in templates[condition]]
        return self._phrases[key]


def filled_in(stencil: pl.Expr, **fields: pl.Expr) -> pl.Expr:
    for name, blank in _BLANKS.items():
        stencil = stencil.str.replace_all(blank, fields[name].cast(pl.String), literal=True)
    return stencil
