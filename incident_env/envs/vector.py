"""The vector form of `IncidentResponseArray-v0`."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from incident_env.engine.tables import array
from incident_env.envs.batch import Batch, Observation
from incident_env.envs.layout import Layout
from incident_env.envs.own_rewards import check_split, split_reward
from incident_env.envs.sampled_lanes import SampledLanes
from incident_env.envs.samplers import Curriculum, Stage, Tasks, as_sampler
from incident_env.envs.seeds import drawn_seed
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.errors import InputError

MOST = 1_000_000  # lanes, and likewise incidents

Info = dict[str, Any]


class IncidentResponseVectorEnv(VectorEnv[Observation, NDArray[np.int64], NDArray[Any]]):
    """Its lanes draw from the incidents of seeds 0 to `num_incidents` - 1, which are prepared once.

    With `copy=False` an observation or a mask is valid only until the next step. With `tasks` in
    place of `task_id`, a sampler chooses each episode's task, and each task has that many incidents.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
    sampler: Curriculum | None = None
    _sampled: SampledLanes | None = None

    def __init__(
        self,
        num_envs: int = 1,
        task_id: str | None = None,
        *,
        tasks: Tasks | Stage | Curriculum | None = None,
        num_incidents: int = 1024,
        threads: int | None = None,
        copy: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **arguments: object,
    ) -> None:
        if render_mode is not None:
            raise InputError("the compiled batch draws no frames: pass vectorization_mode='sync' to render")
        threads = _cores() if threads is None else threads
        for name, count in (("num_envs", num_envs), ("num_incidents", num_incidents), ("threads", threads)):
            if not isinstance(count, int | np.integer) or not 1 <= count <= MOST:
                raise InputError(f"{name} must be a whole number from 1 to {MOST}")
        self.metadata = {"autoreset_mode": _mode(autoreset_mode)}
        reward, arguments = split_reward(arguments)
        if tasks is not None:
            if task_id is not None:
                raise InputError("give either task_id or tasks")
            self.sampler = as_sampler(tasks)
            self._sampled = SampledLanes(self.sampler, arguments, num_envs, num_incidents)
        sections = (
            self._sampled.sections if self._sampled else [Arguments.parse(task_id=task_id, **arguments)]
        )
        layout = Layout(sections)
        check_split(reward, sections[0])
        self.num_envs, self._copy, self._started = num_envs, copy, False
        self.feature_names, self.action_labels = layout.feature_names, layout.choices.labels
        self.single_observation_space = layout.observation_space
        self.single_action_space = layout.action_space
        self.observation_space = batch_space(layout.observation_space, num_envs)
        self.action_space = batch_space(layout.action_space, num_envs)
        self._batch = Batch(
            sections,
            layout,
            range(num_incidents),
            num_envs,
            threads,
            score_only=True,
            reward=reward,
            sampled=self._sampled,
        )

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """One seed s gives the lanes the seeds s, s + 1 and so on. `reset_mask` chooses the lanes."""
        options = options or {}
        if options.keys() - {"reset_mask"}:
            raise InputError(
                "the array form's only option is reset_mask, since its spaces belong to one task"
            )
        chosen = self._chosen(options["reset_mask"]) if options else None
        self._batch.start(self._seeds(seed), chosen)
        self._started = True
        return self._observation(), self._info()

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if not self._started:
            raise ResetNeeded("call reset before step")
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise InputError(f"actions must be {self.num_envs} whole numbers, one for each lane")
        mode = self.metadata["autoreset_mode"]
        if mode is AutoresetMode.DISABLED and (ended := array(self._batch.lanes)["over"]).any():
            raise ResetNeeded(
                f"lane {ended.argmax()} has ended and autoreset is disabled: reset it by reset_mask"
            )
        rewards, terminated, truncated = self._batch.step(np.array(given, np.int64))
        over = terminated | truncated
        endings = self._endings(over) if over.any() else {}
        if endings and mode is AutoresetMode.SAME_STEP:
            endings = self._finals(over, endings)
            self._batch.begin_next()
        return self._observation(), rewards, terminated, truncated, self._info() | endings

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.close()

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        """One for each lane. At the first reset, a lane that is given none draws one."""
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"there are {len(seed)} seeds for {self.num_envs} lanes")
            seeds = [None if each is None else checked_seed(each) for each in seed]
        elif seed is None:
            seeds = [None] * self.num_envs
        else:
            super().reset(seed=checked_seed(seed))
            return range(int(seed), int(seed) + self.num_envs)
        if self._started:
            return seeds
        first = drawn_seed(self.np_random)
        return [first + lane if each is None else each for lane, each in enumerate(seeds)]

    def _chosen(self, reset_mask: object) -> NDArray[np.bool_]:
        chosen = np.asarray(reset_mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each lane")
        if not self._started and not chosen.all():
            raise ResetNeeded("reset every lane before resetting some of them")
        return chosen

    def _observation(self) -> Observation:
        return {part: self._own(numbers) for part, numbers in self._batch.observation().items()}

    def _info(self) -> Info:
        everywhere = np.ones(self.num_envs, np.bool_)
        mask, seeds = self._own(self._batch.states.mask), array(self._batch.lanes)["incident"].copy()
        info = {"action_mask": mask, "_action_mask": everywhere, "seed": seeds, "_seed": everywhere}
        if self._sampled:
            info |= self._sampled.info(seeds) | {"_task_id": everywhere, "_stage": everywhere}
        return info

    def _endings(self, over: NDArray[np.bool_]) -> Info:
        sheets = self._batch.sheets
        figures = {"score": sheets["score"] * over, "success": sheets["success"] & over}
        return {"result": figures | {f"_{name}": over for name in figures}, "_result": over}

    def _finals(self, over: NDArray[np.bool_], endings: Info) -> Info:
        """What Gymnasium keeps of the episodes that a reset is about to replace."""
        last = {part: rows[over] for part, rows in self._batch.observation().items()}
        finals = np.full(self.num_envs, None)
        finals[over] = [dict(zip(last, rows, strict=True)) for rows in zip(*last.values(), strict=True)]
        return {"final_obs": finals, "_final_obs": over, "final_info": endings, "_final_info": over}

    def _own(self, numbers: NDArray[Any]) -> NDArray[Any]:
        return numbers.copy() if self._copy else numbers


def _mode(given: object) -> AutoresetMode:
    for mode in AutoresetMode:
        if given in (mode, mode.value):
            return mode
    raise InputError("autoreset_mode must be 'NextStep', 'SameStep' or 'Disabled'")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
