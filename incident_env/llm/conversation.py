"""An episode as chat messages. The agent, `ChatEnv` and the exports build theirs here, so they cannot differ.

Reasoning that a model wrote in its reply stays in the history, in <think> tags before its action.
"""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.briefing import is_raw
from incident_env.episode.records import Aside, Known
from incident_env.llm.asides import TOOLS
from incident_env.llm.manual import system_prompt
from incident_env.llm.originals import NO_REPLY, is_bound_to_its_prefix
from incident_env.llm.replies import one_line
from incident_env.llm.schemas import Json, action_format, parameters, tool_schemas
from incident_env.llm.settings import Mode, Prompt
from incident_env.version import WORLD_VERSION

_NOTED_CHARS = 80  # of a command whose step is left out
_NOT_RUN = "Not run: only the first call of a reply is played."


Writer = Literal["model", "fallback", "agent"]


class Author(NamedTuple):
    """Who wrote a message: one of the two models, or the agent's own code."""

    who: Writer = "model"
    original: Json | None = None  # the message as it came, if its provider needs it back so


_FIRST_MODEL = Author()


@dataclass
class _Entry:
    """An action or an aside, and the answer to it."""

    call: Json | None
    spelled: str  # the same as text
    reasoning: str
    answer: str
    author: Author
    in_words: bool = False

    def messages(self, reader: Writer) -> list[Json]:
        """Providers refuse a tool call that lacks their own signature, so another's is retold in words."""
        if self.in_words or self.author.who != reader:
            return answered({"role": "assistant", "content": self.spelled}, self.answer)
        return answered(self.author.original or self._said(), self.answer)

    def _said(self) -> Json:
        thought = f"<think>\n{self.reasoning}\n</think>\n\n" if self.reasoning else ""
        if self.call:
            return {"role": "assistant", "content": thought.rstrip(), "tool_calls": [deepcopy(self.call)]}
        return {"role": "assistant", "content": thought + self.spelled}


class _Step(NamedTuple):
    action: Action | Unreadable
    entries: list[_Entry]  # any asides, then the action


