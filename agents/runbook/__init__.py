"""A rule-based expert. It reasons from observations and runbook pages, and knows no task or fault by name."""

from collections.abc import Mapping

from incident_env import InputError, Observation, RunbookPage, Turn

from .console import Console
from .narrator import Narrator


class RunbookAgent:
    def __init__(self, runbook_pages: Mapping[str, RunbookPage] | None = None) -> None:
        """Without pages of its own it reads those that ship."""
        self.turns: list[Turn] = []
        self._console = Console(runbook_pages)
        self._narrator = Narrator(self._console)
        self._played: dict[str, str] = {}

    def act(self, observation: Observation) -> dict[str, str]:
        self._console.observe(observation.data)
        step = self._narrator.next(self._played, observation)
        self.turns.append(Turn(reasoning=step.reason))
        self._played = step.action
        return dict(step.action)

    def override(self, action: Mapping[str, object]) -> None:
        """Say that this was played in place of what `act` returned. It then goes on from what that shows."""
        if not (self.turns and isinstance(action, Mapping)):
            raise InputError(
                "override follows act, and takes an action as a dict, or {} for an unreadable one"
            )
        self._played = {
            name: str(value).strip().lower() for name, value in action.items() if value is not None
        }

    def mistakes(self) -> list[tuple[dict[str, str], str]]:
        """Actions that would tempt a person in place of the latest, each with its flawed reasoning."""
        return [(step.action, step.reason) for step in self._narrator.mistakes()] if self.turns else []
