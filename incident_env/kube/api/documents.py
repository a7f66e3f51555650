"""YAML and JSON from clients, within limits."""

import json
from typing import Any

import yaml

from incident_env.kube.api.status import ApiError

MAX_CHARACTERS = 65_536
MAX_DEPTH = 24
MAX_VALUES = 5000  # with aliases spelled out
MAX_ALIASES = 16
MAX_NUMBER = 2**63


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """As in JSON, a date is only text."""


def _integer(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    """kubectl reads 12:30 as text, and not as a number in base 60."""
    return str(node.value) if ":" in node.value else loader.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_yaml_str)
_Loader.add_constructor("tag:yaml.org,2002:int", _integer)


def read_documents(text: str) -> list[Any]:
    """Those that are not empty."""
    if len(text) > MAX_CHARACTERS:
        raise _too_large(f"{MAX_CHARACTERS} characters")
    text = text.removeprefix("\ufeff")
    try:
        documents = [json.loads(text)]
    except (ValueError, RecursionError):
        documents = _read_yaml(text)
    return [document for document in bounded(documents) if document is not None]


def read_document(text: str) -> Any:
    if len(documents := read_documents(text)) != 1:
        raise ApiError("BadRequest", f"expected one object, and found {len(documents)}")
    return documents[0]


def _read_yaml(text: str) -> list[Any]:
    try:
        depth = aliases = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH or aliases > MAX_ALIASES:
                raise _too_large(f"{MAX_DEPTH} levels of nesting and {MAX_ALIASES} aliases")
        return list(yaml.load_all(text, _Loader))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ApiError("BadRequest", f"error converting YAML to JSON: yaml: {line}{error.problem}") from None
    except (yaml.YAMLError, ValueError, LookupError, OverflowError):  # the last three come of explicit tags
        raise ApiError("BadRequest", "error converting YAML to JSON: yaml: unreadable value") from None


def bounded(value: Any) -> Any:
    """A copy that JSON can hold, unless it is past a limit."""
    values = characters = 0

    def copy(part: Any, depth: int) -> Any:
        nonlocal values, characters
        values, characters = values + 1, characters + (len(part) if isinstance(part, str) else 0)
        if depth > MAX_DEPTH or values > MAX_VALUES or characters > 2 * MAX_CHARACTERS:
            raise _too_large(
                f"{MAX_DEPTH} levels of nesting, {MAX_VALUES} values and {2 * MAX_CHARACTERS} characters"
            )
        if part is None or isinstance(part, str):
            return part
        if isinstance(part, dict):
            return {str(copy(key, depth)): copy(item, depth + 1) for key, item in part.items()}
        if isinstance(part, list):
            return [copy(item, depth + 1) for item in part]
        if isinstance(part, (int, float)) and abs(part) < MAX_NUMBER:
            return part
        raise ApiError("BadRequest", f"unsupported value of type {type(part).__name__}")

    return copy(value, 0)


def _too_large(limit: str) -> ApiError:
    return ApiError("RequestEntityTooLarge", f"Request entity too large: limit is {limit}")
