"""The OpenAPI documents, which are made from the table of fields when they are first asked for."""

import json
from functools import cache
from importlib.resources import files

import yaml

from incident_env.backends.kubernetes.calls import PATCHES
from incident_env.backends.kubernetes.discovery import root_of
from incident_env.backends.web import Request, Response
from incident_env.kube.api.kinds import BY_NAME, KINDS, VERSION, Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import LIST, MAP, Field, fields_of, is_struct
from incident_env.kube.api.status import no_such_resource

SCALARS: dict[str, Object] = {
    "string": {"type": "string"},
    "bool": {"type": "boolean"},
    "bytes": {"type": "string", "format": "byte"},
    **{name: {"type": "integer", "format": name} for name in ("int32", "int64")},
}
# These have schemas of their own, and no fields.
LEAVES: dict[str, Object] = {
    "Quantity": {"oneOf": [{"type": "string"}, {"type": "number"}]},
    "IntOrString": {"format": "int-or-string", "oneOf": [{"type": "integer"}, {"type": "string"}]},
    **{name: {"type": "string", "format": "date-time"} for name in ("Time", "MicroTime")},
    "any": {"type": "object"},
}

_DESCRIBED = [kind for kind in KINDS if is_struct(kind.name)]
_ROOTS = {f"/openapi/v3{root_of(kind.api_version)}": kind.api_version for kind in _DESCRIBED}
_V2_AS_PROTOBUF = "\n\x032.0"  # A document with only its first field, which is the version of Swagger.


def respond(request: Request) -> Response:
    path = request.path.rstrip("/")
    if path in _ROOTS:
        return Response(200, _document(_ROOTS[path]))
    if path == "/openapi/v3":
        roots = {each.removeprefix(f"{path}/"): {"serverRelativeURL": each} for each in _ROOTS}
        return Response(200, json.dumps({"paths": roots}))
    if path != "/openapi/v2":
        raise no_such_resource()
    if "protobuf" in request.accept:  # kubectl validates a List by it, and leaves what it lacks to the server
        return Response(200, _V2_AS_PROTOBUF, "application/octet-stream")
    return Response(200, _swagger())


def description_of(struct: str, field: str = "") -> str:
    """Only the kinds and the fields that are most asked about have one."""
    descriptions = _descriptions()
    own = descriptions.get(struct, {}).get(field or "=", "")
    return own or (descriptions["Object"].get(field, "") if struct in BY_NAME else "")


@cache
def _descriptions() -> dict[str, dict[str, str]]:
    text = (files(__package__) / "descriptions.yaml").read_text(encoding="utf-8")
    descriptions: dict[str, dict[str, str]] = yaml.load(text, yaml.BaseLoader)
    return descriptions


@cache
def _document(api_version: str) -> str:
    served, home = [kind for kind in _DESCRIBED if kind.api_version == api_version], "#/components/schemas/"
    patch = {
        "parameters": [
            {"name": name, "in": "query", "schema": SCALARS["string"]}
            for name in ("dryRun", "fieldValidation")
        ],
        "requestBody": {"content": {each: {"schema": {"type": "object"}} for each in PATCHES}},
    }
    paths = {_path_of(kind): {"patch": patch | _operation(kind)} for kind in served}
    components = {"schemas": _schemas(served, home)}
    return json.dumps({"openapi": "3.0.0", "info": _info(), "paths": paths, "components": components})


@cache
def _swagger() -> str:
    paths = {_path_of(kind): {"patch": {"consumes": [*PATCHES]} | _operation(kind)} for kind in _DESCRIBED}
    definitions = _schemas(_DESCRIBED, "#/definitions/")
    for name in ("Quantity", "IntOrString"):  # Swagger has no choice of types.
        definitions[name] = SCALARS["string"]
    return json.dumps({"swagger": "2.0", "info": _info(), "paths": paths, "definitions": definitions})


def _info() -> Object:
    return {"title": "Kubernetes", "version": VERSION}


def _path_of(kind: Kind) -> str:
    return f"{root_of(kind.api_version)}{'/namespaces/{namespace}' * kind.namespaced}/{kind.plural}/{{name}}"


def _identity(kind: Kind) -> Object:
    return {"group": kind.group, "version": kind.api_version.rpartition("/")[2], "kind": kind.name}


def _operation(kind: Kind) -> Object:
    return {"x-kubernetes-group-version-kind": _identity(kind), "responses": {"200": {"description": "OK"}}}


def _schemas(served: list[Kind], home: str) -> dict[str, Object]:
    """Those of some kinds, and all that they refer to."""
    schemas: dict[str, Object] = {}
    wanted = [kind.name for kind in served]
    while wanted:
        if (name := wanted.pop()) not in schemas and name not in SCALARS:
            schemas[name] = LEAVES.get(name) or _struct(name, home)
            wanted += [field.member for field in fields_of(name).values()]
    for kind in served:
        schemas[kind.name]["x-kubernetes-group-version-kind"] = [_identity(kind)]
    return dict(sorted(schemas.items()))


def _struct(name: str, home: str) -> Object:
    fields = fields_of(name)
    parts = {
        "description": description_of(name),
        "properties": {
            each: _property(field, description_of(name, each), home) for each, field in fields.items()
        },
        "required": [each for each, field in fields.items() if field.required],
    }
    return {"type": "object"} | {key: value for key, value in parts.items() if value}


def _property(field: Field, description: str, home: str) -> Object:
    strategies = ["merge"] * field.merges + ["retainKeys"] * field.retains_keys + ["replace"] * field.replaces
    parts = {
        "description": description,
        "enum": [*field.choices],
        "x-kubernetes-patch-strategy": ",".join(strategies),
        "x-kubernetes-patch-merge-key": field.merge_key,
    }
    return _schema(field.type, home) | {key: value for key, value in parts.items() if value}


def _schema(type_name: str, home: str) -> Object:
    if type_name.startswith(LIST):
        return {"type": "array", "items": _schema(type_name.removeprefix(LIST), home)}
    if type_name.startswith(MAP):
        return {"type": "object", "additionalProperties": _schema(type_name.removeprefix(MAP), home)}
    return SCALARS.get(type_name) or {"allOf": [{"$ref": home + type_name}]}
