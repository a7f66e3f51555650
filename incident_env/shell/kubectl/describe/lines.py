"""The parts that the descriptions of all kinds have in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import lru_cache
from typing import Any

from incident_env.kube.api.objects import (
    Object,
    annotations_of,
    controller_of,
    labels_of,
    name_of,
    namespace_of,
)
from incident_env.kube.api.times import unix_s
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import NONE
from incident_env.shell.kubectl.manifests import LAST_APPLIED

Lines = Iterator[str]
Describer = Callable[[Client, Object], Lines]

_ANNOTATION_WIDTH = 140


@lru_cache(maxsize=1024)
def date(stamp: str | None) -> str:
    if not stamp:
        return "Mon, 01 Jan 0001 00:00:00 +0000"
    return format_datetime(datetime.fromtimestamp(unix_s(stamp), UTC))


def plain(value: Any) -> str:
    """As Go prints a value."""
    if isinstance(value, list):
        return f"[{' '.join(map(plain, value))}]"
    if isinstance(value, dict):
        return f"map[{' '.join(f'{key}:{plain(value[key])}' for key in sorted(value))}]"
    return "<nil>" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def listed(title: str, values: Iterable[str]) -> str:
    return f"{title}:\t" + ("\n\t".join(values) or NONE)


def pairs(title: str, labels: Mapping[str, str] | None) -> str:
    return listed(title, [f"{key}={value}" for key, value in sorted((labels or {}).items())])


def annotations(title: str, whole: Object) -> str:
    lines = []
    for key, value in sorted(annotations_of(whole).items()):
        if key == LAST_APPLIED:
            continue
        value = value.removesuffix("\n")
        if len(key) + len(value) + 2 > _ANNOTATION_WIDTH or "\n" in value:
            room = _ANNOTATION_WIDTH - 2
            lines += [
                f"{key}:",
                *(f"  {each[:room]}{'...' * (len(each) > room)}" for each in value.split("\n")),
            ]
        else:
            lines.append(f"{key}: {value}")
    return listed(title, lines)


def names(whole: Object) -> Lines:
    yield f"Name:\t{name_of(whole)}"
    if namespace := namespace_of(whole):
        yield f"Namespace:\t{namespace}"


def marks(whole: Object) -> Lines:
    yield pairs("Labels", labels_of(whole))
    yield annotations("Annotations", whole)


def heading(whole: Object) -> Lines:
    yield from names(whole)
    yield from marks(whole)


def created(whole: Object, title: str = "CreationTimestamp") -> str:
    return f"{title}:\t{date(whole['metadata'].get('creationTimestamp'))}"


def controlled_by(whole: Object) -> Lines:
    if owner := controller_of(whole):
        yield f"Controlled By:\t{owner['kind']}/{owner['name']}"


def present(part: Mapping[str, Any], titles: Mapping[str, str]) -> Lines:
    """A line for each of these fields that is set. `titles` gives the field of each title."""
    for title, field in titles.items():
        if part.get(field) not in (None, ""):
            yield f"{title}:\t{plain(part[field])}"


def grid(titles: str, rows: Iterable[Iterable[object]], indent: str = "  ", rule: str = "") -> Lines:
    """Titles are parted by commas. Each is underlined, unless `rule` gives the dashes."""
    cells = titles.split(",")
    for row in (cells, rule.split(",") if rule else ["-" * len(each) for each in cells], *rows):
        yield indent + "\t".join(map(str, row))


def conditions(whole: Object) -> Lines:
    if found := whole.get("status", {}).get("conditions"):
        yield "Conditions:"
        rows = ([f"{each['type']} ", each["status"], each.get("reason", "")] for each in found)
        yield from grid("Type,Status,Reason", rows)
