"""Applies a strategic patch, and leaves each merged list in the order that the server gives it."""

from collections import deque
from collections.abc import Hashable
from typing import Any

from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import Field, fields_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.strategic.directives import (
    ALL,
    DELETE_FROM,
    ORDER,
    PATCH,
    RETAIN_KEYS,
    UNTYPED,
    go_text,
    identity,
)


def merged_struct(struct: str, target: Object, patch: Object) -> Object:
    if PATCH in patch:
        if patch[PATCH] not in ("replace", "delete"):
            raise _unknown_directive(patch)
        return {key: patch[key] for key in patch if key != PATCH} if patch[PATCH] == "replace" else {}
    result, fields = _retained(target, patch), fields_of(struct)
    for key, value in patch.items():
        if key.startswith(ALL) or (ORDER + key in patch and isinstance(value, list)):
            continue
        if value is None or (key not in result and isinstance(value, dict) and PATCH in value):
            result.pop(key, None)
        else:
            result[key] = _merged_value(fields.get(key, UNTYPED), result.get(key), value)
    for key, value in patch.items():
        if key.startswith(ORDER):
            name = key.removeprefix(ORDER)
            result[name] = _reordered(
                fields.get(name, UNTYPED), result.get(name, []), patch.get(name, []), value
            )
    for key, value in patch.items():
        name = key.removeprefix(DELETE_FROM)
        if name != key and isinstance(value, list) and isinstance(result.get(name), list):
            unwanted = _positions(value, "")
            result[name] = [member for member in result[name] if identity(member, "") not in unwanted]
    return result


def _unknown_directive(patch: Object) -> ApiError:
    return ApiError("", f"unknown patch type: {go_text(patch[PATCH])} in map: {go_text(patch)}")


def _retained(target: Object, patch: Object) -> Object:
    if RETAIN_KEYS not in patch:
        return dict(target)
    retained = _positions(patch[RETAIN_KEYS], "") if isinstance(patch[RETAIN_KEYS], list) else None
    written = (key for key, value in patch.items() if value is not None and not key.startswith(ALL))
    if retained is None or not all(key in retained for key in written):
        raise ApiError("BadRequest", "invalid patch format of retainKeys")
    return {key: value for key, value in target.items() if key in retained}


def _merged_value(field: Field, target: Any, patch: Any) -> Any:
    if isinstance(target, dict) and isinstance(patch, dict):
        return patch if field.replaces else merged_struct(field.type, target, patch)
    if isinstance(target, list) and isinstance(patch, list):
        if not field.merges:
            return patch
        members, survivors, written = _merged_members(field, target, patch)
        return _in_order(members, written, survivors, field.merge_key)
    return _plain(patch)


def _plain(patch: Any) -> Any:
    """A part that has nothing to be merged with. Its nulls and directives have nothing to act on."""
    if isinstance(patch, dict):
        return {
            key: _plain(value)
            for key, value in patch.items()
            if value is not None and not key.startswith(ALL) and not _is_directive(value)
        }
    return (
        [_plain(member) for member in patch if not _is_directive(member)]
        if isinstance(patch, list)
        else patch
    )


def _is_directive(part: Any) -> bool:
    return isinstance(part, dict) and PATCH in part


def _merged_members(
    field: Field, target: list[Any], patch: list[Any]
) -> tuple[list[Any], list[Any], list[Any]]:
    """All members with the new ones last, the old members that were not deleted, and the patch's members."""
    key = field.merge_key
    if not key:
        return list({identity(member, ""): member for member in target + patch}.values()), target, patch
    written = [member for member in patch if not _is_directive(member)]
    directives = [member for member in patch if _is_directive(member)]
    if stray := next((each for each in directives if each[PATCH] not in ("delete", "replace")), None):
        raise _unknown_directive(stray)
    deleted = {identity(each, key) for each in directives if each[PATCH] == "delete"}
    if any(each[PATCH] == "replace" for each in directives):
        return written, written, []
    survivors = [member for member in target if identity(member, key) not in deleted]
    members, positions = list(survivors), _positions(survivors, key)
    for member in written:
        position = positions.setdefault(identity(member, key), len(members))
        if position < len(members):
            members[position] = merged_struct(field.member, members[position], member)
        else:
            members.append(member)
    return members, survivors, written


def _reordered(field: Field, target: Any, patch: Any, order: Any) -> list[Any]:
    if not (isinstance(target, list) and isinstance(patch, list) and isinstance(order, list)):
        raise ApiError("BadRequest", "invalid patch format of setElementOrder list")
    key = field.merge_key
    remaining = iter([identity(member, key) for member in order])
    if order and not all(identity(member, key) in remaining for member in patch if not _is_directive(member)):
        raise ApiError(
            "",
            f"The order in patch list:\n{go_text(patch)}\n"
            f" doesn't match {ORDER[:-1]} list:\n{go_text(order)}\n",
        )
    members = _merged_members(field, target, patch)[0] if field.merges and target else _plain(patch) or target
    # The server merges in place, so new members count as old ones where deletions made room for them.
    return _in_order(members, order, members[: len(target)], key)


def _positions(members: list[Any], key: str) -> dict[Hashable, int]:
    positions: dict[Hashable, int] = {}
    for position, member in enumerate(members):
        positions.setdefault(identity(member, key), position)
    return positions


def _in_order(members: list[Any], order: list[Any], stored: list[Any], key: str) -> list[Any]:
    """Members that `order` names follow it. Any other goes before the first that it used to precede."""
    wanted, before = _positions(order, key), _positions(stored, key)
    named = sorted(
        (each for each in members if identity(each, key) in wanted),
        key=lambda each: wanted[identity(each, key)],
    )
    others = [each for each in members if identity(each, key) not in wanted]
    waiting = deque(sorted(others, key=lambda each: before.get(identity(each, key), len(stored))))
    result = []
    for member in named:
        position = before.get(identity(member, key), -1)
        while waiting and before.get(identity(waiting[0], key), len(stored)) < position:
            result.append(waiting.popleft())
        result.append(member)
    return [*result, *waiting]
