"""What one step of an episode gives back."""

from dataclasses import dataclass
from typing import Any

from incident_env.episode.records import Result


@dataclass(slots=True)
class Transition:
    message: str
    data: dict[str, Any]
    reward: float = 0.0
    step: int = 0
    terminated: bool = False  # by a declaration
    truncated: bool = False  # by the step limit
    result: Result | None = None  # on the last step only
