"""`IncidentResponseArray-v0`: a number in, numbers out."""

from operator import index
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from incident_env.envs.batch import Batch, Layout, Observation
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.episode.episode import task_of
from incident_env.episode.grader import result_of
from incident_env.errors import EpisodeOver, InputError


class IncidentResponseArrayEnv(gymnasium.Env[Observation, np.int64]):
    """Takes the fields of `Arguments`. A seed gives the incident that it gives in the text form."""

    def __init__(self, task_id: str | None = None, *, render_mode: None = None, **arguments: object) -> None:
        self._arguments = Arguments.parse(task_id=task_id, **arguments)
        self._layout = Layout(self._arguments)
        self.observation_space, self.action_space = self._layout.observation_space, self._layout.action_space  # type: ignore[assignment]
        self.feature_names, self.action_labels = self._layout.feature_names, self._layout.choices.labels
        self._batch: Batch | None = None
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options:
            raise InputError("the array form takes no options, since its spaces belong to one task")
        super().reset(seed=None if seed is None else checked_seed(seed))
        seed = int(self.np_random.integers(2**53)) if seed is None else seed
        self._batch, self._over = Batch(self._arguments, self._layout, [seed], 1, hasty=False), False
        self._batch.start([0])
        return self._observation(), {
            "action_mask": self.action_masks(),
            "services": self._batch.service_names[0],
        }

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """An action that is masked, or is no action's number, costs a step."""
        if self._over:
            raise EpisodeOver("the episode is over; reset to start another")
        try:
            number = min(max(index(action), -1), len(self.action_labels))
        except TypeError:
            number = -1
        batch = self._started()
        (reward,), (terminated,), (truncated,) = (
            each.tolist() for each in batch.step(np.array([number], np.int64))
        )
        info: dict[str, Any] = {"action_mask": self.action_masks()}
        if terminated or truncated:
            self._over, fault_types = True, task_of(self._arguments).family.fault_types
            result = result_of(
                batch.states.sheet[0], batch.pool.truth[0], batch.service_names[0], fault_types
            )
            info["result"] = result.model_dump()
        return self._observation(), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        """By the name that sb3-contrib asks for."""
        mask: NDArray[np.int8] = self._started().states.mask[0].copy()
        return mask

    def _observation(self) -> Observation:
        return {part: numbers[0].copy() for part, numbers in self._started().observation().items()}

    def _started(self) -> Batch:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        return self._batch
