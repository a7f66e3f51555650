"""From what a client wrote to an object in which every field is known and has its declared type."""

import base64
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

import orjson

from incident_env.kube.api import kinds, shapes
from incident_env.kube.api.conversion import autoscaler_from_v1
from incident_env.kube.api.documents import MAX_VALUES, bounded
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.api.quantities import canonical
from incident_env.kube.api.status import ApiError, quoted

# A reader takes a value, the stored value at the same place, its path, and the unknown fields so far.
# A path is a pair of the parent's path and one step, which costs little until it is spelled out.
Path = tuple[Any, ...]
Reader = Callable[[Any, Any, Path, list[str]], Any]

_ZEROS = {"string": "", "bytes": "", "int32": 0, "int64": 0, "bool": False, "IntOrString": 0, "Quantity": "0"}
_JSON_NAMES = {dict: "object", list: "array", str: "string", bool: "bool", int: "number", float: "number"}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")

# The server knows these fields and drops them, since their features are off by default or gone.
_DISABLED = {
    "Container": ("restartPolicyRules",),
    "Endpoint": ("deprecatedTopology",),
    "EnvVarSource": ("fileKeyRef",),
    "HPAScalingRules": ("tolerance",),
    "Lifecycle": ("stopSignal",),
    "NodeSpec": ("configSource",),
    "PodSpec": ("hostnameOverride",),
    "RollingUpdateStatefulSetStrategy": ("maxUnavailable",),
    "Volume": ("image",),
    "VolumeProjection": ("clusterTrustBundle", "podCertificate"),
}


class _WrongType(Exception):
    def __init__(self, value: Any, wanted: str, path: Path) -> None:
        self.found, self.wanted, self.path = _JSON_NAMES.get(type(value), "value"), wanted, path
        self.struct = ""  # the innermost one around the value
        if self.found == "number" and wanted.startswith("int"):
            self.found = f"number {value}"

    def __str__(self) -> str:
        steps = [step for step in _steps(self.path) if isinstance(step, str)]
        field = ".".join([self.struct.rpartition(".")[2], *steps])
        return f"json: cannot unmarshal {self.found} into Go struct field {field} of type {self.wanted}"


def decoded(
    kind: Kind, written: Any, old: Object | None = None, *, warnings: list[str] | None = None
) -> Object:
    """Raises ApiError. Parts that are `old`'s own are not read again.

    Unknown fields are refused, unless `warnings` is given: then they are dropped, and named there.
    """
    written = _within_limits(written)
    version = _version(kind, written)
    struct = kind.name if version == kind.api_version else f"v1.{kind.name}"
    body = {key: value for key, value in written.items() if key != "status"}
    unknown: list[str] = []
    try:
        whole: Object = _reader(struct)(body, old if struct == kind.name else None, (), unknown)
    except (_WrongType, ValueError) as error:
        raise _unreadable(kind, kind.name, version, str(error)) from None
    if unknown and warnings is None:
        raise _unreadable(kind, kind.name, version, f"strict decoding error: {', '.join(unknown)}")
    if warnings is not None:
        warnings += unknown
    whole.pop("status", None)
    if not kind.namespaced and "namespace" in whole["metadata"]:
        whole["metadata"] = {key: value for key, value in whole["metadata"].items() if key != "namespace"}
    if kind is kinds.SECRET and (texts := whole.pop("stringData", None)):
        folded = {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}
        whole["data"] = whole.get("data", {}) | folded
    if struct != kind.name:
        whole = autoscaler_from_v1(whole)
    return {"apiVersion": "", "kind": ""} | whole | {"apiVersion": kind.api_version, "kind": kind.name}


def _within_limits(written: Any) -> Any:
    try:
        # A short text cannot hold too many values, and counting them would cost as much as reading them.
        return written if len(orjson.dumps(written)) <= 2 * MAX_VALUES else bounded(written)
    except orjson.JSONEncodeError:
        written = bounded(written)
    try:
        orjson.dumps(written)
    except orjson.JSONEncodeError:
        raise ApiError("BadRequest", "the object holds text that is not valid Unicode") from None
    return written


