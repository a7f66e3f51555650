"""Letting a sampler choose each lane's next incident, from a pool with a section for each of its tasks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.envs.samplers import Curriculum, Draw
from incident_env.envs.seeds import seed_after
from incident_env.episode.arguments import Arguments


class SampledLanes:
    """A lane meets the tasks that `SampledTasks` would, were that reset with the lane's seed."""

    def __init__(
        self, sampler: Curriculum, shared: Mapping[str, object], lanes: int, num_incidents: int
    ) -> None:
        self.sampler, self._num_incidents = sampler, num_incidents
        arguments = {draw: Arguments.parse(**{**shared, **sampler.options(draw)}) for draw in sampler.draws}
        self.sections = list(dict.fromkeys(arguments.values()))  # Stages that agree share one.
        self._section_of = {draw: self.sections.index(each) for draw, each in arguments.items()}
        self._task_ids = np.array([each.task_id for each in self.sections])
        self._seeds, self._stages = [0] * lanes, np.zeros(lanes, np.int64)
        self._draws: dict[int, Draw] = {}

    def reseed(self, seeds: Mapping[int, int]) -> None:
        for lane, seed in seeds.items():
            self._seeds[lane] = seed

    def next_incidents(self, lanes: Sequence[int]) -> list[int]:
        """Their places in the pool."""
        places = []
        for lane in lanes:
            seed = self._seeds[lane]
            draw = self._draws[lane] = self.sampler.draw(seed)
            self._seeds[lane], self._stages[lane] = seed_after(seed), draw.stage
            places.append(self._section_of[draw] * self._num_incidents + seed % self._num_incidents)
        return places

    def report(self, ended: NDArray[np.bool_], successes: NDArray[np.bool_]) -> None:
        for lane in np.flatnonzero(ended).tolist():
            self.sampler.report(self._draws[lane], successes.item(lane))

    def info(self, incidents: NDArray[np.int32]) -> dict[str, NDArray[Any]]:
        sections, seeds = np.divmod(incidents, self._num_incidents)
        return {"seed": seeds, "task_id": self._task_ids[sections], "stage": self._stages.copy()}
