"""A rule-based operator for the raw tasks. It sees only what the shell prints, and knows no fault by name."""

from incident_env import Observation, Turn

from .method import Investigation
from .terminal import Steps


class OperatorAgent:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._investigation = Investigation()
        self._steps: Steps[None] | None = None
        self._max_steps = 0

    def act(self, observation: Observation) -> dict[str, str]:
        if self._steps is None:
            self._max_steps = observation.data["max_steps"]
            page = "; ".join(f"{each['service']}: {each['summary']}" for each in observation.data["alerts"])
            self._steps = self._investigation.steps(page)
            step = next(self._steps)
        elif len(self.turns) + 1 >= self._max_steps:
            step = self._investigation.best_guess()
        else:
            step = self._steps.send(observation.message)
        self.turns.append(Turn(reasoning=step.reason))
        return step.action
