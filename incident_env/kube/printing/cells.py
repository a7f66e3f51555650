"""What the tables of several kinds have in common."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.selectors import label_selector_text
from incident_env.kube.api.times import age, unix_s

NONE, UNSET, UNKNOWN = "<none>", "<unset>", "<unknown>"

Row = list[Any]


class Table(NamedTuple):
    heading: str  # its columns, parted by commas, with a + before those that only `-o wide` shows
    row: Callable[[Object, float], Row]  # of an object, at a Unix time

    @property
    def columns(self) -> list[str]:
        return self.heading.split(",")


def since(stamp: str | None, now: float) -> str:
    return age(now - unix_s(stamp)) if stamp else UNKNOWN


def aged(whole: Object, now: float, *cells: Any, wide: Iterable[Any] = ()) -> Row:
    """The usual row: the name, these cells, the age, and the wide cells."""
    metadata = whole["metadata"]
    return [metadata["name"], *cells, since(metadata.get("creationTimestamp"), now), *wide]


def spec_and_status(whole: Object) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    return whole.get("spec") or NOTHING, whole.get("status") or NOTHING


def condition(whole: Object, name: str) -> Mapping[str, Any]:
    """It is empty if the object has none of that type."""
    conditions = whole.get("status", NOTHING).get("conditions") or ()
    return next((each for each in conditions if each["type"] == name), NOTHING)


def holds(whole: Object, name: str) -> bool:
    return condition(whole, name).get("status") == "True"


def selecting(selector: Object | None) -> str:
    """A label selector, with its expressions."""
    return (label_selector_text(selector) if selector else "") or NONE


def first_few(words: list[str], most: int = 3) -> str:
    return ",".join(words[:most]) + (f" + {len(words) - most} more..." if len(words) > most else "")
