"""Watches and followed logs, which go on after their first answer. What they send later costs no step."""

import json
import math
from datetime import UTC, datetime
from urllib.parse import urlencode

from incident_env.backends.kubernetes import api, reads
from incident_env.backends.kubernetes.calls import Call
from incident_env.backends.web import Request
from incident_env.episode.exchanges import FOR_A_CHANGE, LONGEST_STEP_S, Exchange
from incident_env.kube.api.kinds import POD
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.executing import container_named
from incident_env.kube.visit import Visit
from incident_env.server.clients.messages import KUBERNETES_API, Asked, Stream

KUBECTL_PATIENCE_S = (
    10.0  # `get -w` and `logs -f` end after this much silence, since an agent cannot stop them
)

_JUST_AFTER_S = 0.001001  # A log's window reaches a millisecond further back than it says.


def streaming(asked: Asked) -> Call | None:
    """The call, if it is a watch or follows a log."""
    request = asked.request
    if asked.api != KUBERNETES_API or request.method != "GET":
        return None
    try:
        call, subresource = api.call_of(request)
    except ApiError:
        return None
    follows = call.kind is POD and subresource == "log" and call.on("follow") and not call.on("previous")
    return call if follows or (call.on("watch") and not call.name) else None


def held(request: Request) -> Request:
    """It is answered with what there is now."""
    return request._replace(query=f"{request.query}&{reads.HELD}=true")


def opened(asked: Asked, call: Call, cluster: Cluster, step: Exchange, now_s: float) -> Stream | None:
    """What is left of a stream whose first answer has been given. An informer has bookmarks on."""
    visit, is_informer = Visit(cluster), call.on("allowWatchBookmarks")
    timeout_s = (not call.name and call.number("timeoutSeconds")) or reads.USUAL_WATCH_S
    patience_s = KUBECTL_PATIENCE_S if asked.command and not is_informer else math.inf
    stream = Stream(asked.program, _from_now(call, visit), now_s + timeout_s, 0.0, patience_s, now_s)
    if call.name:
        restarts = _restarts(cluster, call)
        return None if restarts is None or "limitBytes" in call.query else stream._replace(restarts=restarts)
    is_onlooker = (is_informer or asked.is_from_a_viewer) and not (asked.command or reads.is_of_one(call))
    if is_onlooker or reads.is_settled(visit, call):
        return stream
    # An informer's timeout is only the time after which it watches again.
    wait_s = LONGEST_STEP_S if is_informer else min(timeout_s, step.round.longest_wait_s)
    return stream._replace(hurries_until_s=visit.now_unix_s + wait_s)


def more(stream: Stream, cluster: Cluster, step: Exchange | None) -> tuple[str, Stream | None]:
    """What has happened since the last answer. For a client in a hurry, time passes until something has."""
    visit, (call, _) = Visit(cluster), api.call_of(stream.request)
    if call.name:
        return _more_of_a_log(stream, call, visit)
    while True:
        is_stale = call.query["resourceVersion"] == visit.version
        try:
            events = "" if is_stale else api.respond(visit, stream.request).body
        except ApiError as error:
            return json.dumps({"type": "ERROR", "object": error.status()}) + "\n", None
        if events or not (step and visit.now_unix_s < stream.hurries_until_s and step.wait(FOR_A_CHANGE)):
            break
    if events and reads.is_settled(visit, call):
        stream = stream._replace(hurries_until_s=0.0)
    return events, stream._replace(request=_from_now(call, visit))


def _more_of_a_log(stream: Stream, call: Call, visit: Visit) -> tuple[str, Stream | None]:
    """It ends with its container."""
    restarts, request = _restarts(visit.cluster, call), _from_now(call, visit)
    if request == stream.request and restarts == stream.restarts:
        return "", stream
    previous = "&previous=true" * (restarts not in (None, stream.restarts))
    response = api.answer(visit, stream.request._replace(query=stream.request.query + previous))
    if response.status != 200:
        return "", None
    return response.body, stream._replace(request=request) if restarts == stream.restarts else None


def _restarts(cluster: Cluster, call: Call) -> int | None:
    """Of a container that is running."""
    try:
        container = container_named(cluster.runs[call.namespace, call.name], call.query.get("container", ""))
    except (KeyError, ApiError):
        return None
    return container.restarts if container.process else None


def _from_now(call: Call, visit: Visit) -> Request:
    once = ("sinceSeconds", "tailLines", "sendInitialEvents")
    query = {name: value for name, value in call.query.items() if name not in once}
    if call.name:
        query["sinceTime"] = datetime.fromtimestamp(visit.now_unix_s + _JUST_AFTER_S, UTC).isoformat()
    else:
        query |= {"resourceVersion": visit.version, reads.HELD: "true"}
    return call.request._replace(query=urlencode(query, errors="replace"))
