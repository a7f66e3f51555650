"""Alertmanager's HTTP API, in its second version."""

from typing import Any

from incident_env.backends.alertmanager.alerts import GROUPED_BY, RECEIVER, alerts, groups
from incident_env.backends.alertmanager.silences import Silences
from incident_env.backends.alertmanager.wire import Clock, Rejection, reply
from incident_env.backends.forms import BadData, Form
from incident_env.backends.promql.values import QueryError
from incident_env.backends.registry import BACKENDS
from incident_env.backends.web import NOT_FOUND, TEXT, Request, Response
from incident_env.kube.network.ends import Reached
from incident_env.kube.network.routes import Routes
from incident_env.kube.visit import Visit

VERSION = "0.25.0"  # whose behaviour this has
CONFIG = f"""\
global:
  resolve_timeout: 5m
route:
  receiver: {RECEIVER}
  group_by:
  - {GROUPED_BY}
receivers:
- name: {RECEIVER}
"""

_ROOT = "/api/v2/"
_HEALTH = ("/-/healthy", "/-/ready")
_METHODS = {
    **dict.fromkeys(("alerts/groups", "status", "receivers"), ("GET",)),
    **dict.fromkeys(("alerts", "silences"), ("GET", "POST")),
    "silence/": ("DELETE", "GET"),
}
_BUILD = dict.fromkeys(("branch", "buildDate", "buildUser", "goVersion", "revision"), "")


def is_discovery(request: Request) -> bool:
    return request.path in (*_HEALTH, f"{_ROOT}status", f"{_ROOT}receivers")


def answer(visit: Visit, request: Request) -> Response:
    if not request.path.startswith(_ROOT):
        return Response(200, "OK", TEXT) if request.path in _HEALTH else NOT_FOUND
    route = request.path.removeprefix(_ROOT).removesuffix("/")
    route, name = (
        ("silence/", route.removeprefix("silence/")) if route.startswith("silence/") else (route, "")
    )
    if route not in _METHODS:
        return refusal(404, f"path {request.path} was not found")
    if request.method not in _METHODS[route]:
        return refusal(405, f"method {request.method} is not allowed, but [{','.join(_METHODS[route])}] are")
    try:
        return _routed(visit, request, route, name)
    except Rejection as rejection:
        return rejection.response
    except (BadData, QueryError) as error:
        return reply(str(error), 400)


def refusal(status: int, message: str) -> Response:
    return reply({"code": status, "message": message}, status)


def _routed(visit: Visit, request: Request, route: str, name: str) -> Response:
    own, form = BACKENDS["alertmanager"], Form(request)
    ends = Routes(visit.cluster).to_service(None, own.service, own.port)
    server = next(end for _, end in ends if isinstance(end, Reached))
    now_ms = int(1000 * (visit.scene.start_unix_s + visit.cluster.now_s))
    clock = Clock(visit.scene, now_ms)
    silences = Silences(visit.cluster, server.run, clock)
    match request.method, route:
        case "GET", "alerts" | "alerts/groups":
            listed = alerts(visit, silences, clock, form)
            return reply(listed if route == "alerts" else groups(listed))
        case _, "silences":
            return reply(silences.post(request) if request.method == "POST" else silences.listed(form))
        case "GET", "silence/":
            return reply(silences.one(name))
        case "DELETE", _:
            silences.expire(name)
            return Response(200, "", TEXT)
        case "GET", _:
            started_ms = int(1000 * (visit.scene.start_unix_s + server.container.started_s))
            return reply(_status(clock.text(started_ms)) if route == "status" else [{"name": RECEIVER}])
    return refusal(501, "posting alerts is not supported: they come from Prometheus's rules")


def _status(started: str) -> dict[str, Any]:
    return {
        "cluster": {"peers": [], "status": "disabled"},
        "config": {"original": CONFIG},
        "uptime": started,
        "versionInfo": _BUILD | {"version": VERSION},
    }
