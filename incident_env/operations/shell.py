"""A shell on a sandbox, for work that has no incident to declare."""

from copy import deepcopy
from typing import NamedTuple, Self

from incident_env.episode import commands
from incident_env.episode.actions import SHELL, Action, BadAction, read_action
from incident_env.episode.rounds import Referee, Round
from incident_env.episode.sandbox import Sandbox
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.views.text import command_text
from incident_env.world.scene import Scene


class Output(NamedTuple):
    text: str
    ok: bool  # it exited with status 0
    calls: int  # of kubectl, curl and sleep


class _CountedRound(Round):
    calls = 0

    def visit(self) -> Visit:
        self.calls += 1
        return super().visit()


class Shell:
    def __init__(self, scene: Scene, *, observe_only: bool = False) -> None:
        self._sandbox = Sandbox(scene, (SHELL,), observe_only=observe_only)

    @property
    def cluster(self) -> Cluster:
        """For whoever sets or grades the work, and not for whoever does it."""
        return self._sandbox.cluster

    def run(self, command: str) -> Output:
        action = read_action({"action_type": SHELL, "command": command})
        assert isinstance(action, Action), "a dict is always readable"
        try:
            commands.check(action)
        except BadAction as refusal:
            return Output(str(refusal), False, 0)
        counted = _CountedRound(self.cluster, Referee(self.cluster.scene))
        data = commands.play(action, counted)
        return Output(command_text(data), not data["exit_status"], counted.calls)

    def snapshot(self) -> Self:
        return deepcopy(self)
