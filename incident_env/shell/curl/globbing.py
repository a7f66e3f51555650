"""To curl, `{a,b}` and `[1-3]` in a URL stand for several URLs. That is what ruins unencoded PromQL."""

import math
import re
from collections.abc import Sequence
from itertools import product

from incident_env.shell.curl.failure import Failure

MAX_URLS = 8  # in a command

_PART = re.compile(
    r"(?P<text>(?:\\[][{}]|\[\]|\[[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*\]|[^][{}])++)|.", re.S
)
_IN_SET = re.compile(r"(?:\\.|[^][{}])*+", re.S)
_CHOICE = re.compile(r"((?:\\.|[^,])*+),", re.S)
_RANGE = re.compile(r"(?:(\d{1,9})-(\d{1,9})|([a-z]-[a-z]|[A-Z]-[A-Z]))(?::([1-9]\d{0,8}))?\]", re.ASCII)


def too_many() -> Failure:
    return Failure(3, f"too many URLs: the limit is {MAX_URLS}")


def expanded(url: str) -> list[str]:
    parts: list[Sequence[str]] = []
    place = 0
    while part := _PART.match(url, place):
        if part["text"]:
            choices, place = [re.sub(r"\\([][{}])", r"\1", part[0])], part.end()
        elif part[0] in "{[":
            choices, place = (_set if part[0] == "{" else _range)(url, part.end())
        else:
            raise _fault("unmatched close brace/bracket", url, place)
        parts.append(choices)
    if math.prod(map(len, parts)) > MAX_URLS:
        raise too_many()
    return list(map("".join, product(*parts)))


def _fault(reason: str, url: str, place: int) -> Failure:
    return Failure(3, f"{reason} in URL position {place + 1}:\n{url}\n{' ' * place}^")


def _set(url: str, start: int) -> tuple[list[str], int]:
    inside = _IN_SET.match(url, start)
    end = inside.end() if inside else start
    if end == len(url):
        raise _fault("unmatched brace", url, start - 1)
    if url[end] != "}":
        raise _fault("unexpected close bracket" if url[end] == "]" else "nested brace", url, end)
    if end == start:
        raise _fault("empty string within braces", url, start)
    return [re.sub(r"\\(.)", r"\1", choice) for choice in _CHOICE.findall(url[start:end] + ",")], end + 1


def _range(url: str, start: int) -> tuple[list[str], int]:
    if not (found := _RANGE.match(url, start)):
        reason = "bad range" if url[start : start + 1].isalnum() else "bad range specification"
        raise _fault(reason, url, start)
    low, high, letters, step = found.groups()
    first, last = (ord(letters[0]), ord(letters[2])) if letters else (int(low), int(high))
    if not (members := range(first, last + 1, int(step or 1))):
        raise _fault("bad range", url, found.end())
    shown = members[: MAX_URLS + 1]
    return [chr(each) if letters else str(each).zfill(len(low)) for each in shown], found.end()
