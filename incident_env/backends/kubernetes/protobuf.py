"""Objects as Protocol Buffers, which is how `kubectl create` and other Go clients send them.

`python -m tests.integration.kube_messages` writes the table of messages. It gives each field's name and
type by its number. A field named + has its own fields among its parent's in JSON.
"""

import json
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from incident_env.kube.api.documents import MAX_DEPTH
from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import LIST, MAP, fields_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.api.times import stamp

MEDIA_TYPE = "application/vnd.kubernetes.protobuf"

_MAGIC = b"k8s\0"
_VARINT, _BYTES = 0, 2


@cache
def _messages() -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = json.loads((files(__package__) / "messages.json").read_bytes())
    return table


def read_protobuf(body: bytes) -> Object:
    try:
        envelope = dict(_fields(body.removeprefix(_MAGIC)))
        api_version, kind = (
            _bytes(each).decode() for each in map(dict(_fields(envelope[1])).__getitem__, (1, 2))
        )
        return {"apiVersion": api_version, "kind": kind} | _message(envelope.get(2, b""), kind, kind, 0)
    except (LookupError, ValueError, OverflowError, OSError):
        raise ApiError("UnsupportedMediaType", "this body can be read only as application/json") from None


def _message(data: int | bytes, name: str, struct: str, depth: int) -> Object:
    """`struct` is the one that has its fields in JSON. Go sends every empty field that is not a pointer."""
    if depth > MAX_DEPTH:
        raise ValueError("depth")
    message: Object = {}
    known, shapes = _messages()[name], fields_of(struct)
    for number, raw in _fields(data):
        if str(number) not in known:
            continue
        field, shape = known[str(number)].split()
        if field == "+":
            message |= _message(raw, shape, struct, depth + 1)
        elif shape.startswith(MAP):
            entry = dict(_fields(raw))
            value = _value(entry.get(2, b""), shape.removeprefix(MAP), depth)
            message.setdefault(field, {})[_bytes(entry[1]).decode()] = value
        elif shape.startswith(LIST):
            message.setdefault(field, []).append(_value(raw, shape.removeprefix(LIST), depth))
        elif (
            (value := _value(raw, shape, depth))
            or value == {}
            or (field in shapes and shapes[field].keeps_zero)
        ):
            message[field] = value
    return message


def _value(raw: int | bytes, shape: str, depth: int) -> Any:
    match shape:
        case "int" | "bool" if isinstance(raw, int):
            return bool(raw) if shape == "bool" else raw - (raw >> 63 << 64)
        case "string":
            return _bytes(raw).decode()
        case "bytes":
            return b64encode(_bytes(raw)).decode()
        case "Quantity":
            return _value(dict(_fields(raw))[1], "string", depth)
        case "IntOrString":
            parts = dict(_fields(raw))
            return (
                _value(parts[3], "string", depth) if parts.get(1) else _value(parts.get(2, 0), "int", depth)
            )
        case "Time" | "MicroTime":
            return stamp(_value(dict(_fields(raw))[1], "int", depth)) if raw else None
    return _message(raw, shape, shape, depth + 1)


def _bytes(raw: int | bytes) -> bytes:
    if isinstance(raw, int):
        raise ValueError("wire type")
    return raw


def _fields(message: int | bytes) -> Iterator[tuple[int, int | bytes]]:
    data, at = _bytes(message), 0
    while at < len(data):
        tag, at = _varint(data, at)
        number, at = _varint(data, at)
        if tag & 7 not in (_VARINT, _BYTES):
            raise ValueError("wire type")
        yield tag >> 3, data[at : at + number] if tag & 7 == _BYTES else number
        at += number if tag & 7 == _BYTES else 0


def _varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for place in range(10):
        number |= (data[at + place] & 127) << 7 * place
        if data[at + place] < 128:
            return number, at + place + 1
    raise ValueError("varint")
