"""The strategic patch from a live object to a wanted one, given what was applied last."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import Field, fields_of
from incident_env.kube.api.strategic.directives import (
    DELETE_FROM,
    ORDER,
    PATCH,
    RETAIN_KEYS,
    UNTYPED,
    identity,
)


def struct_patch(
    struct: str, last: Any, wanted: Object, live: Object, *, retains_keys: bool = False
) -> Object:
    last, fields = last if isinstance(last, dict) else {}, fields_of(struct)
    patch: Object = {key: None for key in last if key not in wanted}
    for key, value in wanted.items():
        field, current = fields.get(key, UNTYPED), live.get(key)
        if isinstance(value, dict) and isinstance(current, dict) and not field.replaces:
            if part := struct_patch(
                field.type, last.get(key), value, current, retains_keys=field.retains_keys
            ):
                patch[key] = part
        elif isinstance(value, list) and isinstance(current, list) and current and field.merges:
            earlier = last[key] if isinstance(last.get(key), list) else []
            patch |= (_keyed_patch if field.merge_key else _scalars_patch)(
                key, field, earlier, value, current
            )
        elif key not in live or value != current or isinstance(value, bool) != isinstance(current, bool):
            patch[key] = value
    retained = sorted(key for key, value in wanted.items() if value is not None)
    if retains_keys and retained and (patch or live.keys() - wanted.keys()):
        patch[RETAIN_KEYS] = retained
    return patch


def _by_identity(members: list[Any], key: str) -> dict[tuple[Hashable, int], Any]:
    """Members that share a key, such as one port for TCP and UDP, are told apart by their turn."""
    turns: Counter[Hashable] = Counter()
    result = {}
    for member in members:
        name = identity(member, key)
        result[name, turns[name]] = member
        turns[name] += 1
    return result


def _keyed_patch(name: str, field: Field, last: list[Any], wanted: list[Any], live: list[Any]) -> Object:
    key = field.merge_key
    earlier, members, current = (_by_identity(each, key) for each in (last, wanted, live))
    changes = []
    for place, member in members.items():
        if place not in current:
            changes.append(member)
        elif part := struct_patch(
            field.member, earlier.get(place), member, current[place], retains_keys=field.retains_keys
        ):
            changes.append(part | {key: member[key]})
    changes += [
        {PATCH: "delete", key: member[key]} for place, member in earlier.items() if place not in members
    ]
    patch: Object = {name: changes} if changes else {}
    if wanted and (changes or list(members) != list(current)):
        patch[ORDER + name] = [{key: member[key]} for member in wanted]
    return patch


def _scalars_patch(name: str, field: Field, last: list[Any], wanted: list[Any], live: list[Any]) -> Object:
    earlier, members, current = (_by_identity(each, "") for each in (last, wanted, live))
    added = [member for place, member in members.items() if place not in current]
    removed = [member for place, member in earlier.items() if place not in members]
    patch = {
        name: added,
        DELETE_FROM + name: removed,
        ORDER + name: wanted if removed or wanted != live else [],
    }
    return {key: value for key, value in patch.items() if value}
