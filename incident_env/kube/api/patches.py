"""The three kinds of patch, and the patch that `kubectl apply` sends. None changes what it is given."""

from typing import Any

from incident_env.kube.api.documents import bounded
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.strategic import differences, merging

MAX_OPERATIONS = 50


def patched(kind: Kind, target: Object, patch: Any, how: str) -> Any:
    """`how` is `json`, `merge` or `strategic`. The result has yet to be decoded."""
    if not isinstance(patch, list if how == "json" else dict):
        raise ApiError("BadRequest", f"a {how} patch must be {'a list' if how == 'json' else 'an object'}")
    patch = bounded(patch)
    if how == "json":
        return _operated(target, patch)
    return merging.merged_struct(kind.name, target, patch) if how == "strategic" else merged(target, patch)


def merged(target: Any, patch: Any) -> Any:
    """By a JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def three_way(kind: Kind, last_applied: Object | None, wanted: Object, live: Object) -> Object:
    """The strategic patch that sets what is wanted, and removes only what the last apply had set.

    It is empty when nothing would change. The caller puts the last-applied annotation into `wanted`.
    """
    return differences.struct_patch(kind.name, last_applied or {}, wanted, live)


def _operated(target: Any, operations: list[Any]) -> Any:
    from jsonpatch import JsonPatchException, JsonPointerException, apply_patch

    if len(operations) > MAX_OPERATIONS:
        raise ApiError(
            "RequestEntityTooLarge", f"The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}"
        )
    if not all(isinstance(operation, dict) for operation in operations):
        raise ApiError("BadRequest", "each operation of a json patch must be an object")
    result = bounded(target)
    try:
        for operation in operations:
            try:
                result = apply_patch(result, [operation], in_place=True)
            except JsonPatchException:
                if operation.get("op") != "replace" or not operation["path"].rpartition("/")[2].strip(
                    "-0123456789"
                ):
                    raise
                # Unlike the standard, the server lets `replace` set a field that is not there.
                result = apply_patch(result, [operation | {"op": "add"}], in_place=True)
            if operation["op"] == "copy":
                result = bounded(result)  # Each copy can double it.
    except (
        JsonPatchException,
        JsonPointerException,
        TypeError,
        LookupError,
        ValueError,
        AttributeError,
        RecursionError,
    ):
        raise ApiError("Invalid", "the server rejected our request due to an error in our request") from None
    return _sharing(bounded(result), target)


def _sharing(copy: Any, original: Any) -> Any:
    """Puts back the original's own parts where nothing changed, so that later steps can skip them."""
    if not (isinstance(copy, dict) and isinstance(original, dict)):
        # Python holds 1 and true equal, which their spellings are not.
        return original if copy == original and repr(copy) == repr(original) else copy
    result = {key: _sharing(part, original.get(key)) for key, part in copy.items()}
    is_same = result.keys() == original.keys() and all(part is original[key] for key, part in result.items())
    return original if is_same else result
