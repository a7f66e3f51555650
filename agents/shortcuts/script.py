"""An agent written as a generator, which yields each step and is sent what that step showed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from incident_env import Observation, RunbookPage

from ..runbook.console import Console, Step, Steps
from ..runbook.readings import Data


class Script(ABC):
    plays_raw = False  # whether it can play a raw task

    def __init__(self, runbook_pages: Mapping[str, RunbookPage] | None = None) -> None:
        self.console = Console(runbook_pages, plays_raw=self.plays_raw)
        self._steps = self.run()

    @abstractmethod
    def run(self) -> Steps[None]:
        """The whole episode, once the briefing is in."""

    def last_word(self) -> dict[str, str] | None:
        """What to send on the last step, whatever the script would."""
        return None

    def act(self, observation: Observation) -> dict[str, str]:
        first = not self.briefing
        self.console.observe(observation.data)
        step = next(self._steps) if first else self._steps.send(observation.data)
        return (not self.console.left and self.last_word()) or step.action

    @property
    def briefing(self) -> Data:
        return self.console.briefing

    @property
    def steps_left(self) -> int:
        """The one that is about to be taken included."""
        return self.console.left + 1

    @property
    def entry(self) -> str:
        """Where users come in, and are hurt."""
        alerts = self.briefing["alerts"]
        return str(alerts[0]["service"] if alerts else self.briefing["services"][0])

    @property
    def behind_entry(self) -> list[str]:
        """An entry point shows everyone's trouble, so the signals are better off without it."""
        return [name for name in self.briefing["services"] if name != self.entry] or [self.entry]

    def look(self, action_type: str, target: str) -> Steps[Data]:
        """Takes a step only the first time."""
        if action_type == "check_metrics":
            return self.console.metrics(target, "")
        return self.console.look(action_type, target, "")


def step(action_type: str, target: str = "") -> Step:
    return Step({"action_type": action_type, "target": target}, "")
