"""An agent written as a generator, which yields each action and is sent what that action showed."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import TypeVar

from incident_env import Observation

from ..runbook.readings import Data

_Found = TypeVar("_Found")

Steps = Generator[dict[str, str], Data, _Found]


class Script(ABC):
    def __init__(self) -> None:
        self.briefing: Data = {}
        self.steps_left = 0
        self._seen: dict[tuple[str, str], Data] = {}
        self._steps = self.run()

    @abstractmethod
    def run(self) -> Steps[None]:
        """The whole episode, once the briefing is in."""

    def act(self, observation: Observation) -> dict[str, str]:
        if self.briefing:
            self.steps_left -= 1
            return self._steps.send(observation.data)
        self.briefing, self.steps_left = observation.data, observation.data["max_steps"]
        return next(self._steps)

    @property
    def entry(self) -> str:
        """Where users come in, and are hurt."""
        alerts = self.briefing["alerts"]
        return str(alerts[0]["service"] if alerts else self.briefing["services"][0])

    @property
    def behind_entry(self) -> list[str]:
        """An entry point shows everyone's trouble, so the signals are better off without it."""
        return [name for name in self.briefing["services"] if name != self.entry] or [self.entry]

    def can(self, action_type: str) -> bool:
        return action_type in self.briefing["action_types"]

    def look(self, action_type: str, target: str) -> Steps[Data]:
        """Takes a step only the first time."""
        if (action_type, target) not in self._seen:
            self._seen[action_type, target] = yield action(action_type, target)
        return self._seen[action_type, target]

    def seen(self, action_type: str) -> dict[str, Data]:
        """What the looks of one kind have shown so far, by target."""
        return {target: shown for (kind, target), shown in self._seen.items() if kind == action_type}


def action(action_type: str, target: str = "") -> dict[str, str]:
    return {"action_type": action_type, "target": target}