def _version(kind: Kind, written: Any) -> str:
    if kind.read_only:
        raise ApiError("MethodNotAllowed", "the server does not allow this method on the requested resource")
    if not isinstance(written, dict):
        found = _JSON_NAMES.get(type(written), "null")
        raise ApiError(
            "BadRequest", f"the object provided is unrecognized (must be of type {kind.name}): found {found}"
        )
    version, name = written.get("apiVersion"), written.get("kind")
    version, name = (
        kind.api_version if version in (None, "") else version,
        kind.name if name in (None, "") else name,
    )
    if version != kind.api_version and (kind, version) != (kinds.AUTOSCALER, "autoscaling/v1"):
        raise ApiError(
            "BadRequest",
            f"the API version in the data ({version}) does not match the expected API version "
            f"({kind.api_version})",
        )
    if name != kind.name:
        raise _unreadable(
            kind, str(name), version, f"no kind {quoted(name)} is registered for {kind.resource}"
        )
    return str(version)


def _unreadable(kind: Kind, name: str, version: str, why: str) -> ApiError:
    version = quoted(version.rpartition("/")[2])
    return ApiError("BadRequest", f"{name} in version {version} cannot be handled as a {kind.name}: {why}")


def _steps(path: Path) -> list[str | int]:
    return [*_steps(path[0]), path[1]] if path else []


def _spelled(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in _steps(path))[1:]


def _go_name(type_name: str) -> str:
    member = shapes.Field(type_name).member
    if member == "Quantity":
        return "v1.ResourceList"
    return type_name.replace(
        member, f"v1.{member.rpartition('.')[2]}" if shapes.is_struct(member) else member
    )


@cache
def _reader(type_name: str) -> Reader:
    if type_name.startswith(shapes.LIST):
        return _list_reader(type_name)
    if type_name.startswith(shapes.MAP):
        return _map_reader(type_name)
    return _struct_reader(type_name) if shapes.is_struct(type_name) else _SCALARS[type_name]


def _zero(type_name: str) -> Any:
    if type_name.startswith(shapes.LIST):
        return []
    return _blank(type_name) if shapes.is_struct(type_name) else _ZEROS.get(type_name)


@cache
def _blank(struct: str) -> Object:
    """The fields that are there even if nobody wrote them. A required list is, so that it can be indexed."""
    return {
        name: _zero(field.type)
        for name, field in shapes.fields_of(struct).items()
        if field.always
        or (
            field.required
            and (field.type in ("Quantity", "IntOrString") or field.type.startswith(shapes.LIST))
        )
    }


def _struct_reader(struct: str) -> Reader:
    # For each field: its reader, whether it is plain text, and whether an empty value is kept.
    plan = {
        name: (_reader(field.type), field.type == "string", field.keeps_zero or shapes.is_struct(field.type))
        for name, field in shapes.fields_of(struct).items()
    }
    plan |= {name: (partial(_dropped, plan[name][0]), False, False) for name in _DISABLED.get(struct, ())}
    blank = _blank(struct)

    def read(value: Any, old: Any, path: Path, unknown: list[str]) -> Object:
        if type(value) is not dict:
            raise _WrongType(value, _go_name(struct), path)
        result, old = {}, old or NOTHING
        try:
            for name, part in value.items():
                if name not in plan:
                    unknown.append(f"unknown field {quoted(_spelled((path, name)))}")
                elif part is not None:
                    reader, is_text, keeps_empty = plan[name]
                    if not (is_text and type(part) is str) and part is not (before := old.get(name)):
                        part = reader(part, before, (path, name), unknown)
                    if part or keeps_empty:
                        result[name] = part
        except _WrongType as error:
            error.struct = error.struct or struct
            raise
        return result if blank.keys() <= result.keys() else blank | result

    return read


