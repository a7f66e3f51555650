"""Most commands are one program and its arguments, which is far quicker to read than to interpret."""

import re
from collections.abc import Mapping

_BARE = re.compile(r"[\w./:=,@%+-]+", re.ASCII)
_PART = re.compile(rf"""{_BARE.pattern}|'[^']*'|"[^"$`\\]*"|\$\w+""", re.ASCII)
_WORD = re.compile(rf"(?>{_PART.pattern})++", re.ASCII)
_WORDS = re.compile(rf"(?: *+{_WORD.pattern})++ *+", re.ASCII)


def plain_words(command: str, environment: Mapping[str, str]) -> list[str]:
    """The words that bash would give, or none if it takes bash to tell."""
    if not _WORDS.fullmatch(command):
        return []
    words = []
    for word in _WORD.findall(command):
        parts = _PART.findall(word)
        if any(part[0] == "$" and not _BARE.fullmatch(environment.get(part[1:], "")) for part in parts):
            return []
        words.append("".join(_meant(part, environment) for part in parts))
    return words


def _meant(part: str, environment: Mapping[str, str]) -> str:
    if part[0] == "$":
        return environment[part[1:]]
    return part[1:-1] if part[0] in "'\"" else part
