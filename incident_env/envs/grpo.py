"""Episodes in the shape that TRL's `GRPOTrainer(environment_factory=...)` asks for. TRL is not imported."""

import inspect
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, ClassVar, NamedTuple

from incident_env.envs.chat import ChatEnv
from incident_env.envs.own_rewards import check_split, split_reward
from incident_env.envs.samplers import Curriculum, Draw, Stage, Tasks, as_sampler
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.episode.episode import Episode
from incident_env.episode.records import Turn
from incident_env.episode.resolution import resolve, task_of
from incident_env.episode.rewards import SHAPED, RewardFunction, worth_of
from incident_env.errors import InputError
from incident_env.knowledge.folders import Folders, Knowledge, frozen_knowledge
from incident_env.llm.asides import answer
from incident_env.llm.schemas import Json
from incident_env.rules.table import OUT_OF_STEPS

_OVER = "The episode is over. Call no more tools."


class _Setup(NamedTuple):
    """What all of an adapter's rollouts share."""

    sampler: Curriculum
    arguments: dict[Draw, Arguments]
    reward: RewardFunction | None  # the user's own
    knowledge: Knowledge | None


class GRPOAdapter:
    """`reward` is "outcome" for the score alone, "shaped", or a function of the last `Tally`.

    `prompt` and `knowledge` are as for `ChatEnv`. The other arguments are those of the Gymnasium
    environment. The model is never shown a reward.
    """

    def __init__(
        self,
        tasks: Tasks | Stage | Curriculum,
        reward: str | RewardFunction = "outcome",
        *,
        prompt: str = "full",
        knowledge: Folders | None = None,
        **arguments: object,
    ) -> None:
        if "task_id" in arguments:
            raise InputError("task_id: give the tasks as the first argument")
        self._sampler = as_sampler(tasks)
        own_reward, shared = split_reward({**arguments, "reward": reward or "outcome"})
        setup = _Setup(
            self._sampler, {}, own_reward, None if knowledge is None else frozen_knowledge(knowledge)
        )
        self._manuals: dict[Draw, Json] = {}
        # TRL fixes the tools of a class, and logs rewards under its name. So each task has its own.
        self.environment_factory: dict[str, type] = {}
        for draw in self._sampler.draws:
            setup.arguments[draw] = resolve(Arguments.parse(**shared | self._sampler.options(draw)))
            check_split(own_reward, setup.arguments[draw])
            chat = ChatEnv(prompt=prompt, knowledge=knowledge, **setup.arguments[draw].model_dump())
            self._manuals[draw] = chat.reset(seed=0)[0]
            tools = {tool["function"]["name"]: _method(tool["function"]) for tool in chat.tools}
            given = {"_task_id": draw.task_id, "_setup": setup}
            self.environment_factory[draw.task_id] = type(draw.task_id, (_Rollout,), tools | given)
        self.max_steps = max(each.max_steps or 0 for each in setup.arguments.values())

    def rows(self, episodes: int | None = None, first_seed: int = 0) -> Iterator[Json]:
        """A dataset's rows, one for each incident, and endless by default. Each is drawn when it is read."""
        if episodes is not None and not (isinstance(episodes, int) and episodes >= 1):
            raise InputError("episodes must be a whole number from 1 up")
        first_seed = checked_seed(first_seed)
        seeds = count(first_seed) if episodes is None else range(first_seed, first_seed + episodes)
        return map(self._row, seeds)

    def _row(self, seed: int) -> Json:
        draw = self._sampler.draw(seed)
        # TRL adds what `reset` returns, the briefing, to the last message.
        prompt = [dict(self._manuals[draw]), {"role": "user", "content": ""}]
        return {"prompt": prompt, "environment": draw.task_id, "seed": seed, "stage": draw.stage}


class _Rollout:
    """TRL makes a tool of every other public method, so there must be none."""

    _task_id: ClassVar[str]
    _setup: ClassVar[_Setup]

    def reset(self, seed: int, stage: int = 0, **_columns: object) -> str:
        setup, draw = self._setup, Draw(self._task_id, stage)
        # A row of the user's own may name a stage that lacks the task.
        played = min(setup.arguments, key=lambda each: (each.task_id != draw.task_id, each != draw))
        self._episode = Episode(setup.arguments[played], seed)
        self._handbook = setup.knowledge.handbook() if setup.knowledge else None
        self._unreported: Draw | None = draw
        self._step_rewards, self._asides_in_a_row = 0.0, 0
        return self._episode.briefing.message

    def get_reward(self) -> float:
        result, arguments = self._episode.result, self._episode.arguments
        if self._unreported:
            self._setup.sampler.report(self._unreported, bool(result and result.success))
            self._unreported = None
        is_shaped = arguments.reward == "shaped"
        if self._setup.reward or (is_shaped and not task_of(arguments).classic):
            return worth_of(self._setup.reward or SHAPED, self._episode.tally(stopped=True))
        score = result.score if result else 0.0
        # To stop calling tools must cost what running out of steps does, or it would beat a wrong answer.
        return score + self._step_rewards + (0.0 if result else OUT_OF_STEPS) if is_shaped else score

    def _play(self, action: Json) -> str:
        if self._episode.done:  # TRL has no signal for this, and goes on for as long as the model does
            return _OVER
        if aside := answer(self._handbook, action, self._asides_in_a_row, Turn()):
            self._asides_in_a_row += 1
            return aside.result
        step = self._episode.step(action)
        self._step_rewards, self._asides_in_a_row = self._step_rewards + step.reward, 0
        return step.message


def _method(tool: Json) -> Callable[..., str]:
    """A method from whose signature and docstring Transformers derives this very schema.

    It takes any arguments whatever it declares, so that a bad call costs a step, as it does in `eval`.
    """

    def method(self: _Rollout, /, **fields: Any) -> str:
        return self._play({**fields, "action_type": tool["name"]})

    fields, required = tool["parameters"]["properties"], tool["parameters"].get("required", [])
    parameter = inspect.Parameter
    declared = [
        parameter(
            name, parameter.KEYWORD_ONLY, annotation=str, default=parameter.empty if name in required else ""
        )
        for name in fields
    ]
    lines = [f"    {name}: {field['description']}" for name, field in fields.items()]
    method.__name__ = tool["name"]
    method.__doc__ = "\n".join([tool["description"], "", "Args:", *lines]) if lines else tool["description"]
    method.__annotations__ = dict.fromkeys(fields, str)
    vars(method)["__signature__"] = inspect.Signature(
        [parameter("self", parameter.POSITIONAL_ONLY), *declared]
    )
    return method
