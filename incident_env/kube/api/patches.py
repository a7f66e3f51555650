"""The three kinds of patch, and the patch between two objects. None changes what it is given."""

from typing import Any

from incident_env.kube.api.documents import bounded
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import ApiError

MAX_OPERATIONS = 50

# The lists that a strategic patch merges, and the fields that may identify their members.
_MERGE_KEYS = {
    "containers": ("name",),
    "env": ("name",),
    "volumes": ("name",),
    "volumeMounts": ("mountPath",),
    "ports": ("containerPort", "port"),
}


def patched(target: Object, patch: Any, kind: str) -> Any:
    """`kind` is `json`, `merge` or `strategic`."""
    if not isinstance(patch, list if kind == "json" else dict):
        raise ApiError("BadRequest", f"a {kind} patch must be {'a list' if kind == 'json' else 'an object'}")
    return (
        _operated(target, patch) if kind == "json" else merged(target, patch, strategic=kind == "strategic")
    )


def merged(target: Any, patch: Any, *, strategic: bool = False) -> Any:
    if not isinstance(patch, dict):
        return patch
    if not isinstance(target, dict) or (strategic and patch.get("$patch") == "replace"):
        target = {}
    retained = patch.get("$retainKeys") if strategic else None
    result = {
        key: value for key, value in target.items() if not isinstance(retained, list) or key in retained
    }
    for key, value in patch.items():
        if strategic and key.startswith("$"):
            continue
        if value is None:
            result.pop(key, None)
        elif strategic and key in _MERGE_KEYS and _is_objects(value):
            result[key] = _merged_list(result[key] if _is_objects(result.get(key)) else [], value, key)
        else:
            result[key] = merged(result.get(key), value, strategic=strategic)
    return result


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(member, dict) for member in value)


def _identity(member: Object, field: str) -> str:
    return next((str(member[key]) for key in _MERGE_KEYS[field] if key in member), "")


def _merged_list(target: list[Object], patch: list[Object], field: str) -> list[Object]:
    members = {_identity(member, field): member for member in target}
    for member in patch:
        if not (identity := _identity(member, field)):
            raise ApiError(
                "BadRequest", f"{field} does not contain declared merge key: {_MERGE_KEYS[field][0]}"
            )
        if member.get("$patch") == "delete":
            members.pop(identity, None)
        else:
            members[identity] = merged(members.get(identity), member, strategic=True)
    return list(members.values())


def _operated(target: Any, operations: Any) -> Any:
    from jsonpatch import JsonPatchException, JsonPointerException, apply_patch

    if len(operations) > MAX_OPERATIONS:
        raise ApiError(
            "RequestEntityTooLarge", f"The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}"
        )
    try:
        for operation in operations:
            target = apply_patch(bounded(target), [operation], in_place=True)  # `copy` can double it
    except (JsonPatchException, JsonPointerException, TypeError, LookupError, ValueError, AttributeError):
        raise ApiError("Invalid", "the server rejected our request due to an error in our request") from None
    return target


def difference(old: Object, new: Object) -> Object:
    """The merge patch that leads from one to the other."""
    patch: Object = {key: None for key in old if key not in new}
    for key, value in new.items():
        if value != old.get(key):
            nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = difference(old[key], value) if nested else value
    return patch


def with_removals(before: Any, now: Any, field: str = "") -> Any:
    """`now` as a strategic patch that also removes what only `before` has."""
    if isinstance(before, dict) and isinstance(now, dict):
        return dict.fromkeys(before) | {key: with_removals(before.get(key), now[key], key) for key in now}
    if field not in _MERGE_KEYS or not (_is_objects(before) and _is_objects(now)):
        return now
    earlier = {_identity(member, field): member for member in before}
    kept = [with_removals(earlier.pop(_identity(member, field), None), member) for member in now]
    return kept + [member | {"$patch": "delete"} for member in earlier.values()]


def pruned(value: Any) -> Any:
    """Without nulls and empty lists, which mean the same as nothing."""
    if isinstance(value, dict):
        return {key: pruned(part) for key, part in value.items() if part is not None and part != []}
    return [pruned(part) for part in value] if isinstance(value, list) else value
