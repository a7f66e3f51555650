"""The fields of every kind: their names, their types, and how a strategic patch merges them.

`python -m tests.integration.kube_shapes` writes the table from a real API server. A type is the name of a
struct, `[]T`, `map[string]T`, or one of string, int32, int64, bool, bytes, Quantity, IntOrString, Time,
MicroTime and any. The struct of a kind has the kind's name.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import orjson

from incident_env.kube.api.kinds import Kind

LIST, MAP = "[]", "map[string]"


class Field(NamedTuple):
    type: str
    required: bool = False
    always: bool = False  # whether the server writes its zero value when it is left out
    keeps_zero: bool = False  # whether "", 0 or false differs from leaving it out
    merges: bool = False  # whether a strategic patch merges this list
    merge_key: str = ""
    retains_keys: bool = False
    replaces: bool = False  # whether a strategic patch replaces this struct whole
    choices: tuple[str, ...] = ()

    @property
    def member(self) -> str:
        """The type of a list's or a map's members, and otherwise its own."""
        return self.type.removeprefix(MAP).removeprefix(LIST)


@cache
def _table() -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = orjson.loads((files(__package__) / "shapes.json").read_bytes())
    return table


def struct_names() -> list[str]:
    return list(_table())


def is_struct(type_name: str) -> bool:
    return type_name in _table()


@cache
def fields_of(type_name: str) -> Mapping[str, Field]:
    """A type that is not a struct has none."""
    return {name: _field(*entry.split()) for name, entry in _table().get(type_name, {}).items()}


def _field(type_name: str, *words: str) -> Field:
    flags = dict(word.partition("=")[::2] for word in words)
    return Field(
        type_name,
        required="required" in flags,
        always="always" in flags,
        keeps_zero="zero" in flags or "always" in flags,
        merges="merge" in flags,
        merge_key=flags.get("key", ""),
        retains_keys="retainKeys" in flags,
        replaces="replace" in flags,
        choices=tuple(flags["enum"].split("|")) if "enum" in flags else (),
    )


def field_at(kind: Kind, path: str) -> Field | None:
    """By a path as `kubectl explain` takes it, such as spec.containers.image. "" is the object itself."""
    field = Field(kind.name) if is_struct(kind.name) else None
    for step in filter(None, path.split(".")):
        field = fields_of(field.member).get(step) if field else None
    return field


def has_field(kind: Kind, path: str) -> bool:
    return field_at(kind, path) is not None
