"""A simulation that actions are played on. It turns an action into moves, and the outcome into words."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from incident_env.catalog.actions import ACTION_TYPES, ALL, SHELL
from incident_env.episode.actions import COMMANDS, Action, BadAction
from incident_env.episode.grader import Grade, Grader
from incident_env.episode.moves import MOVES
from incident_env.episode.transition import Gist
from incident_env.errors import unknown_name
from incident_env.rules.moves import MAX_REPLICAS, Move, Verb
from incident_env.rules.table import WAIT_S
from incident_env.views.looks import VIEWS
from incident_env.views.remedies import outcome, outcome_text
from incident_env.views.text import Data, command_text, wait_text
from incident_env.world.simulation import Simulation
from incident_env.world.system import Component, System

if TYPE_CHECKING:
    from incident_env.episode.cluster_grader import ClusterGrader
    from incident_env.episode.rounds import Round
    from incident_env.kube.cluster import Cluster
    from incident_env.shell.session import Session


_LOOK, _WAIT = Verb.LOOK.value, Verb.WAIT.value  # Looking an enum's member up is slow.


@dataclass(slots=True)
class Outcome:
    message: str
    data: Data
    grade: Grade
    gist: Gist | None = None  # of a command


class Sandbox:
    def __init__(
        self,
        simulation: Simulation,
        action_types: tuple[str, ...] = tuple(ACTION_TYPES),
        grader: Grader | None = None,
        *,
        observe_only: bool = False,
    ) -> None:
        """Without a grader there is no cause to find, and no limit on the steps."""
        self.simulation, self.scene = simulation, simulation.scene
        self.grader: Grader = grader or Grader(simulation)
        self._action_types, self._observe_only = action_types, observe_only
        self._session: Session | None = None

    @property
    def cluster(self) -> "Cluster":
        """It is founded when it is first asked for. Until then none of its code is loaded."""
        return self._open().cluster

    @property
    def has_cluster(self) -> bool:
        return hasattr(self.grader, "cluster")

    def play(self, action: Action, *, reworded: bool = True) -> Outcome:
        """Raises `BadAction` before anything has been played. A `reworded` command has new words."""
        if action.action_type in COMMANDS:
            return self._command(action, reworded)
        move = _move(self.scene.system, self._action_types, self._observe_only, action)
        if move.verb == _LOOK:
            message, data = self.look(action)
            return Outcome(message, data, self.grader.play_one(move))
        grade = self.grader.play_one(move)
        if move.verb == _WAIT:
            data = {"waited_s": WAIT_S}
            return Outcome(wait_text(data), data, grade)
        data = outcome(self.scene, self.scene.system.by_index[move.service], move.aspect)
        return Outcome(outcome_text(ACTION_TYPES[action.action_type], data), data, grade)

    def look(self, action: Action) -> tuple[str, Data]:
        """What a valid look shows. No time passes."""
        read, write = VIEWS[MOVES[action.action_type].aspect]
        scene, target = self.scene, action.target
        data = read(scene) if target == ALL else read(scene, scene.system.components[target])
        return write(data), data

    def round(self) -> "Round":
        """Begin a step that visits the cluster."""
        from incident_env.episode.rounds import AssistedRound

        return AssistedRound(self._open())

    def play_in(self, round: "Round", action: Action, *, reworded: bool = True) -> Outcome:
        """Play a command, and close the round."""
        from incident_env.episode import commands

        self._session = self._session or commands.Session()
        return closed(round, commands.play(action, round, self._session), reworded=reworded)

    def _command(self, action: Action, reworded: bool) -> Outcome:
        if SHELL not in self._action_types:
            raise BadAction(f"{action.action_type} needs an episode that was started with interface='shell'")
        return self.play_in(self.round(), action, reworded=reworded)

    def _open(self) -> "ClusterGrader":
        """From now on the cluster decides which pods there are."""
        from incident_env.episode.cluster_grader import ClusterGrader

        if not isinstance(self.grader, ClusterGrader):
            self.grader = ClusterGrader(self.grader, observe_only=self._observe_only)
        return self.grader


def component_named(system: System, name: str) -> Component:
    if name not in system.components:
        raise BadAction(unknown_name("service", name, system.components))
    return system.components[name]


@lru_cache(maxsize=1024)
def _move(system: System, offered: tuple[str, ...], observe_only: bool, action: Action) -> Move:
    name = action.action_type
    if not name:
        raise BadAction(f"action_type is missing: choose from {', '.join(offered)}")
    if name not in offered or name not in MOVES:
        raise BadAction(unknown_name("action_type", name, offered))
    declared, move = ACTION_TYPES[name], MOVES[name]
    if declared.role == "pause":
        return move
    if observe_only and declared.role == "remedy":
        raise BadAction(f"403 Forbidden: {name} is a change, and you may only observe")
    if not action.target:
        raise BadAction(f"{name} needs a target: the name of a service")
    if action.target == ALL:
        if not declared.surveys:
            raise BadAction(f"{name} takes one service, not '{ALL}'")
        return move
    component = component_named(system, action.target)
    if declared.kinds and component.spec.kind not in declared.kinds:
        needs = f"{name} needs {' or '.join(map(_one, declared.kinds))}"
        raise BadAction(f"{needs}, and {component.name} is {_one(component.spec.kind)}")
    value = _replicas(action.replicas) if action.replicas and name == "scale_service" else move.value
    return Move(move.verb, component.index, move.aspect, value)


def closed(round: "Round", data: Data, *, reworded: bool) -> Outcome:
    """End the step of a command, or of a real client's requests, whose output is `data`."""
    failed = data["exit_status"] != 0 if "exit_status" in data else min(data["statuses"]) >= 400
    return Outcome(command_text(data), data, round.close(failed=failed, reworded=reworded), round.gist)


def _one(kind: str) -> str:
    return f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"


def _replicas(text: str) -> float:
    if not text.isdecimal() or int(text) > MAX_REPLICAS:
        raise BadAction(f"replicas must be a whole number from 0 to {MAX_REPLICAS}, not '{text}'")
    return float(text)
