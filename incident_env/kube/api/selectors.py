"""Label and field selectors."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from incident_env.kube.api.status import ApiError, quoted

MAX_CHARACTERS = 1000

KEY = r"(?:[a-z0-9][a-z0-9.-]{0,252}/)?[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
VALUE = r"(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?"

_TERMS = re.compile(r"(?:[^,(]|\([^()]*\)?)+")
_LABEL = re.compile(rf"(!?)({KEY})(?: *(==|!=|=) *({VALUE})| +(in|notin) *\(([A-Za-z0-9_., -]*)\))?")
_FIELD = re.compile(r"([^=!]+)(==|!=|=)(.*)")


class Requirement(NamedTuple):
    key: str
    values: tuple[str, ...] | None  # None for any
    wanted: bool  # whether it must have one of them, or must not


def matches(selector: list[Requirement], labels: Mapping[str, str]) -> bool:
    return all(
        (key in labels and (values is None or labels[key] in values)) == wanted
        for key, values, wanted in selector
    )


def label_selector(text: str) -> list[Requirement]:
    selector = []
    for term in _terms(text):
        match = _LABEL.fullmatch(term)
        if not match or (match[1] and (match[3] or match[5])):
            raise ApiError(
                "BadRequest", f"unable to parse requirement: {quoted(term)} is not a valid selector"
            )
        absent, key, equality, value, membership, members = match.groups()
        listed = tuple(member.strip() for member in members.split(",")) if membership else None
        negated = absent or equality == "!=" or membership == "notin"
        selector.append(Requirement(key, (value,) if equality else listed, not negated))
    return selector


def field_selector(text: str) -> list[Requirement]:
    selector = []
    for term in _terms(text):
        if not (match := _FIELD.fullmatch(term)):
            raise ApiError("BadRequest", f"invalid selector: '{text}'; can't understand '{term}'")
        selector.append(Requirement(match[1], (match[3],), match[2] != "!="))
    return selector


def _terms(text: str) -> list[str]:
    if len(text) > MAX_CHARACTERS:
        raise ApiError("BadRequest", f"a selector may have at most {MAX_CHARACTERS} characters")
    return [term.strip() for term in _TERMS.findall(text.strip())]


def selector_text(labels: Mapping[str, str] | None) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items())) if labels else "<none>"
