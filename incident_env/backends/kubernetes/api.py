"""The Kubernetes API over HTTP: which part of it a request is for."""

import re
from urllib.parse import parse_qsl

from incident_env.backends.kubernetes import reads, subresources, writes
from incident_env.backends.kubernetes.calls import Call, body_of, json_response
from incident_env.backends.kubernetes.discovery import ACCESS_REVIEWS, DOCUMENTS, root_of
from incident_env.backends.web import Request, Response
from incident_env.kube.api.kinds import KINDS
from incident_env.kube.api.objects import dig
from incident_env.kube.api.status import ApiError, no_such_resource
from incident_env.kube.client import Access, Client

# A namespace's own status looks like the objects of a kind in it.
_PATH = re.compile(
    r"(/api/[^/]+|/apis/[^/]+/[^/]+)(?:/namespaces/([^/]+)(?=/(?!status$)))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?"
)
_KINDS = {(root_of(kind.api_version), kind.plural): kind for kind in KINDS}
_PROBES = ("/healthz", "/livez", "/readyz")


def is_discovery(request: Request) -> bool:
    """Whether the answer is the same whatever the cluster's state."""
    path = request.path.rstrip("/")
    return request.method == "GET" and (
        path in DOCUMENTS or path in _PROBES or path.startswith(("/openapi/", "/swagger"))
    )


def answer(client: Client, request: Request) -> Response:
    try:
        return respond(client, request)
    except ApiError as error:
        return json_response(error.status(), error.code)


def respond(client: Client, request: Request) -> Response:
    """Like `answer`, but a refusal is raised."""
    path = request.path.rstrip("/")
    if request.method == "GET" and (path in DOCUMENTS or path in _PROBES):
        return json_response(DOCUMENTS[path]) if path in DOCUMENTS else Response(200, "ok", "text/plain")
    if request.impersonate:
        client = client.acting_as(request.impersonate)
    if (request.method, path) == ("POST", ACCESS_REVIEWS):
        return _review(client, request)
    if not (match := _PATH.fullmatch(path)) or not (kind := _KINDS.get((match[1], match[3]))):
        raise no_such_resource()
    call = Call(request, kind, match[2] or "", match[4] or "", dict(parse_qsl(request.query)))
    is_everywhere = request.method == "GET" and not call.name
    if bool(call.namespace) != kind.namespaced and (call.namespace or not is_everywhere):
        raise no_such_resource()
    if request.method != "GET" and call.query.get("dryRun"):
        client = client.dry()
    if match[5]:
        return subresources.respond(client, call, match[5])
    return reads.respond(client, call) if request.method == "GET" else writes.respond(client, call)


def _review(client: Client, request: Request) -> Response:
    review = body_of(request)
    if not isinstance(asked := dig(review, "spec", "resourceAttributes"), dict):
        raise ApiError("BadRequest", "only a review of resourceAttributes is supported")
    verb, group, resource, namespace, name = (str(asked.get(field) or "") for field in Access._fields)
    resource += f"/{asked['subresource']}" if asked.get("subresource") else ""
    allowed = client.allows(Access(verb, group, resource, namespace, name))
    return json_response(review | {"status": {"allowed": allowed}}, 201)
