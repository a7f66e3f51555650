"""The Kubernetes API over HTTP, as much of it as kubectl uses."""

import json
import math
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from incident_env.backends.kubernetes import protobuf
from incident_env.backends.kubernetes.discovery import DOCUMENTS, root_of
from incident_env.backends.kubernetes.logs import LogOptions, pod_log
from incident_env.backends.web import Request, Response
from incident_env.kube import reading, writing
from incident_env.kube.api.documents import MAX_CHARACTERS, read_document
from incident_env.kube.api.patches import patched
from incident_env.kube.api.status import ApiError, no_such_resource
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Item, Kind, resource_version
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.pods import PODS
from incident_env.kube.registry import KINDS
from incident_env.kube.times import moment_s
from incident_env.kube.visit import Visit
from incident_env.kube.watching import last_word, watch

_PATH = re.compile(
    r"(/api/[^/]+|/apis/[^/]+/[^/]+)(?:/namespaces/([^/]+)(?=/))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?"
)
_KINDS = {(root_of(kind.api_version), kind.plural): kind for kind in KINDS}
_META = "meta.k8s.io/v1"
_APPLY = "application/apply-patch+yaml"
_PATCHES = {
    "application/json-patch+json": "json",
    "application/merge-patch+json": "merge",
    "application/strategic-merge-patch+json": "strategic",
    _APPLY: "strategic",
}
_PROBES = ("/healthz", "/livez", "/readyz")
_TRUE = ("true", "1")
_AT_ONCE = re.compile(r'gracePeriodSeconds(=|": ?)0\b')


class _Call(NamedTuple):
    request: Request
    kind: Kind
    namespace: str
    name: str
    query: dict[str, str]

    @property
    def media_type(self) -> str:
        return self.request.content_type.partition(";")[0].strip()


def is_discovery(request: Request) -> bool:
    """Whether the answer is the same whatever the cluster's state."""
    path = request.path.rstrip("/")
    return request.method == "GET" and (
        path in DOCUMENTS or path in _PROBES or path.startswith(("/openapi/", "/swagger"))
    )


def answer(visit: Visit, request: Request) -> Response:
    try:
        return _answer(visit, request)
    except ApiError as error:
        return _json(error.status(), error.code)


def _json(body: Object, status: int = 200) -> Response:
    return Response(status, json.dumps(body))


def _answer(visit: Visit, request: Request) -> Response:
    path = request.path.rstrip("/")
    if request.method == "GET" and path in (*DOCUMENTS, *_PROBES):
        return _json(DOCUMENTS[path]) if path in DOCUMENTS else Response(200, "ok", "text/plain")
    if not (match := _PATH.fullmatch(path)) or not (kind := _KINDS.get((match[1], match[3]))):
        raise no_such_resource()
    call = _Call(request, kind, match[2] or "", match[4] or "", dict(parse_qsl(request.query)))
    if kind.namespaced and not call.namespace and (call.name or request.method != "GET"):
        raise no_such_resource()
    if request.method != "GET" and (
        call.query.get("dryRun") or (request.method == "DELETE" and '"dryRun"' in request.body)
    ):
        visit = writing.rehearsal(visit)
    if match[5]:
        return _subresource(visit, call, match[5])
    return _read(visit, call) if request.method == "GET" else _write(visit, call)


def _read(visit: Visit, call: _Call) -> Response:
    _, kind, namespace, name, query = call
    as_table = "as=Table" in call.request.accept
    selectors = query.get("labelSelector", ""), query.get("fieldSelector", "")
    if name:
        item = reading.get(visit, kind, namespace, name)
        return _json(_table(visit, call, [item]) if as_table else kind.object(visit, item))
    if query.get("watch") in _TRUE:
        return _watch(visit, call, selectors, as_table=as_table)
    items = reading.select(visit, kind, namespace, *selectors)
    if as_table:
        return _json(_table(visit, call, items))
    listed = {
        "kind": f"{kind.name}List",
        "apiVersion": kind.api_version,
        "items": [kind.object(visit, each) for each in items],
    }
    return _json(listed | {"metadata": {"resourceVersion": resource_version(visit)}})


def _watch(visit: Visit, call: _Call, selectors: tuple[str, str], *, as_table: bool) -> Response:
    if call.query.get("sendInitialEvents") in _TRUE:  # a client that is refused lists first, and then watches
        raise ApiError("Invalid", "sendInitialEvents is forbidden for watch")
    events = [
        {"type": what, "object": _table(then, call, [item]) if as_table else last_word(then, call.kind, item)}
        for what, then, item in watch(visit, call.kind, call.namespace, *selectors)
    ]
    if call.query.get("allowWatchBookmarks") in _TRUE:  # or else this client would watch again at once
        events.append({"type": "ERROR", "object": ApiError("Expired", "too old resource version").status()})
    return Response(200, "".join(json.dumps(event) + "\n" for event in events))


