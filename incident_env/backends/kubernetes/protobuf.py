"""The few objects that `kubectl create` and `kubectl autoscale` send as Protocol Buffers and not as JSON."""

from collections.abc import Iterator
from typing import Any

from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Object

MEDIA_TYPE = "application/vnd.kubernetes.protobuf"

_MAGIC = b"k8s\0"
_VARINT, _BYTES = 0, 2

# A message's fields by number: a name, and a type. A list holds a repeated field's; `dict` maps text.
_Fields = dict[int, tuple[str, Any]]
_METADATA: _Fields = {
    1: ("name", str),
    3: ("namespace", str),
    11: ("labels", dict),
    12: ("annotations", dict),
}
_CONTAINER: _Fields = {
    1: ("name", str),
    2: ("image", str),
    3: ("command", [str]),
    6: ("ports", [{3: ("containerPort", int)}]),
}
_TEMPLATE: _Fields = {1: ("metadata", _METADATA), 2: ("spec", {2: ("containers", [_CONTAINER])})}
_USAGE: _Fields = {1: ("name", str), 2: ("target", {1: ("type", str), 4: ("averageUtilization", int)})}
_AUTOSCALER: _Fields = {
    1: ("scaleTargetRef", {1: ("kind", str), 2: ("name", str), 3: ("apiVersion", str)}),
    2: ("minReplicas", int),
    3: ("maxReplicas", int),
    4: ("metrics", [{1: ("type", str), 4: ("resource", _USAGE)}]),
}
_SECOND_FIELDS: dict[str, tuple[str, Any]] = {
    "ConfigMap": ("data", dict),
    "Deployment": (
        "spec",
        {1: ("replicas", int), 2: ("selector", {1: ("matchLabels", dict)}), 3: ("template", _TEMPLATE)},
    ),
    "HorizontalPodAutoscaler": ("spec", _AUTOSCALER),
    "Namespace": ("spec", {}),
}
_ENVELOPE: _Fields = {1: ("type", {1: ("apiVersion", str), 2: ("kind", str)}), 2: ("raw", bytes)}


def read_protobuf(body: bytes) -> Object:
    try:
        envelope = _message(body.removeprefix(_MAGIC), _ENVELOPE)
        fields = {1: ("metadata", _METADATA), 2: _SECOND_FIELDS[envelope["type"]["kind"]]}
        return {**envelope["type"], **_message(envelope["raw"], fields)}
    except (LookupError, ValueError):
        raise ApiError("UnsupportedMediaType", "this body can be read only as application/json") from None


def _message(data: bytes, fields: _Fields) -> Object:
    message: Object = {}
    for number, raw in _fields(data):
        if number in fields:
            name, shape = fields[number]
            if shape is dict:
                entry = _value(raw, {1: ("key", str), 2: ("value", str)})
                message.setdefault(name, {})[entry["key"]] = entry.get("value", "")
            elif isinstance(shape, list):
                message.setdefault(name, []).append(_value(raw, shape[0]))
            elif raw != b"" or shape is not str:
                message[name] = _value(raw, shape)
    return message


def _value(raw: int | bytes, shape: Any) -> Any:
    if isinstance(raw, int) != (shape is int):
        raise ValueError("wire type")
    if isinstance(raw, int) or shape is bytes:
        return raw
    return raw.decode() if shape is str else _message(raw, shape)


def _fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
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
