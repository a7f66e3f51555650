"""`ChatEnv`: an episode as messages in OpenAI's format, for a loop that calls the model itself."""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from incident_env.catalog.fields import Folded
from incident_env.envs.text import IncidentResponseEnv
from incident_env.episode.actions import GIVE_UP, read_action
from incident_env.episode.episode import Episode
from incident_env.episode.records import Aside, Record, Turn
from incident_env.errors import InputError, Parsed, first_problem
from incident_env.knowledge.folders import Folders, frozen_knowledge
from incident_env.knowledge.handbook import Handbook
from incident_env.llm.asides import answer
from incident_env.llm.conversation import Conversation, answered, call_id
from incident_env.llm.replies import Call, read_reply
from incident_env.llm.schemas import Json
from incident_env.llm.settings import HISTORY_CHARS, Prompt

CHARS_PER_TOKEN = 3  # fewer than in prose, since observations are full of names and figures


def _estimated_tokens(text: str) -> int:
    return -(-len(text) // CHARS_PER_TOKEN)


class _Options(Parsed):
    mode: Annotated[Literal["tools", "json"], Folded] = "tools"
    prompt: Annotated[Prompt, Folded] = "full"
    token_budget: int | None = Field(default=None, ge=1)
    count_tokens: Callable[[str], int] = _estimated_tokens

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        """Forks share them, as `count_tokens` may hold a whole tokenizer."""
        return self


class _Wire(BaseModel):
    """A dict, or the object that a provider's client returns."""

    model_config = ConfigDict(from_attributes=True)


class _Function(_Wire):
    name: str
    arguments: JsonValue = None  # JSON text in OpenAI's format, and an object in chat templates

    def as_call(self) -> Call:
        given = self.arguments
        return self.name, given if isinstance(given, str) else json.dumps(given or {})


class _ToolCall(_Wire):
    id: str | None = None
    function: _Function


class _TextPart(_Wire):
    text: str


class _Message(_Wire):
    role: Literal["assistant"]
    content: str | list[_TextPart] | None = None
    tool_calls: list[_ToolCall] | None = None

    def text(self) -> str:
        given = self.content
        return "".join(part.text for part in given) if isinstance(given, list) else given or ""


class _EnvWithTurns(IncidentResponseEnv):
    """Its records hold the model's replies, so that `export --reasoning` has something to keep."""

    system_prompt: str
    turns: list[Turn]
    handbook: Handbook | None
    asides: list[list[Aside]]  # before each step, and before the one to come

    def _record_of(self, episode: Episode) -> Record:
        record = super()._record_of(episode)
        record.system_prompt = self.system_prompt
        record.knowledge = self.handbook.known if self.handbook else None
        for step, turn, asides in zip(record.steps, self.turns, self.asides[:-1], strict=True):
            step.reply, step.reasoning, step.asides = turn.reply, turn.reasoning, asides or None
        return record


class ChatEnv:
    """The other arguments are those of the Gymnasium environment. No message shows a reward."""

    def __init__(
        self,
        task_id: str | None = None,
        mode: str = "tools",
        *,
        prompt: str = "full",
        token_budget: int | None = None,
        count_tokens: Callable[[str], int] | None = None,
        knowledge: Folders | None = None,
        agent: str = "chat",
        **arguments: Any,
    ) -> None:
        self._options = _Options.parse(
            mode=mode, prompt=prompt, token_budget=token_budget, count_tokens=count_tokens
        )
        self._env = _EnvWithTurns(task_id, agent=agent, **arguments)
        self._knowledge = None if knowledge is None else frozen_knowledge(knowledge)
        self._conversation: Conversation | None = None
        self._tokens, self._done = 0, False

    @property
    def messages(self) -> list[Json]:
        """The conversation so far as `eval` would send it, and so shortened once it is long."""
        return self._begun().messages()

    @property
    def tools(self) -> list[Json]:
        """The schemas of the task's actions. There are none in `json` mode."""
        conversation = self._conversation or self._opened(deepcopy(self._env), 0, None)
        return list(conversation.request().get("tools", []))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> list[Json]:
        """Start an episode, and return the system prompt and the briefing."""
        self._conversation = self._opened(self._env, seed, options)
        self._env.system_prompt, self._env.turns = self._conversation.system_prompt, []
        self._env.asides, self._done = [[]], False
        messages, tools = self.messages, self.tools
        self._tokens = self._count(*(each["content"] for each in messages), *map(json.dumps, tools))
        if self._is_spent():
            self._conversation = None
            raise InputError(
                f"token_budget is {self._options.token_budget:,}, and the first prompt alone takes "
                f"{self._tokens:,}: raise it, or use prompt='short'"
            )
        return messages

    def step(self, message: object) -> tuple[list[Json], float, bool, dict[str, Any]]:
        """Play the model's reply. Return the messages that answer it, the reward, `done` and `info`."""
        conversation, reply = self._begun(), _checked(message)
        text, calls = reply.text(), [each.function.as_call() for each in reply.tool_calls or ()]
        sent, reasoning = read_reply(text, calls[0] if calls else None)
        turn, asides = Turn(reply=text, reasoning=reasoning or None), self._env.asides[-1]
        info: dict[str, Any]
        if not self._done and (aside := answer(self._env.handbook, sent, len(asides), turn)):
            asides.append(aside)
            conversation.add_aside(aside, reasoning)
            observation, reward, declared, truncated, info = aside.result, 0.0, False, False, {"data": {}}
        else:
            action = read_action(sent)
            observation, reward, declared, truncated, info = self._play(action, turn)
            conversation.add(action, observation, reasoning=reasoning)
        conversation.fit(HISTORY_CHARS)
        answers = _answers(reply, observation, step=len(self._env.turns))
        self._tokens += self._count(text, *map("".join, calls), *(each["content"] for each in answers))
        out_of_tokens = self._is_spent() and not (declared or truncated)
        if out_of_tokens:
            _, penalty, _, _, ending = self._play({"action_type": GIVE_UP}, Turn())
            reward, truncated, info = reward + penalty, True, info | {"result": ending["result"]}
        info |= {"tokens": self._tokens, "truncated": truncated, "out_of_tokens": out_of_tokens}
        self._done = declared or truncated
        return answers, reward, self._done, info

    def fork(self) -> Self:
        """A copy that goes on exactly as this one would. Neither affects the other."""
        return deepcopy(self)

    def _opened(self, env: _EnvWithTurns, seed: int | None, options: dict[str, Any] | None) -> Conversation:
        briefing, info = env.reset(seed=seed, options=options)
        env.handbook = self._knowledge.handbook() if self._knowledge else None
        known = env.handbook.known if env.handbook else None
        return Conversation(
            briefing, info["data"], self._options.mode, known=known, prompt=self._options.prompt
        )

    def _begun(self) -> Conversation:
        if self._conversation is None:
            raise InputError("call reset first")
        return self._conversation

    def _play(self, action: object, turn: Turn) -> tuple[str, float, bool, bool, dict[str, Any]]:
        self._env.turns.append(turn)  # first, since the last step writes the record
        self._env.asides.append([])
        return self._env.step(action)

    def _count(self, *texts: str) -> int:
        return sum(self._options.count_tokens(text) for text in texts if text)

    def _is_spent(self) -> bool:
        return self._options.token_budget is not None and self._tokens >= self._options.token_budget


def _checked(message: object) -> _Message:
    """A bad action is the model's mistake and costs a step. A bad message is the caller's, and costs none."""
    given = {"role": "assistant", "content": message} if isinstance(message, str) else message
    try:
        return _Message.model_validate(given)
    except ValidationError as error:
        raise InputError(f"step takes an assistant's message: {first_problem(error)}") from None


def _answers(reply: _Message, observation: str, step: int) -> list[Json]:
    """Each call is answered under the id that it came with."""
    calls = [
        {"id": call.id or call_id(step + 1000 * place)} for place, call in enumerate(reply.tool_calls or ())
    ]
    return answered({"tool_calls": calls} if calls else {}, observation)[1:]
