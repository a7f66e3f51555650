"""The keys of a strategic patch that are instructions and not fields."""

from collections.abc import Hashable
from typing import Any

from incident_env.kube.api.shapes import Field
from incident_env.kube.api.status import ApiError

PATCH = "$patch"
RETAIN_KEYS = "$retainKeys"
ORDER = "$setElementOrder/"
DELETE_FROM = "$deleteFromPrimitiveList/"
ALL = (PATCH, RETAIN_KEYS, ORDER, DELETE_FROM)

UNTYPED = Field("any")


def identity(member: Any, merge_key: str) -> Hashable:
    """What tells a member from the others in its list."""
    if merge_key:
        if not isinstance(member, dict):
            raise ApiError("", f"list element types are not identical: {go_text(member)}")
        if merge_key not in member:
            raise ApiError("", f"map: {go_text(member)} does not contain declared merge key: {merge_key}")
        member = member[merge_key]
    return member if isinstance(member, Hashable) else repr(member)


def go_text(value: Any) -> str:
    if isinstance(value, dict):
        return f"map[{' '.join(f'{key}:{go_text(value[key])}' for key in sorted(value))}]"
    if isinstance(value, list):
        return f"[{' '.join(map(go_text, value))}]"
    return "<nil>" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