class Conversation:
    """The manual, the briefing, then each action in its one spelling with the observation that followed."""

    def __init__(
        self,
        briefing: str,
        data: Mapping[str, Any],
        mode: Mode,
        rewards: bool = False,
        known: Known | None = None,
        world_version: int = WORLD_VERSION,
        prompt: Prompt = "full",
    ) -> None:
        self.system_prompt = system_prompt(data, mode, rewards, known, world_version, prompt)
        self._tools = known.tools if known else []
        self._briefing = briefing
        self._data = data
        self._mode = mode
        self._steps: list[_Step] = []
        self._dropped = 0  # the oldest steps, which no longer fit
        self._asides: list[_Entry] = []  # since the last step

    def add(
        self,
        action: Action | Unreadable,
        observation: str,
        reward: float | None = None,
        reasoning: str = "",
        author: Author = _FIRST_MODEL,
    ) -> None:
        if reward is not None:
            observation += f"\nReward: {reward:+.2f}"
        call = None
        if isinstance(action, Unreadable):
            reasoning = ""  # its text is all that the model wrote
        elif self._is_offered(action):
            call = _call(call_id(len(self._steps) + 1), action.action_type, self._arguments(action))
        entry = self._entry(call, self._spelled(action), reasoning, observation, author)
        self._steps.append(_Step(action, [*self._asides, entry]))
        self._asides = []

    def add_aside(self, aside: Aside, reasoning: str = "", author: Author = _FIRST_MODEL) -> None:
        """It goes with the step that follows, and is dropped with it."""
        arguments = {TOOLS[aside.tool].field: aside.argument}
        spelled = json.dumps({"action_type": aside.tool} | arguments)
        call = _call(f"a{len(self._steps) + 1:05d}{len(self._asides):03d}", aside.tool, arguments)
        self._asides.append(self._entry(call, spelled, reasoning, aside.result, author))

    def messages(self, reader: Writer = "model") -> list[Json]:
        opening = [
            {"role": "system", "content": self.system_prompt},
            {"role": "user", "content": self._briefing + self._note_on_dropped_steps()},
        ]
        return opening + [message for entry in self._shown() for message in entry.messages(reader)]

    def request(self, reader: Writer = "model") -> Json:
        """What a provider is sent for the next action."""
        request: Json = {"messages": self.messages(reader)}
        if self._mode == "tools":
            request["tools"] = tool_schemas(self._data, self._tools)
        elif self._mode == "schema":
            request["response_format"] = action_format(self._data, self._tools)
        return request

    def history_chars(self) -> int:
        return sum(len(entry.reasoning) + len(entry.spelled) + len(entry.answer) for entry in self._shown())

    def fit(self, history_chars: int) -> None:
        while self.history_chars() > history_chars and self.shorten():
            pass

    def shorten(self) -> bool:
        """Drop the reasoning, or else the older half of the steps shown. False if only the latest is left.

        So much at once, since every cut throws away the provider's cache of the prompt.
        """
        if not any(entry.reasoning for entry in self._shown()):
            half = (len(self._steps) - self._dropped) // 2
            if not half:
                return False
            self._dropped += half
        for entry in self._shown():
            entry.reasoning, entry.in_words = "", is_bound_to_its_prefix(entry.author.original or {})
        return True

    def _entry(self, call: Json | None, spelled: str, reasoning: str, answer: str, author: Author) -> _Entry:
        """Only a conversation with tools has calls, and needs a provider's own message back."""
        if self._mode != "tools":
            call, author = None, Author(author.who)
        # A lone surrogate cannot be sent, and would stop Arrow from loading an export.
        reasoning = "" if author.original else reasoning.encode(errors="replace").decode()
        return _Entry(call, spelled, reasoning, answer, author)

    def _shown(self) -> list[_Entry]:
        return [entry for step in self._steps[self._dropped :] for entry in step.entries] + self._asides

    def _note_on_dropped_steps(self) -> str:
        if not self._dropped:
            return ""
        actions = (step.action for step in self._steps[: self._dropped])
        taken = dict.fromkeys(
            f"{action.action_type} {action.target or one_line(action.command, _NOTED_CHARS)}"
            for action in actions
            if isinstance(action, Action)
            and self._is_offered(action)
            and (action.command or action.target in self._data["services"])
        )
        listed = "; ".join(taken) or "none"
        return f"\n\nEverything up to step {self._dropped} is left out for length. Actions taken: {listed}."

    def _is_offered(self, action: Action) -> bool:
        return action.action_type in self._data["action_types"]

    def _arguments(self, action: Action) -> dict[str, str]:
        taken = parameters(action.action_type, raw=is_raw(self._data))
        return {field: value for field, value in action.as_dict().items() if field in taken}

    def _spelled(self, action: Action | Unreadable) -> str:
        if isinstance(action, Unreadable):
            return action.text.strip() or NO_REPLY
        fields = self._arguments(action) if self._is_offered(action) else action.as_dict()
        return json.dumps({"action_type": action.action_type} | fields)


def call_id(step: int) -> str:
    """Nine letters and digits is the one form of id that every provider and chat template takes."""
    return f"call{step:05d}"


def _call(named: str, tool: str, arguments: dict[str, str]) -> Json:
    return {"id": named, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}


def answered(said: Json, text: str) -> list[Json]:
    """A reply, then what answers it: a message for each of its calls, or else one from the user."""
    if "tool_calls" not in said:
        return [said, {"role": "user", "content": text}]
    answers = (
        {"role": "tool", "tool_call_id": call["id"], "content": _NOT_RUN if place else text}
        for place, call in enumerate(said["tool_calls"])
    )
    return [said, *answers]
