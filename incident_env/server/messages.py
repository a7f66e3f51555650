"""The shapes of what the server sends.

They are typed dicts, not models, so that a step builds and validates nothing that it does not send. The same
classes give `/schema` and `/openapi.json`.
"""

from typing import Any, NotRequired, cast

from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

from incident_env.backends.registry import BACKENDS
from incident_env.episode.records import Cause, ObjectCause, ReferenceStep
from incident_env.server.refusal import KUBERNETES


class Grade(TypedDict):
    """How an episode ended. A private test episode has none of the last three."""

    score: float
    success: bool
    rca_correct: bool
    recovered: bool
    found: float
    care: float
    pace: float
    time_to_recover_s: float | None
    user_harm: float | None
    causes: NotRequired[list[ObjectCause | Cause]]
    hardness: NotRequired[list[str]]
    reference: NotRequired[list[ReferenceStep]]


class IncidentObservation(TypedDict):
    """What an agent sees of one step. `data` is what `message` says. Only the last step has `result`."""

    message: str
    alert: str
    step: int
    max_steps: int
    data: dict[str, Any]
    result: NotRequired[Grade]


class Paths(TypedDict):
    """Where on the server real clients reach an episode that has a shell."""

    kubernetes_path: str
    prometheus_path: str
    loki_path: str
    jaeger_path: str
    alertmanager_path: str
    mcp_path: str


def paths_of(session_id: str) -> Paths:
    roots = {"kubernetes": KUBERNETES, **{name: name for name in BACKENDS}, "mcp": "mcp"}
    return cast(Paths, {f"{name}_path": f"/{root}/{session_id}" for name, root in roots.items()})


class Reply(TypedDict):
    """The answer to a reset or a step. Only a reset's has `session_id` and `metadata`."""

    observation: IncidentObservation
    reward: float
    done: bool
    session_id: NotRequired[str]
    metadata: NotRequired[Paths]  # under this name, OpenEnv's client passes it on


class Fork(TypedDict):
    """The answer to a fork."""

    session_id: str
    metadata: NotRequired[Paths]


class IncidentState(TypedDict):
    """An episode's progress. `task_id` and `seed` decide its cause, so they appear only once it is done."""

    episode_id: str | None
    step_count: int
    max_steps: int
    done: bool
    task_id: NotRequired[str]
    seed: NotRequired[int]


class TaskSummary(TypedDict):
    task_id: str
    difficulty: str
    max_steps: int


class TaskList(TypedDict):
    tasks: list[TaskSummary]
