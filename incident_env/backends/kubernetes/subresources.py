"""An object's status, a workload's scale, and a pod's log, eviction and `exec`."""

import math
from urllib.parse import parse_qs

from incident_env.backends.kubernetes.calls import Call, body_of, json_response, not_allowed
from incident_env.backends.kubernetes.discovery import WITH_STATUS
from incident_env.backends.web import Response
from incident_env.kube.api.kinds import NODE, POD
from incident_env.kube.api.objects import Object, dig
from incident_env.kube.api.patches import patched
from incident_env.kube.api.status import ApiError, no_such_resource
from incident_env.kube.api.times import unix_s
from incident_env.kube.client import Client, LogOptions
from incident_env.kube.printing.cells import selecting

_UNSUPPORTED = {
    (POD, "attach"): "use `logs` or `exec`",
    (POD, "ephemeralcontainers"): "use `exec` or `run`",
    (NODE, "proxy"): "use Prometheus, or `debug` on the node",
}


def respond(client: Client, call: Call, subresource: str) -> Response:
    match subresource, call.request.method:
        case "status", "GET" if call.kind in WITH_STATUS:
            return json_response(client.get(*call.address))
        case "status", _ if call.kind in WITH_STATUS:
            raise not_allowed()
        case "scale", "GET" | "PUT" | "PATCH" if call.kind.scalable:
            return json_response(_scale(client, call))
        case "log", "GET" if call.kind is POD:
            return Response(
                200, client.log(call.namespace, call.name, _log_options(client, call)), "text/plain"
            )
        case "eviction", "POST" if call.kind is POD:
            is_dry = call.request.body.strip() and dig(body_of(call.request), "deleteOptions", "dryRun")
            (client.dry() if is_dry else client).evict(call.namespace, call.name)
            return json_response(
                {"kind": "Status", "apiVersion": "v1", "status": "Success", "code": 201}, 201
            )
        case "exec", "POST" if call.kind is POD:
            return _execute(client, call)
    if advice := _UNSUPPORTED.get((call.kind, subresource)):
        raise ApiError("BadRequest", f"{call.kind.plural}/{subresource} is not supported: {advice}")
    raise no_such_resource()


def _execute(client: Client, call: Call) -> Response:
    """The body is the program's input. The server makes this request out of a client's WebSocket."""
    if not (command := parse_qs(call.request.query, keep_blank_values=True).get("command")):
        raise ApiError("BadRequest", "you must specify at least one command for the container")
    container, stdin = call.query.get("container", ""), call.request.body
    return json_response(client.execute(call.namespace, call.name, container, command, stdin)._asdict())


def _scale_of(workload: Object) -> Object:
    fields = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
    replicas = dig(workload, "status", "replicas", default=0)
    return {
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": {field: workload["metadata"][field] for field in fields},
        "spec": {"replicas": workload["spec"]["replicas"]},
        "status": {"replicas": replicas, "selector": selecting(workload["spec"]["selector"])},
    }


def _scale(client: Client, call: Call) -> Object:
    scale = _scale_of(client.get(*call.address))
    if call.request.method == "GET":
        return scale
    wanted = body_of(call.request)
    if call.request.method == "PATCH":  # a scale has no list, so a strategic patch of it is a merge
        wanted = patched(call.kind, scale, wanted, call.kind_of_patch.replace("strategic", "merge"))
    if not isinstance(wanted, dict) or not isinstance(wanted.get("spec", {}), dict):
        raise ApiError("BadRequest", "the body of the request cannot be handled as a Scale")
    patch: Object = {"spec": {"replicas": dig(wanted, "spec", "replicas") or 0}}
    if version := dig(wanted, "metadata", "resourceVersion"):
        patch["metadata"] = {"resourceVersion": version}
    return _scale_of(client.patch(*call.address, patch, "merge"))


def _log_options(client: Client, call: Call) -> LogOptions:
    since_s: float = call.number("sinceSeconds", 1) or math.inf
    if "sinceTime" in call.query:
        if "sinceSeconds" in call.query:
            raise ApiError("BadRequest", "at most one of `sinceTime` or `sinceSeconds` may be specified")
        try:
            since_s = client.now_unix_s - unix_s(call.query["sinceTime"])
        except (ValueError, OverflowError):
            raise ApiError("BadRequest", "sinceTime must be a time in RFC 3339") from None
    tail = call.number("tailLines")
    return LogOptions(
        call.query.get("container", ""),
        call.on("previous"),
        -1 if tail is None else tail,
        since_s,
        call.on("timestamps"),
        call.number("limitBytes", 1),
    )
