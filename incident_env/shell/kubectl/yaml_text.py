"""YAML as kubectl writes it. PyYAML quotes otherwise, and would take ten times as long."""

import json
import re
from functools import lru_cache
from typing import Any

from incident_env.pacing import paced

_WIDTH = 80
_NOT_TEXT = re.compile(
    r"|~|null|true|false|yes|no|on|off|y|n|[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?|0x[\da-f]+|[-+]?\.(inf|nan)"
    r"|\d{4}-\d\d?-\d\d?([T ].*)?|[-+]?\d+(:[0-5]?\d)+",
    re.IGNORECASE,
)
_NOT_PLAIN = re.compile(r"""^[][{}#&*!|>'"%@`, ]|^[-?:]( |$)|^(---|\.\.\.)|: | #|[: ]$""")


def yaml_text(value: Any) -> str:
    lines: list[str] = []
    _write(lines, "", "", value)
    return "\n".join(lines) + "\n"


def _write(lines: list[str], lead: str, indent: str, value: Any) -> None:
    """`lead` begins the first line, and `indent` the others."""
    if isinstance(value, dict) and value:
        for key, word in _keys(tuple(value)):
            part, head = value[key], lead + word
            if part and isinstance(part, dict | list):
                lines.append(head)
                deeper = indent + "  " if isinstance(part, dict) else indent
                _write(lines, deeper, deeper, part)
            else:
                lines.append(_scalar(f"{head} ", indent + "  ", part))
            lead = indent
    elif isinstance(value, list) and value:
        for part in paced(value):
            _write(lines, f"{lead}- ", indent + "  ", part)
            lead = indent
    else:
        lines.append(_scalar(lead, indent, value))


@lru_cache(maxsize=512)
def _keys(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """In order, each with how it is written."""
    return [(key, f"{_word(key)}:") for key in sorted(keys, key=_natural)]


def _natural(key: str) -> list[tuple[int, int]]:
    """Signs come before numbers, which are ordered by their value, and those before letters."""
    return [
        (1, int(part)) if part.isdecimal() else (2 * part.isalpha(), ord(part))
        for part in re.findall(r"[0-9]{1,18}|.", key)
    ]


@lru_cache(maxsize=2048)
def _word(text: str) -> str:
    if not text.isprintable() or _NOT_TEXT.fullmatch(text):
        return json.dumps(text)
    return "'" + text.replace("'", "''") + "'" if _NOT_PLAIN.search(text) else text


def _scalar(head: str, indent: str, value: Any) -> str:
    if not isinstance(value, str):
        return head + (str(value) if type(value) is int else json.dumps(value))
    if (
        "\n" in value
        and value[0] not in " \n"
        and not value.endswith("\n\n")
        and value.replace("\n", "").isprintable()
    ):
        body = "".join(f"\n{indent}{line}" if line else "\n" for line in value.splitlines())
        return head + ("|" if value.endswith("\n") else "|-") + body
    word = _word(value) if len(value) < _WIDTH else _word.__wrapped__(value)
    if len(head) + len(word) <= _WIDTH or "  " in word or word.startswith('"'):
        return head + word
    first, *others = word.split(" ")
    folded = [head + first]
    for other in others:
        if len(folded[-1]) > _WIDTH:
            folded.append(indent + other)
        else:
            folded[-1] += f" {other}"
    return "\n".join(folded)
