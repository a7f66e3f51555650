"""Reviews: who the caller is, and what it or another user may do. None of them is stored."""

from collections.abc import Callable

from incident_env.backends.kubernetes.calls import body_of, json_response
from incident_env.backends.kubernetes.discovery import REVIEWS
from incident_env.backends.web import Request, Response
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Access, Client

_PUBLIC = ("/api", "/openapi", "/version", "/healthz", "/livez", "/readyz")  # for anyone to read


def respond(client: Client, request: Request) -> Response:
    api_version, kind = REVIEWS[request.path.rstrip("/")]
    review = body_of(request)
    if not isinstance(review, dict) or not isinstance(spec := review.get("spec") or {}, dict):
        raise ApiError("BadRequest", f"the body of the request cannot be handled as a {kind}")
    answer = {
        "kind": kind,
        "apiVersion": api_version,
        "metadata": {},
        "status": _STATUSES[kind](client, spec),
    }
    return json_response(answer | ({} if kind == "SelfSubjectReview" else {"spec": spec}), 201)


def _own_access(client: Client, spec: Object) -> Object:
    if isinstance(asked := spec.get("resourceAttributes"), dict):
        verb, group, resource, namespace, name = (str(asked.get(field) or "") for field in Access._fields)
        resource += f"/{asked['subresource']}" if asked.get("subresource") else ""
        return {"allowed": client.allows(Access(verb, group, resource, namespace, name))}
    if isinstance(asked := spec.get("nonResourceAttributes"), dict):
        return {"allowed": allows_path(client, str(asked.get("verb")), str(asked.get("path")))}
    raise ApiError("Invalid", "exactly one of nonResourceAttributes or resourceAttributes must be specified")


def allows_path(client: Client, verb: str, path: str) -> bool:
    return (verb == "get" and path.startswith(_PUBLIC)) or any(
        {verb, "*"} & {*rule.get("verbs", ())}
        and (path == url or (url[-1:] == "*" and path.startswith(url[:-1])))
        for rule in client.rules("")
        for url in rule.get("nonResourceURLs", ())
    )


def _access(client: Client, spec: Object) -> Object:
    user, groups = spec.get("user") or "", spec.get("groups") or []
    if not (isinstance(groups, list) and (user or groups)):
        raise ApiError("Invalid", "at least one of user or group must be specified")
    return _own_access(client.acting_as(str(user), [*map(str, groups)]), spec)


def _rules(client: Client, spec: Object) -> Object:
    if not spec.get("namespace"):
        raise ApiError("BadRequest", "no namespace on request")
    rules = client.rules(str(spec["namespace"]))
    return {
        "resourceRules": [rule for rule in rules if "resources" in rule],
        "nonResourceRules": [rule for rule in rules if "nonResourceURLs" in rule],
        "incomplete": False,
    }


def _identity(client: Client, spec: Object) -> Object:
    name, groups = client.identity
    return {"userInfo": {"username": name, "groups": groups}}


_STATUSES: dict[str, Callable[[Client, Object], Object]] = {
    "SelfSubjectAccessReview": _own_access,
    "SelfSubjectRulesReview": _rules,
    "SubjectAccessReview": _access,
    "SelfSubjectReview": _identity,
}
