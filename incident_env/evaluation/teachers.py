"""Agents that can follow an episode that somebody else plays, and say at each step what they would do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from incident_env.episode.actions import Action, Unreadable, read_action
from incident_env.episode.agent import Agent, Observation
from incident_env.episode.records import Record
from incident_env.errors import InputError
from incident_env.evaluation.agents import AgentFailure, find_agent
from incident_env.evaluation.player import agents_fault, turns_of


@runtime_checkable
class _Overridable(Agent, Protocol):
    def override(self, action: Mapping[str, object]) -> None:
        """This was played in place of what `act` returned."""


class Advice(NamedTuple):
    action: Action | Unreadable
    reasoning: str


@cache
def is_a_teacher(label: str) -> bool:
    """Of a record's agent. It has to be a registered one, since a file must not name a module to be run."""
    try:
        return ":" not in label and isinstance(find_agent(label).make(), _Overridable)
    except InputError:
        return False


@contextmanager
def _teachers_fault(name: str, moment: str) -> Iterator[None]:
    try:
        with agents_fault(moment):
            yield
    except AgentFailure as failure:
        raise InputError(f"the teacher '{name}' failed at {failure}") from None


class Teacher:
    """Serves one episode. It is shown what the player was shown, and never a reward or a result."""

    def __init__(self, name: str, catalog: Path | None = None) -> None:
        with _teachers_fault(name, "starting"):
            agent = find_agent(name).make(catalog=catalog)
        if not isinstance(agent, _Overridable):
            raise InputError(f"the agent '{name}' cannot teach: it has no method override(action)")
        self._name, self._agent, self._steps = name, agent, 0

    def advise(self, played: Action | Unreadable | None, shown: Observation) -> Advice:
        """`played` is what brought the observation about, and None for the briefing."""
        self._steps += 1
        with _teachers_fault(self._name, f"step {self._steps}"):
            if played is not None:
                self._agent.override(played.as_dict() if isinstance(played, Action) else {})
            action, turns = read_action(self._agent.act(shown)), turns_of(self._agent)
        return Advice(action, (turns[-1].reasoning or "") if turns else "")

    def follow(self, record: Record) -> Iterator[Advice]:
        """What it would do at each of a record's steps. It sees no step before it has advised on it."""
        played, shown = None, Observation(record.briefing, record.briefing_data)
        for step in record.steps:
            yield self.advise(played, shown)
            played, shown = step.played(), Observation(step.observation, step.data)

    def mistakes(self) -> Sequence[Advice]:
        """Those that would tempt it in place of its latest advice, if it can name any."""
        named = self._agent.mistakes() if hasattr(self._agent, "mistakes") else []
        return [Advice(read_action(action), reasoning) for action, reasoning in named]
