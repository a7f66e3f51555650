"""The spaces of a task's array form, and what their places mean."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from gymnasium import spaces

from incident_env.engine.tables import array, table
from incident_env.envs.choices import Choices
from incident_env.envs.pool import most_services
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import resolve, task_of
from incident_env.errors import InputError
from incident_env.views.arrays.features import LIMIT, CallFeatures, EpisodeFeatures, ServiceFeatures

PARTS = {"episode": EpisodeFeatures, "services": ServiceFeatures, "calls": CallFeatures}


class Layout:
    def __init__(self, sections: Sequence[Arguments]) -> None:
        """`sections` are the arguments of each task that is to be played."""
        for arguments in sections:
            resolve(arguments)
            if task_of(arguments).raw:
                raise InputError(
                    f"task '{arguments.task_id}' is played in a shell, which the array form lacks: "
                    "use IncidentResponse-v0"
                )
            if arguments.interface != "json":
                raise InputError("the array form has no shell: interface='shell' needs IncidentResponse-v0")
        services = max(map(most_services, sections))
        self.choices = Choices([*map(task_of, sections)], services)
        self.feature_names = {part: _names(row) for part, row in PARTS.items()}
        shapes = {"episode": (), "services": (services,), "calls": (services, services)}
        self.action_space = spaces.Discrete(len(self.choices.labels))
        self.observation_space = spaces.Dict(
            {
                part: spaces.Box(-LIMIT, LIMIT, (*shapes[part], len(names)))
                for part, names in self.feature_names.items()
            }
        )


def _names(row: Any) -> list[str]:
    dtype = array(table(row, 0)).dtype
    return [
        f"{field.name}_{place}" if dtype[field.name].shape else field.name
        for field in fields(row)
        for place in range(dtype[field.name].itemsize // 4)
    ]
