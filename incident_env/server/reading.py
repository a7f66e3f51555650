"""From what arrives on the wire to a JSON value, within the limits on size and nesting.

The standard library's parser is used for its leniency. It takes NaN and lone surrogates, so an action that
holds them reaches the episode and is answered like any other bad action.
"""

import asyncio
import json
from typing import Any

from starlette.requests import ClientDisconnect, Request

from incident_env.files import decode
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.settings import MAX_DEPTH, MAX_VALUES

_SMALL_BYTES = 2**17
_LARGE_BYTES_PER_S = 2**20


async def read_body(request: Request, max_bytes: int, max_values: int = MAX_VALUES) -> object:
    """A request's JSON, whatever its Content-Type. No body counts as `{}`."""
    text = _decoded(await read_bytes(request, max_bytes))
    return _parse(text, max_values) if text.strip() else {}


async def read_bytes(request: Request, max_bytes: int) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal():
        _check_size(int(declared), max_bytes)
    body = bytearray()
    try:
        async for chunk in request.stream():  # a chunked body declares no length
            body += chunk
            _check_size(len(body), max_bytes)
    except ClientDisconnect:
        raise Refusal(Reason.NOT_JSON, "the message was cut short") from None
    await pace(len(body))
    return bytes(body)


async def pace(size_bytes: int) -> None:
    """Hold a large message back, so that reading a stream of them takes a small share of the event loop."""
    if size_bytes > _SMALL_BYTES:
        await asyncio.sleep(min(size_bytes / _LARGE_BYTES_PER_S, 1))


def read_line(line: bytes, max_bytes: int) -> object:
    _check_size(len(line), max_bytes)
    return _parse(_decoded(line))


def read_frame(text: str | None, max_bytes: int) -> object:
    """A WebSocket message's JSON. A binary frame has no text."""
    if text is None:
        raise Refusal(Reason.NOT_JSON, "binary frames are not read: send JSON in a text frame")
    _check_size(len(text) if text.isascii() else len(text.encode(errors="replace")), max_bytes)
    return _parse(text)


def as_object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Refusal(Reason.INVALID, f"{what} must be a JSON object")
    return value


def _check_size(size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise Refusal(Reason.TOO_LARGE, f"a message may have at most {max_bytes} bytes")


def _decoded(message: bytes) -> str:
    try:
        return decode(message, "strict")
    except UnicodeDecodeError:
        raise Refusal(Reason.NOT_JSON, "the message is not UTF-8 text") from None


def _has_too_many_values(text: str, max_values: int) -> bool:
    """Told without parsing, which takes a hundred times as long for a megabyte of small values."""
    if len(text) <= max_values:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "") if "\\" in text else text
    parts = unescaped.split('"', 4 * max_values)  # A value may have a key.
    between_strings = "".join(parts[::2])
    return len(parts) > 4 * max_values or sum(map(between_strings.count, ",[{")) > max_values


def _parse(text: str, max_values: int = MAX_VALUES) -> object:
    if _has_too_many_values(text, max_values):
        limits = f"at most {max_values} values, nested at most {MAX_DEPTH} deep"
        raise Refusal(Reason.INVALID, f"a message may have {limits}")
    try:
        value = json.loads(text)
        # Counting brackets clears an ordinary message without a walk.
        if text.count("{") + text.count("[") <= MAX_DEPTH or _depth(value) <= MAX_DEPTH:
            return value
    except json.JSONDecodeError as error:
        raise Refusal(Reason.NOT_JSON, f"the message is not valid JSON: {error}") from None
    except ValueError:
        raise Refusal(Reason.NOT_JSON, "the message holds a number with too many digits") from None
    except RecursionError:
        pass
    raise Refusal(Reason.INVALID, f"a message may nest lists and objects at most {MAX_DEPTH} deep")


def _depth(value: object) -> int:
    depth = 0
    level = [value]
    while nests := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [item for nest in nests for item in (nest.values() if isinstance(nest, dict) else nest)]
    return depth
