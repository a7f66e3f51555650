"""One client's hold on an episode, wherever that is kept."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, TypeVarTuple, cast

from incident_env.server.episodes.placement import Kind
from incident_env.server.episodes.served import Opening, ServedEpisode
from incident_env.server.episodes.store import Call, Store
from incident_env.server.messages import Grade, IncidentState
from incident_env.server.refusal import Refusal
from incident_env.server.sessions.attempts import Attempt

_SHORT_RECORD_STEPS = 20

Given = TypeVarTuple("Given")
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Finished:
    """What is kept of a session once its episode, which is far larger, has been let go."""

    state: IncidentState
    grade: Grade
    record_json: bytes


@dataclass(slots=True)
class Session:
    id: str
    kind: Kind
    store: Store
    opening: Opening
    agent: str
    episode_id: str | None = None
    attempt: Attempt | None = None  # at a private test set
    steps: int = 0
    done: bool = False
    used_s: float = 0.0  # when it was last asked for
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def max_steps(self) -> int:
        return self.opening.briefing["observation"]["max_steps"]

    async def call(self, method: Callable[[ServedEpisode, *Given], Value], *arguments: *Given) -> Value:
        """The caller holds the lock."""
        outcome = await self.store.perform(Call(self.id, method, arguments, self._is_short(method)))
        self.steps, self.done = max(self.steps, outcome.steps), self.done or outcome.done
        if isinstance(outcome.value, Refusal):
            raise outcome.value
        return cast(Value, outcome.value)

    def state(self) -> IncidentState:
        state: IncidentState = {
            "episode_id": self.episode_id,
            "step_count": self.steps,
            "max_steps": self.max_steps,
            "done": self.done,
        }
        if self.done:
            state["task_id"] = self.opening.arguments.task_id
            state["seed"] = self.opening.seed
        return state

    def _is_short(self, method: Callable[..., Any]) -> bool:
        if method is ServedEpisode.ending:  # which may play the episode again, from its reset on
            return self.kind is Kind.CLASSIC and self.steps <= _SHORT_RECORD_STEPS
        return self.kind is not Kind.SHELL
