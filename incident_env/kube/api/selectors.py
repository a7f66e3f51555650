"""Label and field selectors."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.status import ApiError, quoted

MAX_CHARACTERS = 1000

KEY = r"(?:[a-z0-9][a-z0-9.-]{0,252}/)?[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
VALUE = r"(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?"

_TERMS = re.compile(r"(?:[^,(]|\([^()]*\)?)+")
_LABEL = re.compile(rf"(!?)({KEY})(?: *(==|!=|=) *({VALUE})| +(in|notin) *\(([A-Za-z0-9_., -]*)\))?")
_FIELD = re.compile(r"([^=!]+)(==|!=|=)(.*)")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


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


def selects(selector: Object | None, labels: Mapping[str, str]) -> bool:
    """By a LabelSelector. None selects nothing, and an empty one everything."""
    if selector is None or not selector.get("matchLabels", NOTHING).items() <= labels.items():
        return False
    return "matchExpressions" not in selector or _all_hold(selector["matchExpressions"], labels)


def node_terms_match(terms: Iterable[Object], node_labels: Mapping[str, str], node_name: str) -> bool:
    """Whether any of the nodeSelectorTerms holds. An empty term holds for no node."""
    for term in terms:
        expressions, fields = term.get("matchExpressions", ()), term.get("matchFields", ())
        if (
            (expressions or fields)
            and _all_hold(expressions, node_labels)
            and _all_hold(fields, {"metadata.name": node_name})
        ):
            return True
    return False


def _all_hold(expressions: Iterable[Object], labels: Mapping[str, str]) -> bool:
    return all(
        _holds(each["operator"], labels.get(each["key"]), each.get("values", [])) for each in expressions
    )


def _holds(operator: str, value: str | None, values: list[str]) -> bool:
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    if operator in ("Exists", "DoesNotExist"):
        return (value is not None) == (operator == "Exists")
    if value is None or len(values) != 1 or not (_INTEGER.fullmatch(value) and _INTEGER.fullmatch(values[0])):
        return False
    return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])


def label_selector_text(selector: Object | None) -> str:
    """A LabelSelector as kubectl prints it."""
    selector = selector or {}
    terms = [(key, f"{key}={value}") for key, value in selector.get("matchLabels", NOTHING).items()]
    for expression in selector.get("matchExpressions", ()):
        key, operator = expression["key"], expression["operator"]
        listed = f"{key} {operator.lower()} ({','.join(sorted(expression.get('values', ())))})"
        terms.append((key, {"Exists": key, "DoesNotExist": f"!{key}"}.get(operator, listed)))
    return ",".join(text for _, text in sorted(terms, key=lambda term: term[0])) or "<none>"
