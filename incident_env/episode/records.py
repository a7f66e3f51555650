"""The record of a finished episode: one line of a trajectory file."""

import hashlib
import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from incident_env.catalog.vocabulary import Status
from incident_env.episode.actions import Action, Unreadable, read_action
from incident_env.version import WORLD_VERSION

FORMAT = 1
CUT_OFF = "length"  # the `finish_reason` of a reply that hit the token limit

Fields = dict[str, Any]  # of a record or a step, as `model_dump` would give them

# What a private record keeps. Listing this, not what it loses, keeps a field that records gain later private.
_OPEN_FIELDS = {
    *("format", "world_version", "run_id", "task_id", "topology", "split", "seed", "trial"),
    *("agent", "arguments"),
    *("briefing", "briefing_data", "total_reward", "final_score", "rca_correct"),
}
_OPEN_STEP_FIELDS = {"step", "action", "format_error", "observation", "data", "reward"}


class Cause(BaseModel):
    service: str
    fault_type: str

    def in_words(self) -> str:
        return f"{self.fault_type} in {self.service}"


class ObjectCause(Cause):
    """Of a raw task."""

    object: str  # NAMESPACE/KIND/NAME, with no namespace where the kind has none
    field: str | None

    def in_words(self) -> str:
        return f"{self.fault_type} in {self.object}" + (f" ({self.field})" if self.field else "")


class Result(BaseModel):
    """How an episode ended. `found`, `recovered`, `care` and `pace` are the factors of `score`."""

    score: float
    success: bool
    rca_correct: bool
    recovered: bool
    found: float
    care: float
    pace: float
    causes: list[ObjectCause | Cause]
    time_to_recover_s: float | None = None  # from the page until users were well for good, if they ever were
    user_harm: float | None = None  # requests failed or late, from the page to the end of the recovery window

    def without_answers(self) -> "Result":
        return Result.model_validate(self.model_dump(include=set(Result.model_fields)) | {"causes": []})


class ReferenceStep(BaseModel):
    why: str
    command: str
    evidence: str  # the part of its output that matters


class HardResult(Result):
    """Of an incident that has a proof of its fairness."""

    hardness: list[str]  # its kinds
    reference: list[ReferenceStep]  # an investigation and a repair, by one who knew the answer


class Turn(BaseModel):
    """How an agent came to one action. An agent that keeps a `turns` list has them recorded."""

    reply: str | None = None  # raw, as the model gave it
    reasoning: str | None = None
    model: str | None = None  # that answered
    fallback: bool = False  # whether that was the second provider
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = None  # None where the model's price is unknown
    cached_tokens: int = 0  # of the prompt's, those that the provider read from its cache
    finish_reason: str | None = None
    refusals: int = 0  # of this step's requests, before one was answered
    logprobs: list[Any] | None = None  # of the reply's tokens, if they were asked for

    def after(self, earlier: "Turn | None") -> "Turn":
        """This turn, charged also for an earlier request of the same step."""
        if earlier is None:
            return self
        counts = ("prompt_tokens", "cached_tokens", "completion_tokens", "refusals")
        totals = {name: getattr(earlier, name) + getattr(self, name) for name in counts}
        costs = [turn.cost_usd for turn in (earlier, self) if turn.prompt_tokens or turn.cost_usd]
        totals["cost_usd"] = None if None in costs else sum(filter(None, costs)) or None
        return self.model_copy(update=totals | {"fallback": earlier.fallback or self.fallback})


class Aside(BaseModel):
    """A use of the agent's knowledge, which the world does not see and which costs no step."""

    tool: Literal["load_skill", "save_note"]
    argument: str
    result: str
    refused: bool = False
    reply: str | None = None  # of the model that asked; its tokens are in its step's
    reasoning: str | None = None


class Known(BaseModel):
    """The knowledge that an episode began with."""

    hash: str
    prompt: str  # its part of the system prompt
    tools: list[Literal["load_skill", "save_note"]]


class StepRecord(Turn):
    model_config = ConfigDict(extra="allow")

    step: int
    action: dict[str, Any] | str  # text only in a format error
    format_error: bool = False
    observation: str
    data: dict[str, Any]
    reward: float
    judge_score: float  # 0 to 1; given after the episode and never part of its score
    judge_feedback: str
    health: dict[str, Status]  # of each service after this step, whether or not the agent looked
    asides: list[Aside] | None = None  # before the action

    def played(self) -> Action | Unreadable:
        """What to send to an episode for it to take this step again."""
        if isinstance(self.action, str):
            return Unreadable(self.action, self.data["error"])
        return read_action(self.action)


class Record(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    world_version: int = WORLD_VERSION
    run_id: str
    task_id: str
    topology: str | None = None
    unseen: bool = False  # whether the incident has anything that the train split never shows
    split: Literal["train", "test"]
    seed: int
    trial: int = 0
    agent: str
    arguments: dict[str, Any]
    system_prompt: str | None = None
    knowledge: Known | None = None
    judge: str = "rules"  # or the model that judged
    briefing: str
    briefing_data: dict[str, Any]
    health: dict[str, Status]  # of each service at the briefing
    steps: list[StepRecord]
    total_reward: float
    final_score: float
    rca_correct: bool
    result: HardResult | Result
    withheld: bool = False  # by a server with a private test set: the causes, health and the judge's notes

    @property
    def used_fallback(self) -> bool:
        return any(step.fallback for step in self.steps)

    def without_answers(self) -> "Record":
        """With its causes emptied. So are health and the judge's notes, which point at them."""
        unjudged = {"health": {}, "judge_score": 0.0, "judge_feedback": ""}
        return Record.model_validate(
            {
                **self.model_dump(include=_OPEN_FIELDS),
                "steps": [step.model_dump(include=_OPEN_STEP_FIELDS) | unjudged for step in self.steps],
                "result": self.result.without_answers(),
                "health": {},
                "judge": "withheld",
                "withheld": True,
            }
        )


def run_id(**deciding: object) -> str:
    """A hash of all that decides a run's results, the world's version included."""
    text = json.dumps({"world_version": WORLD_VERSION, **deciding}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
