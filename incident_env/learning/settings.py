"""What a run of self-learning is to do."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, ConfigDict, Field

from incident_env.catalog.fields import Folded
from incident_env.episode.arguments import MAX_SEED
from incident_env.errors import Parsed
from incident_env.learning.roles.skills import LearntSkill
from incident_env.llm.settings import ModelSettings

Role = Literal["curriculum", "manager", "agents", "curator"]
ROLES: tuple[Role, ...] = get_args(Role)
MODEL_FREE = "model-free"

_EXTENDABLE = {"rounds", "trials", "max_cost"}  # a run may go on with others


class LearningSettings(Parsed):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    topology: Annotated[str, Folded] = Field(default="sock-shop", max_length=100)
    service: Annotated[str | None, Folded] = Field(default=None, max_length=100)
    catalog: Path | None = None
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    salt: str = Field(default="", repr=False, max_length=1000)
    rounds: int = Field(default=5, ge=0, le=100)
    tasks_per_round: int = Field(default=3, ge=1, le=20)
    max_steps: int = Field(default=12, ge=1, le=100)  # of an exercise
    spare_steps: int = Field(default=1, ge=0, le=100)  # of a drill, beyond its par
    levels: Annotated[
        list[Annotated[int, Field(ge=1, le=5)]], AfterValidator(lambda levels: sorted(set(levels)))
    ] = [1, 2, 3, 4, 5]
    repeats: int = Field(default=3, ge=0, le=100)
    trials: int = Field(default=1, ge=1, le=100)
    max_cost: float = Field(default=10.0, ge=0)
    observe_only: bool = False
    areas: list[Annotated[str, Field(max_length=200)]] = Field(default=[], max_length=20)
    documentation: str = ""
    logs: list[tuple[str, str]] = []  # each with its file's name
    known: list[LearntSkill] = []  # from an earlier run
    models: dict[Role, ModelSettings] = {}  # any other role is model-free

    def players(self) -> dict[str, str]:
        return {role: self.models[role].model if role in self.models else MODEL_FREE for role in ROLES}

    def identity(self) -> dict[str, Any]:
        """All that decides what a run has done so far."""
        plain = self.model_dump(mode="json", exclude={*_EXTENDABLE, "catalog", "models"})
        hashed = {name: digest(plain[name]) for name in ("salt", "documentation", "logs", "known")}
        deciding = {"model", "mode", "model_args"}
        models = {role: model.model_dump(include=deciding) for role, model in self.models.items()}
        return plain | hashed | {"models": models}


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
