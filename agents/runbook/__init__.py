"""A rule-based expert. It reasons from observations and runbook pages, and knows no task or fault by name."""

from collections.abc import Mapping

from incident_env import Observation, RunbookPage, Turn

from .console import Console
from .method import Investigation


class RunbookAgent:
    def __init__(self, runbook_pages: Mapping[str, RunbookPage] | None = None) -> None:
        """Without pages of its own it reads those that ship."""
        self.turns: list[Turn] = []
        self._console = Console(runbook_pages)
        self._steps = Investigation(self._console)

    def act(self, observation: Observation) -> dict[str, str]:
        self._console.observe(observation.data)
        step = self._steps.next(observation.data)
        self.turns.append(Turn(reasoning=step.reason))
        return step.action
