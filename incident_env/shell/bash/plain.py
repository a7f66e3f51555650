"""Most commands are a program, or a few in a pipe, which is far quicker to read than to interpret."""

import re
from collections.abc import Mapping

_BARE = re.compile(r"[\w./:=,@%+-]+", re.ASCII)
_PART = re.compile(rf"""{_BARE.pattern}|'[^']*'|"[^"$`\\]*"|\$\w+""", re.ASCII)
_WORD = re.compile(rf"(?>{_PART.pattern})++", re.ASCII)
_STAGE = re.compile(rf"(?: *+{_WORD.pattern})++ *+", re.ASCII)
_PIPELINE = re.compile(rf"{_STAGE.pattern}(?:\|{_STAGE.pattern})*+", re.ASCII)


def plain_stages(command: str, environment: Mapping[str, str]) -> list[list[str]]:
    """The words that bash would give each program of a pipeline, or none if it takes bash to tell."""
    if not _PIPELINE.fullmatch(command):
        return []
    stages = []
    for stage in _STAGE.findall(command):
        words = []
        for word in _WORD.findall(stage):
            parts = _PART.findall(word)
            if any(part[0] == "$" and not _BARE.fullmatch(environment.get(part[1:], "")) for part in parts):
                return []
            words.append("".join(_meant(part, environment) for part in parts))
        stages.append(words)
    return stages


def _meant(part: str, environment: Mapping[str, str]) -> str:
    if part[0] == "$":
        return environment[part[1:]]
    return part[1:-1] if part[0] in "'\"" else part
