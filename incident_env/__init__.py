"""A fast, causal simulator for training and judging on-call agents.

Importing this package registers its Gymnasium environments. The names below are the supported Python API.
"""

import gymnasium

from incident_env.episode.actions import IncidentAction
from incident_env.episode.agent import Agent, Observation
from incident_env.errors import EpisodeOver, InputError, ProviderOutage
from incident_env.version import WORLD_VERSION

__all__ = [
    "WORLD_VERSION",
    "Agent",
    "EpisodeOver",
    "IncidentAction",
    "InputError",
    "Observation",
    "ProviderOutage",
]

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
