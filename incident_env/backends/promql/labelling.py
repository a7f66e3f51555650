"""The functions that write labels."""

import re
from functools import cache

from incident_env.backends.promql.limits import MAX_LABEL_CHARS, Budget
from incident_env.backends.promql.matchers import compiled
from incident_env.backends.promql.values import Labels, ParseError, QueryError, Vector, merged, without

LABEL_NAME = re.compile(r"[a-zA-Z_]\w*", re.ASCII)

_REFERENCE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)\})", re.ASCII)


def check_name(name: str, complaint: str) -> None:
    if not LABEL_NAME.fullmatch(name):
        raise QueryError(complaint)


def label_replace(
    budget: Budget, vector: Vector, target: str, replacement: str, source: str, pattern: str
) -> Vector:
    try:
        regex = compiled(pattern)
    except ParseError as error:
        raise QueryError(f"invalid regular expression in label_replace(): {error}") from None
    check_name(target, f"invalid destination label name in label_replace(): {target}")

    @cache
    def replaced(value: str) -> str | None:
        budget.spend(1 + regex.groups + replacement.count("$"), len(value) + regex.programsize)
        if not (found := regex.fullmatch(value)):
            return None
        groups = {str(number): text for number, text in enumerate((value, *found.groups("")))}
        groups |= found.groupdict("") | {"": "$"}
        return _REFERENCE.sub(lambda name: groups.get(name[1] or name[2] or "", ""), replacement)

    labels = [_with(each, target, replaced(each.get(source, ""))) for each in vector.labels]
    return merged(vector._replace(labels=labels))


def label_join(budget: Budget, vector: Vector, target: str, separator: str, *sources: str) -> Vector:
    for source in sources:
        check_name(source, f"invalid source label name in label_join(): {source}")
    check_name(target, f"invalid destination label name in label_join(): {target}")
    budget.spend(len(vector.labels), len(sources))
    labels = [
        _with(each, target, separator.join(each.get(source, "") for source in sources))
        for each in vector.labels
    ]
    return merged(vector._replace(labels=labels))


def _with(labels: Labels, name: str, value: str | None) -> Labels:
    if value is None:
        return labels
    if len(value) > MAX_LABEL_CHARS:
        raise QueryError(f"label value is too long: the limit is {MAX_LABEL_CHARS} characters")
    return labels | {name: value} if value else without(labels, (name,))
