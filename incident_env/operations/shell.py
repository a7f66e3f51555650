"""A shell on a sandbox, for work that has no incident to declare."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple, Self

from incident_env.catalog.actions import SHELL
from incident_env.episode.actions import Action, BadAction, read_action
from incident_env.episode.sandbox import Sandbox
from incident_env.kube.cluster import Cluster
from incident_env.rules.moves import Move
from incident_env.world.simulation import Simulation


class Output(NamedTuple):
    text: str
    ok: bool  # it exited with status 0
    calls: int  # of kubectl, curl and sleep


class Shell:
    def __init__(self, simulation: Simulation, *, observe_only: bool = False) -> None:
        self._sandbox = Sandbox(simulation, (SHELL,), observe_only=observe_only)
        self.changes = 0  # how often its commands have changed the site

    @property
    def cluster(self) -> Cluster:
        """For whoever sets or grades the work, and not for whoever does it."""
        return self._sandbox.cluster

    def let_pass(self, ticks: int) -> None:
        self._sandbox.grader.let_pass(ticks)

    def make(self, moves: Sequence[Move]) -> None:
        """Play moves without the commands that would spell them."""
        for move in moves:
            self._sandbox.grader.play_one(move)

    def run(self, command: str) -> Output:
        action = read_action({"action_type": SHELL, "command": command})
        assert isinstance(action, Action), "a dict is always readable"
        round = self._sandbox.round()
        try:
            output = self._sandbox.play_in(round, action)
        except BadAction as refusal:
            return Output(str(refusal), False, 0)
        self.changes += round.changes
        return Output(output.message, not output.data["exit_status"], round.visits)

    def snapshot(self) -> Self:
        return deepcopy(self)
