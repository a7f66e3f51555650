"""Prometheus's HTTP API."""

import json
import re
from collections.abc import Callable
from functools import partial

import orjson

from incident_env.backends.forms import BadData
from incident_env.backends.prometheus import listings, queries, rules
from incident_env.backends.prometheus.parameters import Parameters
from incident_env.backends.prometheus.storage import Storage
from incident_env.backends.promql.values import QueryError
from incident_env.backends.registry import BACKENDS
from incident_env.backends.web import NOT_FOUND, TEXT, Request, Response
from incident_env.kube.visit import Visit

VERSION = "2.42.0"  # whose behaviour this has

_Endpoint = Callable[[Visit, Storage, Parameters], object]

_HEALTH = {"/-/healthy": "Prometheus Server is Healthy.\n", "/-/ready": "Prometheus Server is Ready.\n"}
_BUILD = dict.fromkeys(("revision", "branch", "buildUser", "buildDate", "goVersion"), "")
_FIXED: dict[str, object] = {
    "/api/v1/status/buildinfo": {"version": VERSION} | _BUILD,
    "/api/v1/alertmanagers": {
        "activeAlertmanagers": [{"url": f"{BACKENDS['alertmanager'].url}/api/v2/alerts"}],
        "droppedAlertmanagers": [],
    },
}
_TAKE_FORMS: dict[str, _Endpoint] = {
    "/api/v1/query": queries.query,
    "/api/v1/query_range": queries.query_range,
    "/api/v1/series": listings.series,
    "/api/v1/labels": listings.label_names,
}
_ENDPOINTS: dict[str, _Endpoint] = _TAKE_FORMS | {
    "/api/v1/metadata": listings.metadata,
    "/api/v1/targets": listings.targets,
    "/api/v1/rules": rules.rules,
    "/api/v1/alerts": rules.alerts,
}
_LABEL_VALUES = re.compile(r"/api/v1/label/([^/]+)/values")

_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def is_discovery(request: Request) -> bool:
    """Whether a request shows no data, and so costs no step."""
    return request.path in _HEALTH or request.path in _FIXED


def answer(visit: Visit, request: Request) -> Response:
    method, path = request.method, request.path
    label = _LABEL_VALUES.fullmatch(path)
    endpoint = partial(listings.label_values, label[1]) if label else _ENDPOINTS.get(path)
    if endpoint is None and not is_discovery(request):
        return NOT_FOUND
    if method not in ("GET", "POST" if path in _TAKE_FORMS else "HEAD" if path in _HEALTH else "GET"):
        return Response(405, "Method Not Allowed\n", TEXT)
    if endpoint is None:
        return Response(200, _HEALTH[path], TEXT) if path in _HEALTH else _success(_FIXED[path])
    storage = Storage(visit.cluster)
    try:
        return _success(endpoint(visit, storage, Parameters(request)))
    except BadData as error:
        return _failure(400, "bad_data", error)
    except QueryError as error:
        return _failure(422, "execution", error)


def refusal(status: int, message: str) -> Response:
    return _failure(status, "unavailable" if status == 503 else "bad_data", message)


def _success(data: object) -> Response:
    return Response(200, orjson.dumps({"status": "success", "data": data}).decode())


def _failure(status: int, kind: str, error: object) -> Response:
    return Response(status, _json({"status": "error", "errorType": kind, "error": str(error)}))
