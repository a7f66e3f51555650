"""Creating, replacing, patching and deleting objects."""

from typing import get_args

from incident_env.backends.kubernetes.calls import (
    APPLY,
    Call,
    body_of,
    json_response,
    media_type,
    not_allowed,
)
from incident_env.backends.web import Response
from incident_env.kube.api.objects import Object, name_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Client, Propagation


def respond(client: Client, call: Call) -> Response:
    request, kind, namespace, name, _ = call
    match request.method, bool(name):
        case _ if kind.read_only:
            raise not_allowed()
        case "POST", False:
            return json_response(client.create(kind, namespace, body_of(request)), 201)
        case "PUT", True:
            return json_response(client.replace(*call.address, body_of(request)))
        case "PATCH", True:
            return _patch(client, call)
        case "DELETE", True:
            return json_response(_delete(client, call, [name])[0])
        case "DELETE", False:
            names = [name_of(each) for each in client.select(kind, namespace, *call.selectors)]
            listed = {"kind": f"{kind.name}List", "apiVersion": kind.api_version, "metadata": {}}
            return json_response(listed | {"items": _delete(client, call, names)})
    raise not_allowed()


def _patch(client: Client, call: Call) -> Response:
    """An apply has no owners of fields here: it creates the object, or else is a strategic patch."""
    how, patch = call.kind_of_patch, body_of(call.request)
    try:
        return json_response(client.patch(*call.address, patch, how))
    except ApiError as error:
        if error.reason != "NotFound" or media_type(call.request) != APPLY:
            raise
    return json_response(client.create(call.kind, call.namespace, patch), 201)


def _delete(client: Client, call: Call, names: list[str]) -> list[Object]:
    """Its options may be in the query or in the body."""
    if not isinstance(options := body_of(call.request) if call.request.body.strip() else {}, dict):
        raise ApiError("BadRequest", "the body of the request cannot be handled as DeleteOptions")
    given = {field: str(value) for field, value in options.items() if value not in (None, [])}
    call = call._replace(query=call.query | given)
    usual: Propagation = "Orphan" if call.on("orphanDependents") else "Background"
    known = {each: each for each in get_args(Propagation)}
    if (propagation := known.get(call.query.get("propagationPolicy", usual))) is None:
        raise ApiError("BadRequest", f"propagationPolicy must be one of {', '.join(known)}")
    client, grace_s = client.dry() if "dryRun" in given else client, call.number("gracePeriodSeconds")
    return [client.delete(call.kind, call.namespace, name, grace_s, propagation) for name in names]
