"""What a dataset says of itself."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from incident_env.catalog.fields import Folded, Share
from incident_env.errors import Parsed
from incident_env.version import WORLD_VERSION

MANIFEST = "manifest.json"
TRACE_RATE = 0.002
LOG_RATE = 0.001

Layout = Annotated[Literal["csv", "parquet", "rcaeval"], Folded]


class Options(Parsed):
    layout: Layout = "csv"
    trace_rate: Share = TRACE_RATE
    log_rate: Share = LOG_RATE
    logs: bool = True


class Heading(BaseModel):
    format: Literal[1] = 1
    identity: str
    name: str
    layout: Layout
    world_version: int = WORLD_VERSION

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")


class Origin(BaseModel):
    """Which of the agents' incidents a dataset is."""

    task_id: str
    split: str
    paged: int
    decoys: list[str]


class Manifest(Heading):
    topology: str
    seed: int
    start: int
    end: int
    step_s: int
    trace_rate: float
    log_rate: float
    logs: bool
    call_metrics: bool = True
    services: dict[str, list[str]]
    calls: list[tuple[str, str]]
    faults: int  # entries of the ground truth
    plan: dict[str, Any] | None = Field(default=None, repr=False)
    incident: Origin | None = None


class SuiteManifest(Heading):
    cases: list[str]


def identity_of(*parts: object) -> str:
    """`parts` are JSON values and models."""
    text = json.dumps([WORLD_VERSION, *parts], default=lambda model: model.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
