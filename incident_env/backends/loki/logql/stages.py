"""A pipeline's stages. Each takes some of one stream's entries at a time."""

from collections.abc import Callable
from typing import NamedTuple

from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import Labels

LEVEL = "detected_level"  # which each line has beside its stream's labels
ERROR, DETAILS = "__error__", "__error_details__"

Entry = tuple[int, str, Labels]  # its time in nanoseconds, its line and its labels


class Stage(NamedTuple):
    apply: Callable[[list[Entry], Labels, Meter], list[Entry]]  # It is told the stream's own labels.
    reads_labels: bool = True
    rewrites: bool = False  # whether it may change a line or its level
    ignores_digits: bool = False  # It filters by the line or the level, whatever numbers the line holds.


class Logs(NamedTuple):
    """A log query."""

    matchers: tuple[Matcher, ...]
    stages: tuple[Stage, ...]


def chars_in(entries: list[Entry]) -> int:
    return sum([len(entry[1]) for entry in entries])


def failed(labels: Labels, error: str, details: str = "") -> Labels:
    return labels | {ERROR: error} | ({DETAILS: details} if details else {})
