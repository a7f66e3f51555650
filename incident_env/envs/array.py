"""`IncidentResponseArray-v0`: a number in, numbers out."""

from operator import index
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from incident_env.envs import rendering
from incident_env.envs.batch import Batch, Observation
from incident_env.envs.layout import Layout
from incident_env.envs.own_rewards import check_split, split_reward
from incident_env.envs.rendering.board import Board
from incident_env.envs.rendering.from_arrays import board_of
from incident_env.envs.seeds import drawn_seed
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.episode.grader import result_of
from incident_env.episode.records import Result
from incident_env.episode.resolution import incident_of, task_of
from incident_env.episode.rewards import RewardFunction
from incident_env.errors import EpisodeOver, InputError


class IncidentResponseArrayEnv(gymnasium.Env[Observation, np.int64]):
    """Takes the fields of `Arguments`. A seed gives the incident that it gives in the text form."""

    metadata = rendering.METADATA
    _reward: RewardFunction | None = None

    def __init__(
        self, task_id: str | None = None, *, render_mode: str | None = None, **arguments: object
    ) -> None:
        self.render_mode = rendering.checked_mode(render_mode)
        self._reward, arguments = split_reward(arguments)
        self._arguments = Arguments.parse(task_id=task_id, **arguments)
        self._layout = Layout([self._arguments])
        check_split(self._reward, self._arguments)
        self.observation_space, self.action_space = self._layout.observation_space, self._layout.action_space  # type: ignore[assignment]
        self.feature_names, self.action_labels = self._layout.feature_names, self._layout.choices.labels
        self._batch: Batch | None = None
        self._seed = 0
        self._number: int | None = None  # of the latest action
        self._result: Result | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options:
            raise InputError("the array form takes no options, since its spaces belong to one task")
        super().reset(seed=None if seed is None else checked_seed(seed))
        seed = drawn_seed(self.np_random) if seed is None else seed
        self._batch = Batch([self._arguments], self._layout, [seed], 1, score_only=False, reward=self._reward)
        self._seed, self._number, self._result = seed, None, None
        self._batch.start([0])
        return self._observation(), {
            "action_mask": self.action_masks(),
            "services": self._batch.service_names[0],
        }

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """An action that is masked, or is no action's number, costs a step."""
        if self._result is not None:
            raise EpisodeOver("the episode is over; reset to start another")
        try:
            number = min(max(index(action), -1), len(self.action_labels))
        except TypeError:
            number = -1
        batch, self._number = self._started(), number
        (reward,), (terminated,), (truncated,) = (
            each.tolist() for each in batch.step(np.array([number], np.int64))
        )
        info: dict[str, Any] = {"action_mask": self.action_masks()}
        if terminated or truncated:
            fault_types = task_of(self._arguments).family.fault_types
            self._result = result_of(
                batch.states.sheet[0], batch.pool.truth[0], batch.service_names[0], fault_types
            )
            info["result"] = self._result.model_dump()
        return self._observation(), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        """By the name that sb3-contrib asks for."""
        mask: NDArray[np.int8] = self._started().states.mask[0].copy()
        return mask

    def render(self) -> Any:
        return rendering.frame(self._board() if self._batch else None, self.render_mode)

    def _board(self) -> Board:
        batch = self._started()
        services, max_steps = batch.service_names[0], int(batch.sheets["max_steps"][0])
        board = board_of(self._observation(), self.feature_names, services, max_steps)
        if self._number is not None:
            board.action = self._said(self._number, services)
        if self._result is not None:
            board.reveal(self._result, incident_of(self._arguments, self._seed).scene.system)
        return board

    def _said(self, number: int, services: list[str]) -> str:
        if not 0 <= number < len(self.action_labels):
            return "(no action's number)"
        name, target, fault_type = self.action_labels[number]
        if isinstance(target, int):
            target = services[target] if target < len(services) else "(padding)"
        return f"{name} {target} {fault_type}".rstrip()

    def _observation(self) -> Observation:
        return {part: numbers[0].copy() for part, numbers in self._started().observation().items()}

    def _started(self) -> Batch:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        return self._batch
