"""MCP over streamable HTTP, and in OpenEnv's dialect, which names its session in the parameters instead."""

import json
from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response

from incident_env.server.mcp import json_rpc
from incident_env.server.mcp.clients import McpClient
from incident_env.server.mcp.json_rpc import Json, Methods
from incident_env.server.mcp.methods import PROTOCOL_VERSIONS, McpMethods
from incident_env.server.reading import read_body
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.registry import Sessions

_CLIENT_HEADER = "Mcp-Session-Id"
_VERSION_HEADER = "MCP-Protocol-Version"


def mcp_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter()

    @router.post("/mcp")
    async def mcp(request: Request) -> Response:
        """MCP, with a tool for each action. The query may hold the fields of a reset."""
        headers: dict[str, str] = {}
        return await _exchange(sessions, request, partial(_methods_for, sessions, request, headers), headers)

    @router.delete("/mcp", status_code=204)
    async def leave(request: Request) -> None:
        """End the MCP session that the header `Mcp-Session-Id` names."""
        _leave(sessions, request.headers.get(_CLIENT_HEADER, ""))

    return router


def bound_mcp_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter()

    @router.post("/mcp/{session_id}")
    async def bound_mcp(session_id: str, request: Request) -> Response:
        """MCP for one session's episode. It starts no other, and does not tell the result."""
        return await _exchange(sessions, request, lambda _: _bound(sessions, session_id), {})

    return router


async def _exchange(
    sessions: Sessions, request: Request, methods_for: Callable[[object], Methods], headers: dict[str, str]
) -> Response:
    try:
        sent = await read_body(request, sessions.settings.max_message_bytes)
    except Refusal as refusal:
        return _json(json_rpc.refused(refusal))
    try:
        if request.headers.get(_VERSION_HEADER, PROTOCOL_VERSIONS[0]) not in PROTOCOL_VERSIONS:
            raise Refusal(Reason.UNKNOWN_TYPE, f"{_VERSION_HEADER} must be {' or '.join(PROTOCOL_VERSIONS)}")
        methods = methods_for(sent)
    except Refusal as refusal:
        return _json(json_rpc.refused(refusal, sent), refusal.reason.status)
    answer = await json_rpc.answer(sent, methods)
    response = _json(answer) if answer else Response(None, 202)
    response.headers.update(headers)
    return response


def _methods_for(sessions: Sessions, request: Request, headers: dict[str, str], sent: object) -> Methods:
    """Of the client that a request to `/mcp` speaks from. A new one's id goes into the answer's `headers`."""
    if isinstance(sent, dict) and sent.get("method") == "initialize":
        client = _new_client(sessions, request, {})
        headers[_CLIENT_HEADER] = sessions.mcp_clients.add(client)
        return McpMethods(sessions, client)
    if (client_id := request.headers.get(_CLIENT_HEADER)) is None:
        return partial(_openenv, sessions, request, batched=isinstance(sent, list))
    if found := sessions.mcp_clients.find(client_id):
        return McpMethods(sessions, found)
    raise Refusal(Reason.UNKNOWN_SESSION, "no such MCP session: initialize another")


async def _openenv(sessions: Sessions, request: Request, method: str, params: Json, batched: bool) -> Json:
    named = str(params.get("session_id") or "")
    if method == "openenv/session/create":
        return {"session_id": sessions.mcp_clients.add(_new_client(sessions, request, params))}
    if method == "openenv/session/close":
        _leave(sessions, named)
        return {"session_id": named, "closed": True}
    if client := sessions.mcp_clients.find(named):
        return await McpMethods(sessions, client)(method, params)
    if named and not batched:  # a batch could not be passed on to the worker that holds the episode
        return await _bound(sessions, named)(method, params)
    if named or method == "tools/call":
        cause = f"send the {_CLIENT_HEADER} from initialize, or the session_id of openenv/session/create"
        raise Refusal(Reason.NO_SESSION, cause)
    return await McpMethods(sessions, _new_client(sessions, request, {}))(method, params)


def _new_client(sessions: Sessions, request: Request, params: Json) -> McpClient:
    fields: Json = dict(request.query_params)
    if (seed := fields.get("seed", "")).isdecimal() and len(seed) < 100:
        fields["seed"] = int(seed)
    fields |= {name: value for name, value in params.items() if name != "_meta"}
    return McpClient.of(fields, sessions.settings)


def _bound(sessions: Sessions, session_id: str) -> Methods:
    sessions.state(session_id)  # which refuses an unknown one
    return McpMethods(sessions, McpClient(session_id=session_id, bound=True))


def _leave(sessions: Sessions, client_id: str) -> None:
    if not (client := sessions.mcp_clients.remove(client_id)):
        raise Refusal(Reason.UNKNOWN_SESSION, "no such MCP session")
    sessions.abandon(client.session_id)


def _json(answer: object, status: int = 200) -> Response:
    return Response(json.dumps(answer), status, media_type="application/json")
