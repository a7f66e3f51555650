"""What an agent is given, and what it must offer."""

from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Observation:
    """All that an agent sees of one step."""

    message: str
    data: dict[str, Any]  # what `message` says, as plain JSON values
    reward: float | None = None  # None unless rewards are shown


class Agent(Protocol):
    """Made anew for each episode. The first observation is the briefing."""

    def act(self, observation: Observation) -> object:
        """Return the next action: a dict, its JSON text or an `IncidentAction`. It may be `async`."""
