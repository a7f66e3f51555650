"""Which task to train on next. A sampler knows tasks only by name, so any form of environment can use one."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from incident_env.catalog.fields import Folded
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.errors import InputError, check_name, first_problem
from incident_env.world.draws import Lottery, key_of

FORMAT = 2  # A checkpoint with no settings is written as 1, which older versions read.
SETTINGS = ("dials", "faults", "max_steps", "noise", "topology")  # the arguments that a stage may set

Tasks = str | Sequence[str] | Mapping[str, float]  # one task, several of equal weight, or weights by task

_Model = TypeVar("_Model", bound=BaseModel)


def _weighted(tasks: object) -> object:
    names = [tasks] if isinstance(tasks, str) else tasks
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return {name: names.count(name) for name in names}
    return tasks


def _drawable(weights: dict[str, float]) -> dict[str, float]:
    """Sorted, so that the order in which tasks were written decides nothing."""
    if not any(weights.values()):
        raise ValueError("needs a task with a weight above 0")
    return {name: weight for name, weight in sorted(weights.items()) if weight}


_Weights = Annotated[
    dict[Annotated[str, Folded], Annotated[float, Field(ge=0, le=1e100)]],
    BeforeValidator(_weighted),
    AfterValidator(_drawable),
]


class _Mix(BaseModel):
    weights: _Weights


class _Plan(BaseModel):
    stages: list[_Weights] = Field(min_length=1)
    threshold: float = Field(gt=0, le=1)
    window: int = Field(ge=1, le=1_000_000)


class _Checkpoint(BaseModel):
    format: int
    reached: list[_Weights] = Field(min_length=1)  # the stages so far, the current one last
    recent: list[bool]
    settings: list[dict[str, Any]] = []  # of each stage that was reached


class Draw(NamedTuple):
    task_id: str
    stage: int


class Stage:
    """Tasks, with some of the environment's arguments for as long as they are played."""

    def __init__(self, tasks: Tasks, **settings: object) -> None:
        for name in settings:
            check_name("setting", name, SETTINGS, "a stage")
        self.tasks = tasks
        self.settings = Arguments.parse(**settings).model_dump(mode="json", exclude_unset=True)


class Curriculum:
    """Moves to the next stage once `threshold` of the last `window` episodes of this one have succeeded."""

    _settings: dict[int, dict[str, Any]] = {}  # by stage. An older pickle has none.

    def __init__(self, stages: Sequence[Tasks | Stage], threshold: float = 0.7, window: int = 100) -> None:
        tasks: object = stages
        if isinstance(stages, Sequence) and not isinstance(stages, str):
            tasks = [each.tasks if isinstance(each, Stage) else each for each in stages]
            self._settings = {n: each.settings for n, each in enumerate(stages) if isinstance(each, Stage)}
        plan = _checked(_Plan, {"stages": tasks, "threshold": threshold, "window": window})
        self._stages, self._threshold, self._window = plan.stages, plan.threshold, plan.window
        self._stage = 0
        self._recent: deque[bool] = deque(maxlen=self._window)

    @property
    def stage(self) -> int:
        return self._stage

    @property
    def task_ids(self) -> list[str]:
        """Those of every stage."""
        return list({name: None for weights in self._stages for name in weights})

    @property
    def draws(self) -> list[Draw]:
        """All that `draw` can give, in any stage."""
        return [Draw(name, stage) for stage, weights in enumerate(self._stages) for name in weights]

    @property
    def success_rate(self) -> float | None:
        """Over this stage's latest episodes, if it has had any."""
        return sum(self._recent) / len(self._recent) if self._recent else None

    def draw(self, seed: int) -> Draw:
        """The task for the episode with this seed. It depends on the seed and the stage alone."""
        share = key_of("task", checked_seed(seed)) / 2**63
        return Draw(Lottery(self._stages[self._stage]).at(share), self._stage)

    def options(self, draw: Draw) -> dict[str, Any]:
        """For an environment's `reset`. What only other stages set is None, which restores its default."""
        unset = {name: None for settings in self._settings.values() for name in settings}
        return {**unset, **self._settings.get(draw.stage, {}), "task_id": draw.task_id}

    def report(self, draw: Draw, success: bool) -> None:
        """An episode that was drawn in another stage says nothing about this one, and is not counted."""
        if draw.stage != self._stage:
            return
        self._recent.append(bool(success))
        if self._stage + 1 == len(self._stages) or len(self._recent) < self._window:
            return
        if sum(self._recent) / self._window >= self._threshold:
            self._stage += 1
            self._recent.clear()

    def state_dict(self) -> dict[str, Any]:
        """Its progress, as plain JSON values."""
        reached = self._stages[: self._stage + 1]
        checkpoint = _Checkpoint(format=1, reached=reached, recent=list(self._recent))
        if any(settings := [self._settings.get(stage, {}) for stage in range(len(reached))]):
            checkpoint.format, checkpoint.settings = FORMAT, settings
        return checkpoint.model_dump(exclude_defaults=True)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a checkpoint. The threshold, the window and the stages still ahead may have changed."""
        version = state.get("format") if isinstance(state, Mapping) else None
        if isinstance(version, int) and version > FORMAT:
            raise InputError(f"checkpoint format {version} is newer than {FORMAT}: upgrade incident-env")
        checkpoint = _checked(_Checkpoint, state)
        for stage, weights in enumerate(checkpoint.reached):
            if [weights] != self._stages[stage : stage + 1]:
                raise InputError(f"the checkpoint is of another curriculum, whose stage {stage} is {weights}")
            if (settings := dict(enumerate(checkpoint.settings)).get(stage, {})) != self._settings.get(
                stage, {}
            ):
                raise InputError(
                    f"the checkpoint is of another curriculum, whose stage {stage} sets {settings}"
                )
        self._stage = len(checkpoint.reached) - 1
        self._recent = deque(checkpoint.recent, maxlen=self._window)


class TaskMix(Curriculum):
    """Tasks in fixed proportions: a curriculum of one stage."""

    def __init__(self, weights: Tasks) -> None:
        super().__init__([_checked(_Mix, {"weights": weights}).weights])


def as_sampler(tasks: Tasks | Stage | Curriculum) -> Curriculum:
    if isinstance(tasks, Stage):
        return Curriculum([tasks])
    return tasks if isinstance(tasks, Curriculum) else TaskMix(tasks)


def _checked(model: type[_Model], given: object) -> _Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
