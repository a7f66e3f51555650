"""`IncidentResponse-v0`: JSON actions in, text out."""

import logging
import os
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding

from incident_env.envs import rendering
from incident_env.envs.own_rewards import check_split, split_reward
from incident_env.envs.rendering.board import Board
from incident_env.envs.rendering.from_text import first_board, note_step
from incident_env.envs.seeds import drawn_seed, seed_after
from incident_env.envs.spaces import PlainText
from incident_env.episode.actions import MAX_ACTION_CHARS, read_action
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.episode.episode import Episode
from incident_env.episode.records import HardResult, Record, Result
from incident_env.episode.resolution import resolve
from incident_env.episode.rewards import Account, RewardFunction
from incident_env.episode.trajectories import DEFAULT_PATH, append_record
from incident_env.errors import InputError

MAX_OBSERVATION_CHARS = 1_000_000

_log = logging.getLogger(__name__)


class IncidentResponseEnv(gymnasium.Env[str, Any]):
    """Takes the fields of `Arguments`; `record` is True or a path, and `agent` labels the records.

    `reward` may also be a function of a `Tally`.
    """

    metadata = rendering.METADATA
    _board: Board | None = None  # kept only if there is a render mode
    _reward: RewardFunction | None = None
    _account: Account | None = None  # of that function

    def __init__(
        self,
        task_id: str | None = None,
        *,
        record: bool | str | Path | None = False,
        agent: str = "gymnasium",
        render_mode: str | None = None,
        **arguments: object,
    ) -> None:
        self._reward, arguments = split_reward(arguments)
        self._arguments = Arguments.parse(task_id=task_id, **arguments)
        check_split(self._reward, resolve(self._arguments))
        if not isinstance(record, bool | str | os.PathLike | None):
            raise InputError("record must be True, False or a path")
        self._record_path = (DEFAULT_PATH if record is True else Path(record)).absolute() if record else None
        self.render_mode = rendering.checked_mode(render_mode)
        self._agent = str(agent)
        self._episode: Episode | None = None
        self._generator: np.random.Generator | None = None
        self.observation_space = PlainText(MAX_OBSERVATION_CHARS)
        self.action_space = PlainText(MAX_ACTION_CHARS)

    # Arguments are stored as values, so that a pickle outlives the addition of one.
    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_arguments": self._arguments.model_dump(mode="json")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _arguments=Arguments.parse(**state["_arguments"]))

    # Episodes never draw from Gymnasium's generator, and seeding one takes a fifth of a reset. So it is
    # made when it is first asked for.
    @property
    def _np_random(self) -> np.random.Generator | None:
        if self._generator is None and self._np_random_seed is not None:
            self._generator, _ = seeding.np_random(int(self._np_random_seed))
        return self._generator

    @_np_random.setter
    def _np_random(self, generator: np.random.Generator | None) -> None:
        self._generator = generator

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """`options` replace arguments, from this episode on. With no seed, the next follows from the last."""
        if options and not (isinstance(options, dict) and all(isinstance(name, str) for name in options)):
            raise InputError("options must be a dict of arguments by name")
        arguments, reward = self._arguments, self._reward
        if options:
            if "reward" in options:
                reward, options = split_reward(options)
            arguments = Arguments.parse(**dict(arguments) | options)
            check_split(reward, arguments)
        if seed is None:
            last = self._episode
            seed = seed_after(last.seed) if last else drawn_seed(self.np_random)
        else:
            self._np_random_seed, self._generator = checked_seed(seed), None
        self._episode, self._arguments = Episode(arguments, seed), arguments
        self._reward, self._account = reward, Account(reward) if reward else None
        if self.render_mode:
            self._board = first_board(self._episode.briefing.data)
        return self._episode.briefing.message, {"data": self._episode.briefing.data}

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        step = self._episode.step(action)
        if self._board:
            note_step(self._board, read_action(action), step)
            if step.result is not None:
                self._board.reveal(step.result, self._episode.scene.system)
        info = {"data": step.data}
        if step.result is not None:
            info["result"] = _as_plain_data(step.result)
            self._record(self._episode)
        reward = self._account.pay(self._episode.tally()) if self._account else step.reward
        return step.message, reward, step.terminated, step.truncated, info

    def render(self) -> Any:
        return rendering.frame(self._board, self.render_mode)

    def _record_of(self, episode: Episode) -> Record:
        return episode.record(self._agent)

    def _record(self, episode: Episode) -> None:
        if self._record_path is None:
            return
        try:
            append_record(self._record_path, self._record_of(episode))
        except (OSError, InputError) as error:  # the trainer must still get its last step
            _log.error("The episode was NOT recorded in %s: %s", self._record_path, error)


def _as_plain_data(result: Result) -> dict[str, Any]:
    if isinstance(result, HardResult):
        return result.model_dump()
    # This is what `model_dump` gives, in a fraction of its time.
    return vars(result) | {"causes": [dict(vars(each)) for each in result.causes]}
