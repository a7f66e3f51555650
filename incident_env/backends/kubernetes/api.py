"""The Kubernetes API over HTTP: which part of it a request is for."""

import re
from urllib.parse import parse_qsl

from incident_env.backends.kubernetes import openapi, proxy, reads, reviews, subresources, writes
from incident_env.backends.kubernetes.calls import Call, json_response
from incident_env.backends.kubernetes.discovery import DOCUMENTS, REVIEWS, root_of
from incident_env.backends.web import Request, Response
from incident_env.kube.api.kinds import KINDS
from incident_env.kube.api.status import ApiError, no_such_resource
from incident_env.kube.client import Client

# A namespace's own status looks like the objects of a kind in it.
_PATH = re.compile(
    r"(/api/[^/]+|/apis/[^/]+/[^/]+)(?:/namespaces/([^/]+)(?=/(?!status$)))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?"
)
_KINDS = {(root_of(kind.api_version), kind.plural): kind for kind in KINDS}
_PROBES = ("/healthz", "/livez", "/readyz")


def is_discovery(request: Request) -> bool:
    """Whether it asks only about the API, or about the caller's own rights."""
    path = request.path.rstrip("/")
    if request.method == "POST":
        return path in REVIEWS and REVIEWS[path][1].startswith("Self") and not request.impersonate
    return request.method == "GET" and (
        path in DOCUMENTS or path in _PROBES or path.startswith(("/openapi/", "/swagger"))
    )


def answer(client: Client, request: Request) -> Response:
    try:
        return respond(client, request)
    except ApiError as error:
        return json_response(error.status(), error.code)


def call_of(request: Request) -> tuple[Call, str]:
    """A request about objects, and the subresource that it is for, if any."""
    match = _PATH.fullmatch(request.path.rstrip("/"))
    if not match or not (kind := _KINDS.get((match[1], match[3]))):
        raise no_such_resource()
    call = Call(request, kind, match[2] or "", match[4] or "", dict(parse_qsl(request.query)))
    is_everywhere = request.method == "GET" and not call.name
    if bool(call.namespace) != kind.namespaced and (call.namespace or not is_everywhere):
        raise no_such_resource()
    return call, match[5] or ""


def respond(client: Client, request: Request) -> Response:
    """Like `answer`, but a refusal is raised."""
    path = request.path.rstrip("/")
    if request.method == "GET" and (path in DOCUMENTS or path in _PROBES):
        return json_response(DOCUMENTS[path]) if path in DOCUMENTS else Response(200, "ok", "text/plain")
    if request.method == "GET" and path.startswith("/openapi/"):
        return openapi.respond(request)
    if request.impersonate:
        user, *groups = request.impersonate.split("\n")
        client = client.acting_as(user, groups)
    if request.method == "POST" and path in REVIEWS:
        return reviews.respond(client, request)
    if target := proxy.PATH.fullmatch(request.path):
        return proxy.respond(client, request, target)
    call, subresource = call_of(request)
    if request.method != "GET" and call.query.get("dryRun"):
        client = client.dry()
    if subresource:
        return subresources.respond(client, call, subresource)
    return reads.respond(client, call) if request.method == "GET" else writes.respond(client, call)
