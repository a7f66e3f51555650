"""A world, a clock and actions, with no goal. It turns an action into a move, and the outcome into words."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from incident_env.catalog.fields import STORES
from incident_env.catalog.vocabulary import Spec
from incident_env.episode import views
from incident_env.episode.actions import Action
from incident_env.episode.views import Data
from incident_env.errors import unknown_name
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.rules.moves import REMEDY_TICKS, Look, Move, Verb, make
from incident_env.telemetry.health import health, release
from incident_env.telemetry.logs import log_lines
from incident_env.telemetry.metrics import dashboard
from incident_env.telemetry.stores import activity


class BadAction(Exception):
    """An action that cannot be played. Its message goes back to the agent."""


class View(NamedTuple):
    message: str
    data: Data


def _logs(scene: Scene, component: Component) -> Data:
    return {"service": component.name, "lines": log_lines(scene, component)}


def _replacement(scene: Scene, component: Component) -> Data:
    """What a remedy did, never whether that was right."""
    before = scene.history.groups(scene.tick - REMEDY_TICKS, component.groups)
    after = scene.history.groups(scene.tick, component.groups)
    return {
        "service": component.name,
        "pods_replaced": sum(
            new.count for old, new in zip(before, after, strict=True) if new.generation > old.generation
        ),
    }


def _rollback(scene: Scene, component: Component) -> Data:
    return _replacement(scene, component) | {"version": release(scene, component)["version"]}


class _Meaning(NamedTuple):
    verb: int
    aspect: int
    read: Callable[[Scene, Component], Data]
    write: Callable[[Data], str]


_LOOK, _CHANGE = Verb.LOOK.value, Verb.CHANGE.value  # kernels take plain numbers much faster than enums
_MEANINGS = {
    "check_health": _Meaning(_LOOK, Look.HEALTH.value, health, views.health_text),
    "check_metrics": _Meaning(_LOOK, Look.METRICS.value, dashboard, views.metrics_text),
    "read_logs": _Meaning(_LOOK, Look.LOGS.value, _logs, views.logs_text),
    "run_db_query": _Meaning(_LOOK, Look.QUERY.value, activity, views.query_text),
    "restart_service": _Meaning(_CHANGE, Spec.PROCESS.value, _replacement, views.restart_text),
    "rollback_deployment": _Meaning(_CHANGE, Spec.REVISION.value, _rollback, views.rollback_text),
}


class Sandbox:
    def __init__(self, scene: Scene, action_types: Sequence[str] = tuple(_MEANINGS)) -> None:
        self.scene = scene
        self._action_types = action_types

    def play(self, action: Action) -> View:
        """Play an action that nobody grades."""
        move = self.prepare(action)
        self.scene.history.reserve(self.scene.tick + REMEDY_TICKS)
        make(self.scene.world, move, self.scene.history.frames)
        return self.view(action)

    def prepare(self, action: Action) -> Move:
        """The move that an action comes down to."""
        if not action.action_type:
            raise BadAction(f"action_type is missing: choose from {', '.join(self._action_types)}")
        if action.action_type not in self._action_types:
            raise BadAction(unknown_name("action_type", action.action_type, self._action_types))
        if not action.target:
            raise BadAction(f"{action.action_type} needs a target: the name of a service")
        component = self.component(action.target)
        if action.action_type == "run_db_query" and component.spec.kind not in STORES:
            raise BadAction(f"run_db_query needs a database or a cache, and {component.name} is neither")
        meaning = _MEANINGS[action.action_type]
        return Move(meaning.verb, component.index, meaning.aspect)

    def view(self, action: Action) -> View:
        """What the agent sees once the action's move has been made."""
        meaning = _MEANINGS[action.action_type]
        data = meaning.read(self.scene, self.component(action.target))
        return View(meaning.write(data), data)

    def component(self, name: str) -> Component:
        components = self.scene.system.components
        if name not in components:
            raise BadAction(unknown_name("service", name, components))
        return components[name]
