"""Getting, listing and watching objects, whole or as a table."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode

from incident_env.backends.kubernetes.calls import Call, json_response
from incident_env.backends.web import Response
from incident_env.kube.api.kinds import WORKLOADS
from incident_env.kube.api.objects import Object, key_of
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Access, Change, Client
from incident_env.kube.printing.rollouts import progress
from incident_env.kube.printing.tables import TABLES

HELD = "held"  # The server adds this parameter to a watch whose connection it keeps open.
USUAL_WATCH_S = 1800

_META = "meta.k8s.io/v1"


def respond(client: Client, call: Call) -> Response:
    if call.name:
        return json_response(_shown(client, call, client.get(*call.address)))
    if call.on("watch"):
        return _watch(client, call)
    found, metadata = _page(call, client.select(call.kind, call.namespace, *call.selectors))
    metadata["resourceVersion"] = client.version
    if _wants_table(call):
        return json_response(_table(client, call, found, metadata))
    listed = {"kind": f"{call.kind.name}List", "apiVersion": call.kind.api_version}
    return json_response(listed | {"metadata": metadata, "items": found})


def _page(call: Call, found: list[Object]) -> tuple[list[Object], Object]:
    """A token is the key of the last object given, so a later page shows the cluster as it is by then."""
    if token := call.query.get("continue"):
        try:
            last = tuple(urlsafe_b64decode(token).decode().split("/", 1))
        except ValueError:
            raise ApiError("BadRequest", "continue key is not valid") from None
        found = [each for each in found if key_of(each) > last]
    if not (limit := call.number("limit")) or len(found) <= limit:
        return found, {}
    token = urlsafe_b64encode("/".join(key_of(found[limit - 1])).encode()).decode()
    return found[:limit], {"continue": token, "remainingItemCount": len(found) - limit}


def _watch(client: Client, call: Call) -> Response:
    """Its events come all at once, after one wait at most. One that is held open gets the rest later."""
    watched = call.kind, call.namespace, *call.selectors
    version = call.query.get("resourceVersion", "0")
    from_the_start = call.on("sendInitialEvents") if "sendInitialEvents" in call.query else version == "0"
    first: list[Change] = (
        [("ADDED", each) for each in client.select(*watched)]
        if from_the_start
        else client.changes(*watched, client.version if version == "0" else version)
    )
    events: list[Object] = [{"type": what, "object": _shown(client, call, each)} for what, each in first]
    version = client.version
    if call.on("sendInitialEvents"):
        mark = {"resourceVersion": version, "annotations": {"k8s.io/initial-events-end": "true"}}
        bookmark = {"kind": call.kind.name, "apiVersion": call.kind.api_version, "metadata": mark}
        events.append({"type": "BOOKMARK", "object": bookmark})
    timeout_s = call.number("timeoutSeconds") or USUAL_WATCH_S
    if not (call.on(HELD) or is_settled(client, call)):
        for _ in client.waiting(timeout_s):
            changes, version = client.changes(*watched, version), client.version
            events += [{"type": what, "object": _shown(client, call, each)} for what, each in changes]
            if is_settled(client, call):
                break
    return Response(200, "".join(json.dumps(event) + "\n" for event in events))


def is_of_one(call: Call) -> bool:
    return "metadata.name=" in call.selectors[1]


def is_settled(client: Client, call: Call) -> bool:
    """Whether a client that watches one object has what it can be waiting for.

    `rollout status` opens a watch even when the rollout is over, and does not wait for it.
    """
    listing = Access("list", call.kind.group, call.kind.plural, call.namespace)
    if not (is_of_one(call) and client.allows(listing)):
        return False
    watched = call.kind, call.namespace, *call.selectors
    if present := client.select(*watched):
        return call.kind in WORKLOADS and progress(call.kind, present[0]).state != "waiting"
    version = call.query.get("resourceVersion", "0")
    return version != "0" and bool(client.changes(*watched, version))  # which can only be its deletion


def _wants_table(call: Call) -> bool:
    return "as=Table" in call.request.accept


def _shown(client: Client, call: Call, whole: Object) -> Object:
    if not _wants_table(call):
        return whole
    return _table(client, call, [whole], {"resourceVersion": whole["metadata"].get("resourceVersion", "")})


def _table(client: Client, call: Call, found: list[Object], metadata: Object) -> Object:
    table, now, rows = TABLES[call.kind], client.now_unix_s, []
    for whole in found:
        shown = {"kind": "PartialObjectMetadata", "apiVersion": _META, "metadata": whole["metadata"]}
        is_whole = call.query.get("includeObject") == "Object"
        rows.append({"cells": table.row(whole, now), "object": whole if is_whole else shown})
    columns = [
        {
            "name": name.lstrip("+"),
            "type": "string",
            "format": "name" * name.endswith("Name"),
            "description": "",
            "priority": name.count("+"),
        }
        for name in table.columns
    ]
    return {
        "kind": "Table",
        "apiVersion": _META,
        "metadata": metadata,
        "columnDefinitions": columns,
        "rows": rows,
    }
