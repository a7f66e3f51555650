"""Episodes in the shape that TRL's `GRPOTrainer(environment_factory=...)` asks for. TRL is not imported."""

import inspect
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, ClassVar

from incident_env.envs.chat import ChatEnv
from incident_env.envs.samplers import Curriculum, Draw, Tasks, as_sampler
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.episode.episode import Episode
from incident_env.errors import InputError
from incident_env.llm.schemas import Json
from incident_env.rules.table import OUT_OF_STEPS

_OVER = "The episode is over. Call no more tools."


class GRPOAdapter:
    """`reward` is "outcome" for the score alone, or "shaped" for the score plus the step rewards.

    `prompt` is as for `ChatEnv`. The other arguments are those of the Gymnasium environment.
    The model is never shown a reward.
    """

    def __init__(
        self, tasks: Tasks | Curriculum, reward: str = "outcome", *, prompt: str = "full", **arguments: object
    ) -> None:
        if "task_id" in arguments:
            raise InputError("task_id: give the tasks as the first argument")
        self._sampler = as_sampler(tasks)
        self._manuals: dict[str, Json] = {}
        # TRL fixes the tools of a class, and logs rewards under its name. So each task has its own.
        self.environment_factory: dict[str, type] = {}
        self.max_steps = 0
        for task_id in self._sampler.task_ids:
            episode = Episode(Arguments.parse(task_id=task_id, reward=reward or "outcome", **arguments), 0)
            chat = ChatEnv(prompt=prompt, **episode.arguments.model_dump())
            self._manuals[task_id] = chat.reset(seed=0)[0]
            tools = {tool["function"]["name"]: _method(tool["function"]) for tool in chat.tools}
            given = {"_arguments": episode.arguments, "_sampler": self._sampler}
            self.environment_factory[task_id] = type(task_id, (_Rollout,), tools | given)
            self.max_steps = max(self.max_steps, episode.max_steps)

    def rows(self, episodes: int | None = None, first_seed: int = 0) -> Iterator[Json]:
        """A dataset's rows, one for each incident, and endless by default. Each is drawn when it is read."""
        if episodes is not None and not (isinstance(episodes, int) and episodes >= 1):
            raise InputError("episodes must be a whole number from 1 up")
        first_seed = checked_seed(first_seed)
        seeds = count(first_seed) if episodes is None else range(first_seed, first_seed + episodes)
        return map(self._row, seeds)

    def _row(self, seed: int) -> Json:
        task_id, stage = self._sampler.draw(seed)
        # TRL adds what `reset` returns, the briefing, to the last message.
        prompt = [dict(self._manuals[task_id]), {"role": "user", "content": ""}]
        return {"prompt": prompt, "environment": task_id, "seed": seed, "stage": stage}


class _Rollout:
    """TRL makes a tool of every other public method, so there must be none."""

    _arguments: ClassVar[Arguments]
    _sampler: ClassVar[Curriculum]

    def reset(self, seed: int, stage: int = 0, **_columns: object) -> str:
        self._episode = Episode(self._arguments, seed)
        self._unreported: Draw | None = Draw(self._arguments.task_id, stage)
        self._step_rewards = 0.0
        return self._episode.briefing.message

    def get_reward(self) -> float:
        result = self._episode.result
        if self._unreported:
            self._sampler.report(self._unreported, bool(result and result.success))
            self._unreported = None
        score = result.score if result else 0.0
        if self._arguments.reward != "shaped":
            return score
        # To stop calling tools must cost what running out of steps does, or it would beat a wrong answer.
        return score + self._step_rewards + (0.0 if result else OUT_OF_STEPS)

    def _play(self, action: Json) -> str:
        if self._episode.done:  # TRL has no signal for this, and goes on for as long as the model does
            return _OVER
        step = self._episode.step(action)
        self._step_rewards += step.reward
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
