"""Loki's HTTP API."""

import re
from collections.abc import Callable
from functools import partial

import orjson

from incident_env.backends.forms import BadData
from incident_env.backends.loki import listings, queries
from incident_env.backends.loki.parameters import Parameters
from incident_env.backends.loki.reading import Reader
from incident_env.backends.promql.values import QueryError
from incident_env.backends.web import NOT_FOUND, TEXT, Request, Response
from incident_env.kube.visit import Visit

VERSION = "3.5.8"  # whose behaviour this has

_ROOT = "/loki/api/v1"
_BUILD = dict.fromkeys(("revision", "branch", "buildUser", "buildDate", "goVersion"), "")
_FIXED = {
    "/ready": Response(200, "ready\n", TEXT),
    f"{_ROOT}/status/buildinfo": Response(200, orjson.dumps({"version": VERSION} | _BUILD).decode()),
}
_ENDPOINTS: dict[str, Callable[[Visit, Reader, Parameters], object]] = {
    f"{_ROOT}/query": queries.query,
    f"{_ROOT}/query_range": queries.query_range,
    f"{_ROOT}/series": listings.series,
    f"{_ROOT}/labels": listings.label_names,
    f"{_ROOT}/label": listings.label_names,
}
_LABEL_VALUES = re.compile(rf"{_ROOT}/label/([^/]+)/values")
_UNSUPPORTED = re.compile(rf"{_ROOT}/(push|tail|delete|patterns|rules|format_query|index/\w+|detected_\w+)")


def is_discovery(request: Request) -> bool:
    return request.path in _FIXED


def answer(visit: Visit, request: Request) -> Response:
    label = _LABEL_VALUES.fullmatch(request.path)
    endpoint = partial(listings.label_values, label[1]) if label else _ENDPOINTS.get(request.path)
    if other := _UNSUPPORTED.fullmatch(request.path):
        return refusal(501, f"{other[1]} is not supported. Use query, query_range, labels, label or series")
    if endpoint is None:
        return _FIXED.get(request.path, NOT_FOUND)
    if request.method not in ("GET", "POST"):
        return refusal(405, "Method Not Allowed")
    now_ms = int(1000 * (visit.scene.start_unix_s + visit.cluster.now_s))
    try:
        data = endpoint(visit, Reader(visit.cluster), Parameters(request, now_ms))
    except (BadData, QueryError) as error:
        return refusal(400, str(error))
    return Response(200, orjson.dumps({"status": "success", "data": data}).decode())


def refusal(status: int, message: str) -> Response:
    return Response(status, f"{message}\n", TEXT)