def _table(visit: Visit, call: _Call, items: list[Item]) -> Object:
    kind, rows = call.kind, []
    for item in items:
        shown = kind.object(visit, item)
        if call.query.get("includeObject") != "Object":
            shown = {"kind": "PartialObjectMetadata", "apiVersion": _META, "metadata": shown["metadata"]}
        rows.append({"cells": kind.row(visit, item), "object": shown})
    columns = [
        {
            "name": name.lstrip("+"),
            "type": "string",
            "format": "name" * name.endswith("Name"),
            "priority": name.count("+"),
        }
        for name in kind.columns
    ]
    metadata = {"resourceVersion": resource_version(visit)}
    return {
        "kind": "Table",
        "apiVersion": _META,
        "metadata": metadata,
        "columnDefinitions": columns,
        "rows": rows,
    }


def _write(visit: Visit, call: _Call) -> Response:
    request, kind, namespace, name, _ = call
    match request.method, bool(name):
        case "POST", False:
            return _json(writing.create(visit, kind, namespace, _body(call)), 201)
        case "PUT", True:
            return _json(writing.replace(visit, kind, namespace, name, _body(call)))
        case "PATCH", True if call.media_type == _APPLY and not reading.find(visit, kind, namespace, name):
            return _json(writing.create(visit, kind, namespace, _body(call)), 201)
        case "PATCH", True:
            return _json(writing.patch(visit, kind, namespace, name, _body(call), _patch_kind(call)))
        case "DELETE", True:
            force = bool(_AT_ONCE.search(f"{request.query} {request.body}"))
            return _json(writing.delete(visit, kind, namespace, name, force=force))
    raise ApiError("MethodNotAllowed", "the server does not allow this method on the requested resource")


def _subresource(visit: Visit, call: _Call, subresource: str) -> Response:
    request, kind, namespace, name, _ = call
    if kind is PODS and (subresource, request.method) == ("log", "GET"):
        pod = reading.get(visit, kind, namespace, name)
        return Response(200, pod_log(visit, pod, _log_options(visit, call)), "text/plain")
    if kind is PODS and (subresource, request.method) == ("eviction", "POST"):
        writing.delete(visit, kind, namespace, name)
        return _json({"kind": "Status", "apiVersion": "v1", "status": "Success", "code": 201}, 201)
    if kind is PODS and subresource in ("exec", "attach", "portforward", "proxy", "ephemeralcontainers"):
        raise reading.denial(Kind("Pod", f"pods/{subresource}"), "create", namespace)
    if kind is not DEPLOYMENTS or subresource != "scale" or request.method not in ("GET", "PUT", "PATCH"):
        raise no_such_resource()
    scale = writing.scale_of(kind.object(visit, reading.get(visit, kind, namespace, name)))
    if request.method == "GET":
        return _json(scale)
    wanted = _body(call) if request.method == "PUT" else patched(scale, _body(call), _patch_kind(call))
    return _json(writing.rescale(visit, namespace, name, wanted))


def _body(call: _Call) -> Any:
    if call.media_type == protobuf.MEDIA_TYPE and len(call.request.body) <= MAX_CHARACTERS:
        return protobuf.read_protobuf(call.request.body.encode(errors="surrogateescape"))
    return read_document(call.request.body)


def _patch_kind(call: _Call) -> str:
    if call.media_type not in _PATCHES:
        raise ApiError("UnsupportedMediaType", f"accepted media types include: {', '.join(_PATCHES)}")
    return _PATCHES[call.media_type]


def _log_options(visit: Visit, call: _Call) -> LogOptions:
    query = call.query
    for name, least in (("tailLines", 0), ("sinceSeconds", 1), ("limitBytes", 1)):
        if name in query and not (re.fullmatch(r"[0-9]{1,18}", query[name]) and int(query[name]) >= least):
            raise ApiError("BadRequest", f"{name} must be a whole number of at least {least}")
    since_s = float(query.get("sinceSeconds", math.inf))
    if "sinceTime" in query:
        if "sinceSeconds" in query:
            raise ApiError("BadRequest", "at most one of `sinceTime` or `sinceSeconds` may be specified")
        try:
            since_s = visit.now_s - moment_s(visit.scene, query["sinceTime"])
        except (ValueError, OverflowError):
            raise ApiError("BadRequest", "sinceTime must be a time in RFC 3339") from None
    return LogOptions(
        query.get("container", ""),
        query.get("previous", "").lower() in _TRUE,
        int(query.get("tailLines", -1)),
        since_s,
        query.get("timestamps", "").lower() in _TRUE,
        int(query["limitBytes"]) if "limitBytes" in query else None,
    )
