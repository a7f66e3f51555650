"""Jaeger's query API: the one that its own web page uses."""

import json
import re
from collections.abc import Sequence
from typing import Any

import orjson

from incident_env.backends.forms import BadData
from incident_env.backends.jaeger import listings
from incident_env.backends.jaeger.parameters import Parameters, trace_number
from incident_env.backends.jaeger.search import Search
from incident_env.backends.promql.values import QueryError
from incident_env.backends.web import NOT_FOUND, TEXT, Request, Response
from incident_env.kube.visit import Visit

_MISSING = "trace not found"
_PATH = re.compile(
    r"/api/(services|operations|dependencies|traces)|/api/(?:traces/([^/]+)|services/(.+)/operations)"
)
_HOME = "Jaeger's web page is not here. Its API has /api/services, /api/traces and /api/dependencies.\n"


def is_discovery(request: Request) -> bool:
    return request.path == "/"


def answer(visit: Visit, request: Request) -> Response:
    if not (path := _PATH.fullmatch(request.path)):
        return Response(200, _HOME, TEXT) if is_discovery(request) else NOT_FOUND
    if request.method != "GET":
        return refusal(405, "Method Not Allowed")
    try:
        return _routed(visit, Parameters(request), *path.groups(""))
    except (BadData, QueryError) as error:
        return refusal(400, str(error))


def refusal(status: int, message: str) -> Response:
    body = _envelope(None, 0, [{"code": status, "msg": message}])
    return Response(status, json.dumps(body, separators=(",", ":")) + "\n", TEXT)


def _routed(visit: Visit, parameters: Parameters, listing: str, trace: str, service: str) -> Response:
    if listing == "dependencies":
        return _success(listings.dependencies(visit.scene, parameters))
    if listing == "traces" or trace:
        return _traces(Search(visit, parameters), parameters, trace)
    if listing == "operations":
        operations = listings.operations(visit.scene, parameters)
        return _success(operations, len(operations))
    names = listings.operation_names(visit.scene, service) if service else listings.services(visit.scene)
    return _success(names or None, len(names))


def _traces(search: Search, parameters: Parameters, trace: str) -> Response:
    if trace:
        return _success(search.traces) if search.by_number(trace_number(trace)) else refusal(404, _MISSING)
    if not (named := parameters.all("traceID")):
        search.by_description()
    for number in [trace_number(text, "cannot parse traceID param: ") for text in named]:
        if not search.by_number(number):
            search.errors.append({"msg": _MISSING, "traceID": f"{number:0{32 if number >> 64 else 16}x}"})
    return _success(search.traces, 0, search.errors)


def _success(data: object, total: int = 0, errors: Sequence[object] = ()) -> Response:
    return Response(200, orjson.dumps(_envelope(data, total, errors)).decode())


def _envelope(data: object, total: int, errors: Sequence[object]) -> dict[str, Any]:
    return {"data": data, "total": total, "limit": 0, "offset": 0, "errors": errors or None}
