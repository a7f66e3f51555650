"""A world, a clock and actions, with no goal. It turns an action into a move, and the outcome into words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from incident_env.episode.actions import ACTION_TYPES, ALL, COMMANDS, SHELL, Action, BadAction
from incident_env.episode.meanings import MEANINGS, SURVEYS
from incident_env.errors import unknown_name
from incident_env.rules.moves import LONGEST_TICKS, MAX_REPLICAS, Move, Verb, make
from incident_env.rules.table import WAIT_S
from incident_env.views.text import Data, command_text, wait_text
from incident_env.world.scene import Scene
from incident_env.world.system import Component

if TYPE_CHECKING:
    from incident_env.episode.rounds import Referee

_WAIT = Move(Verb.WAIT.value)


class View(NamedTuple):
    message: str
    data: Data


class Sandbox:
    def __init__(
        self,
        scene: Scene,
        action_types: Sequence[str] = tuple(ACTION_TYPES),
        service_alerts: Sequence[str] = (),
        *,
        observe_only: bool = False,
    ) -> None:
        self.scene = scene
        self._action_types, self._observe_only = action_types, observe_only
        if SHELL in action_types:  # any other has no cluster, and loads none of its code
            from incident_env.kube.cluster import Cluster

            self.cluster = Cluster(scene, service_alerts)
            self.cluster.observe_only = observe_only

    def play(self, action: Action) -> View:
        """Play an action that nobody grades."""
        if action.action_type in COMMANDS:
            self.check_command(action)
            data = self.run(action)
            return View(command_text(data), data)
        move = self.prepare(action)
        self.scene.history.reserve(self.scene.tick + LONGEST_TICKS)
        make(self.scene.world, move, self.scene.history.frames)
        return self.view(action)

    def check_command(self, action: Action) -> None:
        if SHELL not in self._action_types:
            raise BadAction(f"{action.action_type} needs an episode that was started with interface='shell'")
        from incident_env.episode import commands

        commands.check(action)

    def run(self, action: Action, referee: "Referee | None" = None) -> Data:
        """Play a command that has been checked."""
        from incident_env.episode import commands, rounds

        return commands.play(action, rounds.Round(self.cluster, referee or rounds.Referee(self.scene)))

    def prepare(self, action: Action) -> Move:
        """The move that an action comes down to."""
        if not action.action_type:
            raise BadAction(f"action_type is missing: choose from {', '.join(self._action_types)}")
        if action.action_type not in self._action_types:
            raise BadAction(unknown_name("action_type", action.action_type, self._action_types))
        if action.action_type == "wait":
            return _WAIT
        if self._observe_only and ACTION_TYPES[action.action_type].role == "remedy":
            raise BadAction(f"403 Forbidden: {action.action_type} is a change, and you may only observe")
        meaning, kinds = MEANINGS[action.action_type], ACTION_TYPES[action.action_type].kinds
        if not action.target:
            raise BadAction(f"{action.action_type} needs a target: the name of a service")
        if action.target == ALL:
            if not ACTION_TYPES[action.action_type].surveys:
                raise BadAction(f"{action.action_type} takes one service, not '{ALL}'")
            return meaning.move
        component = self.component(action.target)
        if kinds and component.spec.kind not in kinds:
            needs = f"{action.action_type} needs {' or '.join(map(_one, kinds))}"
            raise BadAction(f"{needs}, and {component.name} is {_one(component.spec.kind)}")
        verb, _, aspect, value = meaning.move
        if action.replicas and action.action_type == "scale_service":
            value = _replicas(action.replicas)
        return Move(verb, component.index, aspect, value)

    def view(self, action: Action) -> View:
        """What the agent sees once the action's move has been made."""
        if action.action_type == "wait":
            data: Data = {"waited_s": WAIT_S}
            return View(wait_text(data), data)
        meaning = MEANINGS[action.action_type]
        if action.target == ALL:
            data = SURVEYS[action.action_type](self.scene)
        else:
            data = meaning.read(self.scene, self.component(action.target))
        return View(meaning.write(data), data)

    def component(self, name: str) -> Component:
        components = self.scene.system.components
        if name not in components:
            raise BadAction(unknown_name("service", name, components))
        return components[name]


def _one(kind: str) -> str:
    return f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"


def _replicas(text: str) -> float:
    if not text.isdecimal() or int(text) > MAX_REPLICAS:
        raise BadAction(f"replicas must be a whole number from 0 to {MAX_REPLICAS}, not '{text}'")
    return float(text)
