"""A Gymnasium wrapper that lets a sampler choose each episode's task."""

import secrets
from typing import Any, SupportsFloat

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from incident_env.envs.samplers import Curriculum, Draw, Stage, Tasks, as_sampler
from incident_env.envs.seeds import SEED_BITS, seed_after
from incident_env.errors import InputError


class SampledTasks(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Draws a task at each reset, and tells the sampler whether the episode succeeded."""

    def __init__(self, env: gymnasium.Env[Any, Any], tasks: Tasks | Stage | Curriculum) -> None:
        RecordConstructorArgs.__init__(self, tasks=tasks, _disable_deepcopy=True)
        super().__init__(env)
        self.sampler = as_sampler(tasks)
        self.draw: Draw | None = None  # of the latest episode
        self._next_seed = secrets.randbits(SEED_BITS)
        for draw in self.sampler.draws:  # so that a misspelt last stage fails now, not hours in
            env.reset(seed=0, options=self.sampler.options(draw))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """With no seed, the next follows from the last."""
        if options and (not isinstance(options, dict) or "task_id" in options):
            raise InputError("options must be a dict with no task_id, since the sampler chooses the task")
        seed = self._next_seed if seed is None else seed
        draw = self.sampler.draw(seed)
        start = self.env.reset(seed=seed, options={**(options or {}), **self.sampler.options(draw)})
        self.draw, self._next_seed = draw, seed_after(int(seed))
        return start

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self.draw is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        observation, reward, terminated, truncated, info = self.env.step(action)
        if "result" in info:
            self.sampler.report(self.draw, info["result"]["success"])
        return observation, reward, terminated, truncated, info
