"""An episode as the rows that trainers load.

Prompts are built anew from the briefing, any knowledge and the observations, as the LLM agent builds them
when it is shown no rewards. Nothing else of a record, its result least of all, reaches a message.
"""

import json
import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import takewhile
from typing import Literal, NamedTuple

from incident_env.episode.actions import GIVE_UP, Action, Unreadable, read_action
from incident_env.episode.json_text import without_tags
from incident_env.episode.records import Record, StepRecord
from incident_env.llm.conversation import Conversation
from incident_env.llm.schemas import Json
from incident_env.llm.settings import Prompt

Format = Literal["chat", "tools", "openai", "dpo"]

_GIVEN_UP = Action(GIVE_UP).as_dict()
_REWARD_WORD = re.compile(r"reward|penalt", re.IGNORECASE)
_DECIMAL = re.compile(r"(?<![\d.])0?\.\d+")


class Transcript(NamedTuple):
    messages: list[Json]  # they end on an action: what followed the last one teaches nothing
    tools: list[Json] | None
    steps: list[int | None]  # the number of each decision's step, or None for an aside

    def decisions(self) -> Iterator[int]:
        """The index of each action and each aside among the messages."""
        return (index for index, message in enumerate(self.messages) if message["role"] == "assistant")


class Source(NamedTuple):
    """The episode that a row comes from. For a pair it is that of the chosen side."""

    agent: str
    incident: str
    task_id: str
    seed: int
    score: float

    @classmethod
    def of(cls, record: Record) -> "Source":
        return cls(record.agent, incident_of(record), record.task_id, record.seed, record.final_score)

    def columns(self, format: Format) -> Json:
        """OpenAI's format has no place for them."""
        return {} if format == "openai" else {"task_id": self.task_id, "seed": self.seed, "score": self.score}


def incident_of(record: Record) -> str:
    salt = record.arguments.get("salt_hash")
    return json.dumps([record.world_version, record.task_id, record.split, record.seed, salt])


def usable_steps(record: Record) -> list[StepRecord]:
    """All but format errors, actions that the environment refused, and an ending that was forced."""
    valid = (step for step in record.steps if not step.format_error and "error" not in step.data)
    return [step for step in valid if step.action != _GIVEN_UP]


def transcript(record: Record, format: Format, reasoning: bool, prompt: Prompt) -> Transcript:
    """Of a record that has a usable step."""
    conversation = _opened(record, format, prompt)
    usable = {step.step for step in usable_steps(record)}
    steps: list[int | None] = []
    for step in takewhile(lambda step: step.step <= max(usable), record.steps):
        for aside in step.asides or ():
            if not aside.refused:
                conversation.add_aside(aside, _reasoning(aside.reasoning, step, record) if reasoning else "")
                steps.append(None)
        if step.step in usable:
            thought = _reasoning(step.reasoning, step, record) if reasoning else ""
            conversation.add(read_action(step.action), step.observation, reasoning=thought)
            steps.append(step.step)
    messages = conversation.messages()[:-1]
    if format == "tools":
        messages = [_with_object_arguments(message) for message in messages]
    return Transcript(messages, conversation.request().get("tools"), steps)


def taught_rows(
    record: Record,
    labels: Iterable[tuple[Action | Unreadable, str]],
    format: Format,
    reasoning: bool,
    prompt: Prompt,
) -> Iterator[Json]:
    """A row for each step. The prompt is what the player had, mistakes and all. The label completes it."""
    conversation = _opened(record, format, prompt)
    for step, (action, why) in zip(record.steps, labels, strict=True):
        if step.action == _GIVEN_UP:  # A forced ending was no turn of the player's.
            return
        for aside in step.asides or ():
            conversation.add_aside(aside, _reasoning(aside.reasoning, step, record) if reasoning else "")
        labelled = deepcopy(conversation)
        labelled.add(action, "", reasoning=without_tags(why) if reasoning else "")
        *context, completion, _ = map(_with_object_arguments, labelled.messages())
        tools = labelled.request().get("tools")
        yield {"prompt": context, "completion": [completion], **({"tools": tools} if tools else {})}
        thought = _reasoning(step.reasoning, step, record) if reasoning else ""
        conversation.add(step.played(), step.observation, reasoning=thought)


def _opened(record: Record, format: Format, prompt: Prompt) -> Conversation:
    return Conversation(
        record.briefing,
        record.briefing_data,
        "tools" if format in ("tools", "openai") else "json",
        known=record.knowledge,
        world_version=record.world_version,
        prompt=prompt,
    )


def supervised_rows(episode: Transcript, format: Format, per_step: bool) -> Iterator[Json]:
    offered: Json = {"tools": episode.tools} if episode.tools else {}
    if format == "openai":
        offered["parallel_tool_calls"] = False
    if not per_step:
        yield {"messages": episode.messages, **offered}
        return
    for index in episode.decisions():
        yield {"prompt": episode.messages[:index], "completion": [episode.messages[index]], **offered}


def _reasoning(given: str | None, step: StepRecord, record: Record) -> str:
    """What was given, unless it speaks of a reward that was shown: in a later prompt that would leak."""
    text = without_tags(given or "")
    if not record.briefing_data["classic"] or record.arguments.get("reward") == "outcome":
        return text
    paid = {round(abs(earlier.reward), 2) for earlier in record.steps if earlier.step < step.step} - {0.0}
    quotes_one = any(float(figure) in paid for figure in _DECIMAL.findall(text))
    return "" if quotes_one or _REWARD_WORD.search(text) else text


def _with_object_arguments(message: Json) -> Json:
    """Chat templates take a call's arguments as an object, where OpenAI takes JSON text."""
    if "tool_calls" not in message:
        return message
    (call,) = message["tool_calls"]
    function = call["function"] | {"arguments": json.loads(call["function"]["arguments"])}
    return message | {"tool_calls": [call | {"function": function}]}
