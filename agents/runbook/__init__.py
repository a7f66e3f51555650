"""A rule-based expert. It reasons from observations alone, and knows no task, service or log line by name."""

from incident_env import Observation, Turn

from .method import Investigation


class RunbookAgent:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._investigation: Investigation | None = None

    def act(self, observation: Observation) -> dict[str, str]:
        if self._investigation is None:
            self._investigation = Investigation(observation.data)
        step = self._investigation.next(observation.data)
        self.turns.append(Turn(reasoning=step.reason))
        return step.action
