"""A skill, and its file: YAML front matter, then Markdown."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from incident_env.catalog.document import CheckedConstructor
from incident_env.errors import InputError
from incident_env.knowledge.confined_files import unix_lines
from incident_env.llm.replies import one_line

FORMAT = 1
MAX_SKILL_CHARS = 50_000
MAX_DESCRIPTION_CHARS = 1024

Warn = Callable[[str], None]

_NAME = re.compile(r"\w(?:[\w .-]{0,98}\w)?")
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_LAYOUT = re.compile(r"^[ \xa0]*(?:[\w-]+:\xa0)?", re.MULTILINE)  # pasted text has no-break spaces there
_OWN_KEYS = ("format", "name", "description")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str  # its line in the catalogue
    body: str  # what `load_skill` returns
    details: Mapping[str, Any] = field(default_factory=dict)  # the other front matter; no agent is shown it
    source: str = field(default="", compare=False)


class _Loader(yaml.SafeLoader, CheckedConstructor):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few lines of which can fill the memory
            raise yaml.YAMLError("aliases are not allowed")
        return super().compose_node(parent, index)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        # In any other style, PyYAML writes some line breaks that it reads back as others.
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{one_line(name, 100)!r} is not a skill's name: "
            "use up to 100 letters and digits, with '-', '_', '.' or spaces between them"
        )
    return name


def parse_skill(name: str, text: str, source: str, warn: Warn) -> Skill:
    """`name` is its folder's or its key's. What can be read in spite of a flaw is read, with a warning."""
    checked_name(name)
    if len(text) > MAX_SKILL_CHARS:
        raise InputError(f"a skill may have at most {MAX_SKILL_CHARS:,} characters")
    front, body = _split(unix_lines(text), warn)
    own = {str(key).strip().lower(): value for key, value in (front or {}).items()}
    if isinstance(version := own.get("format"), int) and version > FORMAT:
        raise InputError(f"format {version} is newer than this incident-env reads ({FORMAT})")
    if own.get("name") is not None and str(own["name"]) != name:
        warn(f"its front matter calls it {one_line(str(own['name']), 100)!r}, but its name is {name!r}")
    description = _description(own.get("description"), warn) if front is not None else ""
    if not body.strip():
        warn("it has no body")
    details = {
        key: value for key, value in (front or {}).items() if str(key).strip().lower() not in _OWN_KEYS
    }
    return Skill(name, description, body.rstrip().lstrip("\n"), details, source)


def skill_text(skill: Skill) -> str:
    if taken := [key for key in skill.details if str(key).strip().lower() in _OWN_KEYS]:
        raise InputError(f"{taken[0]!r} cannot be one of a skill's details")
    front = {"format": FORMAT, "name": skill.name, "description": skill.description, **skill.details}
    try:
        dumped = yaml.dump(front, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)
    except yaml.YAMLError:
        raise InputError("a skill's details must be plain values, lists and dicts") from None
    return f"---\n{dumped}---\n\n{skill.body}\n".encode(errors="replace").decode()


def _split(text: str, warn: Warn) -> tuple[dict[Any, Any] | None, str]:
    """The front matter, or None if it is broken, and the body."""
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        warn("its front matter has no closing '---', so it has no description")
        return None, text[opening.end() :]
    lines = _LAYOUT.sub(lambda match: match[0].replace("\xa0", " "), text[opening.end() : closing.start()])
    body = text[closing.end() :]
    try:
        if isinstance(front := yaml.load(lines, _Loader) or {}, dict):
            return front, body
        cause = "expected lines of key: value"
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # PyYAML lets Python's own errors out for a bad escape or for deep nesting.
        cause = one_line(str(getattr(error, "problem", None) or error), 100)
    warn(f"its front matter is broken ({cause}), so it has no description")
    return None, body


def _description(value: object, warn: Warn) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not text:
        warn("it has no description, so a model will hardly ever choose it")
    elif len(text) > MAX_DESCRIPTION_CHARS:
        warn(f"its description is cut to {MAX_DESCRIPTION_CHARS:,} characters")
    return one_line(text, MAX_DESCRIPTION_CHARS)
