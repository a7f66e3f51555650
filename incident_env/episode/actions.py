"""What an agent can do, and how whatever it sends is read as an action."""

import re
from collections.abc import Mapping
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from incident_env.catalog.actions import SHELL
from incident_env.episode.json_text import after_reasoning, json_or_text, read_json

MAX_ACTION_CHARS = 16_384
MAX_REPLY_CHARS = 262_144  # of an action with the reasoning before it
MAX_FIELD_CHARS = 1024
MAX_COMMAND_CHARS = 8192
MAX_HTTP_CHARS = 65_536

# These two are played, but never offered.
HTTP = "http"  # a real client's requests
GIVE_UP = "give_up"  # ends the episode of a program that has declared nothing
COMMANDS = (SHELL, HTTP)

FALSE_ALARM = "none"  # as the target of a declaration


class BadAction(Exception):
    """An action that cannot be played. Its message goes back to the agent."""


class IncidentAction(BaseModel):
    """One step of an agent. Letter case, spaces around names and extra keys do not matter."""

    model_config = ConfigDict(frozen=True)

    action_type: str = Field(description="One of the briefing's actions.")
    target: str | list[str] = Field(
        default="", description="A service. declare_rca takes several as a list or comma-separated."
    )
    fault_type: str | list[str] = Field(
        default="", description="For declare_rca: the fault type of each target, in the same order."
    )
    replicas: int | None = Field(default=None, description="For scale_service: how many pods to run.")
    command: str = Field(default="", description="For shell: the command line. It keeps its letter case.")
    field: str | list[str | None] | None = Field(
        default="", description="For declare_rca in a raw task: the path of each target's wrong field."
    )
    summary: str = Field(
        default="", description="For declare_rca in a raw task: free text. It is not scored."
    )


class Action(NamedTuple):
    """An action in its one spelling: trimmed, lower-case ASCII, with lists joined by commas.

    A command and a summary stay as they were typed, but for control characters. A field keeps its case.
    """

    action_type: str
    target: str = ""
    fault_type: str = ""
    replicas: str = ""
    command: str = ""
    field: str = ""
    summary: str = ""

    def as_dict(self) -> dict[str, str]:
        fields = {"action_type": self.action_type} | ({} if self.command else {"target": self.target})
        if any(self[2:]):
            fields |= {name: value for name, value in self._asdict().items() if value}
        return fields


_FIELDS = frozenset(Action._fields)


class Unreadable(NamedTuple):
    """Something that is not a JSON object at all: a format error."""

    text: str
    reason: str


def read_action(sent: object) -> Action | Unreadable:
    """Read anything as an action, without raising. Whether its names exist is the sandbox's business."""
    if isinstance(sent, (dict, Mapping)):
        return _from_fields(sent)
    if isinstance(sent, Action | Unreadable):
        return sent
    if isinstance(sent, IncidentAction):
        return _from_fields(dict(sent))
    if isinstance(sent, bytes):
        return _from_text(sent[: MAX_REPLY_CHARS + 1].decode(errors="replace"))
    if isinstance(sent, str):
        return _from_text(sent)
    return Unreadable(f"<{type(sent).__name__}>", "an action must be a JSON object")


def _from_text(text: str) -> Action | Unreadable:
    """As a model writes it: reasoning, prose and fences may stand around the object."""
    answer = text if len(text) <= MAX_ACTION_CHARS else after_reasoning(text[: MAX_REPLY_CHARS + 1])
    if len(answer) > MAX_ACTION_CHARS or len(text) > MAX_REPLY_CHARS:
        limits = f"{MAX_ACTION_CHARS} characters, or {MAX_REPLY_CHARS} with its reasoning in <think> tags"
        return Unreadable(_printable(text), f"an action may have at most {limits}")
    answer = answer.lstrip("\ufeff")
    if (fields := read_json(answer, "action_type").value) is not None:
        return _from_fields(fields)
    if isinstance(whole := json_or_text(answer), dict):
        return _from_fields(whole)
    reason = "the action is not valid JSON" if whole is answer else "an action must be a JSON object"
    return Unreadable(_printable(text), reason)


def _from_fields(fields: Mapping[Any, object]) -> Action:
    action_type, target = fields.get("action_type"), fields.get("target")
    if len(fields) == 2 and type(action_type) is type(target) is str and len(action_type) + len(target) < 200:
        return _plain(action_type, target)
    if not fields.keys() <= _FIELDS:
        fields = {key.strip().lower(): value for key, value in fields.items() if isinstance(key, str)}
    get = fields.get
    name, target = _name(get("action_type")), get("target")
    if name == SHELL:
        return Action(name, command=_command(get("command"), MAX_COMMAND_CHARS))
    if name == HTTP:
        return Action(name, _name(target), command=_command(get("command"), MAX_HTTP_CHARS))
    action = Action(name, _names(target), _names(get("fault_type")), _count(get("replicas")))
    if name == "declare_rca" and (get("field") or get("summary")):
        return action._replace(field=_paths(get("field")), summary=_summary(get("summary")))
    return action


@lru_cache(maxsize=4096)
def _plain(action_type: str, target: str) -> Action:
    """Nearly every action is one of a few such pairs."""
    return Action(_name(action_type), _name(target))


def _command(value: object, max_chars: int) -> str:
    """One that is too long stays so, to be refused."""
    if not isinstance(value, str):
        return ""
    if len(value) > max_chars:
        return _printable(value).ljust(max_chars + 1, ".")
    text = value.replace("\r\n", "\n")
    if not text.isprintable():
        text = "".join(char if char.isprintable() or char in "\n\t" else " " for char in text)
    return text.strip()


def _paths(value: object) -> str:
    paths = value[:MAX_FIELD_CHARS] if isinstance(value, (list, tuple)) else [value]
    return _printable(",".join(each.strip() if isinstance(each, str) else "" for each in paths))


def _summary(value: object) -> str:
    return _command(value[:MAX_COMMAND_CHARS], MAX_COMMAND_CHARS) if isinstance(value, str) else ""


def _count(value: object) -> str:
    if value is not None and isinstance(value, Real) and not isinstance(value, bool) and abs(value) < 1e15:  # type: ignore[operator]
        return f"{float(value):.15g}"
    return _name(value)


def _names(value: object) -> str:
    if isinstance(value, (list, tuple)):
        value = ",".join(map(_name, value[: MAX_FIELD_CHARS + 2]))
    return _name(value)


def _name(value: object) -> str:
    if isinstance(value, str):
        return _printable(value.strip()).lower().rstrip()
    return "" if value is None else f"<{type(value).__name__.lower()}>"


_UNPRINTABLE = re.compile(r"[^ -~]")


def _printable(text: str) -> str:
    """Input is echoed into observations, records and terminals, so it is clipped and kept to plain ASCII."""
    if len(text) > MAX_FIELD_CHARS:
        text = f"{text[: MAX_FIELD_CHARS - 3]}..."  # which makes a list that was cut short an error
    if text.isascii() and text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "?", text)
