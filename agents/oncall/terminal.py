"""Steps at the terminal. Each part of the method is a generator, which is sent what its steps print."""

import json
import shlex
from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

Json = dict[str, Any]

_Found = TypeVar("_Found")
_FULL_CHARS = 15_800  # An output this long may have been clipped.
_MAX_PAGES = 3


class Step(NamedTuple):
    action: dict[str, str]
    reason: str


Steps = Generator[Step, str, _Found]


def run(command: str, reason: str) -> Steps[str]:
    return (yield Step({"action_type": "shell", "command": command}, reason))


def read(command: str, reason: str) -> Steps[list[Json]]:
    """The JSON objects that a command prints, one to a line. It asks again for what was clipped."""
    found: list[Json] = []
    page = command
    for _ in range(_MAX_PAGES):
        text = yield from run(page, reason)
        found += records(text)
        if len(text) < _FULL_CHARS:
            break
        page = f"{{ {command}; }} | tail -n +{len(found) + 1}"
        reason = f"The output was clipped after {len(found)} lines, so I read the rest."
    return found


def records(text: str) -> list[Json]:
    found = []
    for line in text.splitlines():
        try:
            found.append(json.loads(line))
        except ValueError:
            continue
    return [each for each in found if isinstance(each, dict)]


def quoted(value: object) -> str:
    """As JSON, in one word of the shell."""
    return shlex.quote(json.dumps(value, separators=(",", ":")))


def excerpt(text: object, chars: int = 160) -> str:
    line = " ".join(str(text).split())
    return f'"{line[:chars]}{"..." * (len(line) > chars)}"'