def _dropped(reader: Reader, value: Any, old: Any, path: Path, unknown: list[str]) -> None:
    reader(value, old, path, unknown)


def _list_reader(type_name: str) -> Reader:
    member = type_name.removeprefix(shapes.LIST)
    reader, zero = _reader(member), _zero(member)

    def read(value: Any, old: Any, path: Path, unknown: list[str]) -> list[Any]:
        if type(value) is not list:
            raise _WrongType(value, _go_name(type_name), path)
        result = []
        for index, part in enumerate(value):
            before = old[index] if old and index < len(old) else None
            if part is None:
                result.append(zero)
            else:
                result.append(part if part is before else reader(part, before, (path, index), unknown))
        return result

    return read


def _map_reader(type_name: str) -> Reader:
    member = type_name.removeprefix(shapes.MAP)
    # A map of quantities is a list of resources, which the server rounds up to thousandths.
    reader, zero = partial(_quantity, decimals=3) if member == "Quantity" else _reader(member), _zero(member)

    def read(value: Any, old: Any, path: Path, unknown: list[str]) -> Object:
        if type(value) is not dict:
            raise _WrongType(value, _go_name(type_name), path)
        return {
            key: zero if part is None else reader(part, None, path, unknown) for key, part in value.items()
        }

    return read


def _exactly(python_type: type, go_name: str) -> Reader:
    def read(value: Any, old: Any, path: Path, unknown: list[str]) -> Any:
        if type(value) is not python_type:
            raise _WrongType(value, go_name, path)
        return value

    return read


def _integer(bits: int) -> Reader:
    limit = 2 ** (bits - 1)

    def read(value: Any, old: Any, path: Path, unknown: list[str]) -> int:
        if type(value) is float and value.is_integer():
            value = int(value)  # kubectl sends YAML's 2.0 as 2.
        if type(value) is not int or not -limit <= value < limit:
            raise _WrongType(value, f"int{bits}", path)
        return value

    return read


def _int_or_string(value: Any, old: Any, path: Path, unknown: list[str]) -> Any:
    return value if type(value) is str else _SCALARS["int32"](value, old, path, unknown)


def _quantity(value: Any, old: Any, path: Path, unknown: list[str], decimals: int = 9) -> str:
    return canonical(str(value).strip(), decimals)


def _bytes(value: Any, old: Any, path: Path, unknown: list[str]) -> str:
    if type(value) is not str:
        raise _WrongType(value, "[]uint8", path)
    text = value.replace("\n", "").replace("\r", "")
    try:
        if len(text) % 4 == 0 and not text.endswith("==="):
            return base64.b64encode(base64.b64decode(text, validate=True)).decode()
    except ValueError:
        pass
    stray = re.search(r"[^A-Za-z0-9+/\r\n]", value)
    raise ValueError(f"illegal base64 data at input byte {stray.start() if stray else len(value) // 4 * 4}")


def _time(timespec: str, value: Any, old: Any, path: Path, unknown: list[str]) -> str:
    if type(value) is not str:
        raise _WrongType(value, "string", path)
    try:
        if _TIME.fullmatch(value):
            return (
                datetime.fromisoformat(value).astimezone(UTC).isoformat("T", timespec).replace("+00:00", "Z")
            )
    except (ValueError, OverflowError):
        pass
    raise ValueError(f'parsing time {quoted(value)} as "2006-01-02T15:04:05Z07:00": cannot parse it')


_SCALARS: dict[str, Reader] = {
    "string": _exactly(str, "string"),
    "bool": _exactly(bool, "bool"),
    "int32": _integer(32),
    "int64": _integer(64),
    "IntOrString": _int_or_string,
    "Quantity": _quantity,
    "bytes": _bytes,
    "Time": partial(_time, "seconds"),
    "MicroTime": partial(_time, "microseconds"),
    "any": lambda value, *_: bounded(value),
}
