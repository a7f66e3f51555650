"""A fast, causal simulator for training and judging on-call agents.

Importing this package registers its Gymnasium environments. The names below are the supported Python API.
"""

import importlib
from typing import TYPE_CHECKING

import gymnasium

from incident_env.episode.actions import IncidentAction
from incident_env.episode.agent import Agent, Observation
from incident_env.episode.records import Turn
from incident_env.errors import EpisodeOver, InputError, ProviderOutage
from incident_env.version import WORLD_VERSION

if TYPE_CHECKING:
    from incident_env.catalog.loader import runbook_pages, task_ids
    from incident_env.catalog.runbook import RunbookPage
    from incident_env.envs.chat import ChatEnv
    from incident_env.envs.grpo import GRPOAdapter
    from incident_env.envs.sampled_tasks import SampledTasks
    from incident_env.envs.samplers import Curriculum, Stage, TaskMix
    from incident_env.episode.rewards import Reward, Tally
    from incident_env.knowledge.handbook import Handbook
    from incident_env.llm.chat import ModelChat
    from incident_env.llm.settings import ModelSettings

__all__ = [
    "WORLD_VERSION",
    "Agent",
    "ChatEnv",
    "Curriculum",
    "EpisodeOver",
    "GRPOAdapter",
    "Handbook",
    "IncidentAction",
    "InputError",
    "ModelChat",
    "ModelSettings",
    "Observation",
    "ProviderOutage",
    "Reward",
    "RunbookPage",
    "SampledTasks",
    "Stage",
    "Tally",
    "TaskMix",
    "Turn",
    "runbook_pages",
    "task_ids",
]

# These load more than `--help` should wait for.
_LAZY = {
    "ChatEnv": "envs.chat",
    "Curriculum": "envs.samplers",
    "GRPOAdapter": "envs.grpo",
    "Handbook": "knowledge.handbook",
    "ModelChat": "llm.chat",
    "ModelSettings": "llm.settings",
    "Reward": "episode.rewards",
    "RunbookPage": "catalog.runbook",
    "SampledTasks": "envs.sampled_tasks",
    "Stage": "envs.samplers",
    "Tally": "episode.rewards",
    "TaskMix": "envs.samplers",
    "runbook_pages": "catalog.loader",
    "task_ids": "catalog.loader",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


# The passive checker breaks every later step if the first reset is refused. Our tests run the full one.
gymnasium.register(
    "IncidentResponse-v0", entry_point="incident_env.envs.text:IncidentResponseEnv", disable_env_checker=True
)
gymnasium.register(
    "IncidentResponseArray-v0",
    entry_point="incident_env.envs.array:IncidentResponseArrayEnv",
    vector_entry_point="incident_env.envs.vector:IncidentResponseVectorEnv",
    disable_env_checker=True,
)
