"""Reading what a model wrote: its JSON, and the reasoning around it."""

import json
import re
from typing import Any, NamedTuple

MAX_NESTING = 6  # of the objects that are looked for

_THINK_START = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_THINK_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)


def _object_pattern(nesting: int) -> str:
    inner = f"|{_object_pattern(nesting - 1)}" if nesting > 1 else ""
    return rf'\{{(?:[^{{}}"\\]++|"(?:[^"\\]++|\\.)*+"{inner})*+\}}'


# Tried at every opening brace, so that a stray brace or quote in prose hides nothing. That is still linear:
# nothing backtracks, and an attempt gives up at MAX_NESTING, so only a few ever pass over the same character.
_OBJECT = re.compile(rf'(?=\{{\s*+")(?=({_object_pattern(MAX_NESTING)}))')


class Reading(NamedTuple):
    value: dict[str, Any] | None
    reasoning: str  # what was thought or said before it


def read_json(reply: str, key: str) -> Reading:
    """The last object that has `key`, else the last of any kind. Drafts in a <think> block do not count."""
    if isinstance(whole := json_or_text(reply, strict=False), dict) and _has(whole, key):
        return Reading(whole, "")
    *thoughts, answer = _THINK_END.split(reply)
    answer, *unfinished = _THINK_START.split(answer)
    best_rank, value, start = (False, 0), None, 0
    for match in _OBJECT.finditer(answer):
        found = json_or_text(match[1], strict=False)
        if isinstance(found, dict) and (rank := (_has(found, key), match.end(1))) > best_rank:
            best_rank, value, start = rank, found, match.start(1)
    prose = _FENCE.sub("", answer[:start])
    parts = (_THINK_START.sub("", part).strip() for part in [*thoughts, prose, *unfinished])
    return Reading(value, "\n".join(part for part in parts if part))


def after_reasoning(reply: str) -> str:
    return _THINK_END.split(reply)[-1]


def without_tags(reasoning: str) -> str:
    return _THINK_START.sub("", _THINK_END.sub("\n", reasoning)).strip()


def json_or_text(text: str, *, strict: bool = True) -> Any:
    """Unless it is `strict`, a string may hold raw line breaks."""
    try:
        return json.loads(text, strict=strict)
    except (ValueError, RecursionError):
        return text


def _has(value: dict[str, Any], key: str) -> bool:
    return any(name.strip().lower() == key for name in value)
