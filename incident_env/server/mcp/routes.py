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
        lookup = _ClientLookup(sessions, request)
        response = await _exchange(sessions, request, lookup.methods_for)
        if lookup.new_client_id:
            response.headers[_CLIENT_HEADER] = lookup.new_client_id
        return response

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
        return await _exchange(sessions, request, lambda _: _bound(sessions, session_id))

    return router


async def _exchange(
    sessions: Sessions, request: Request, methods_for: Callable[[object], Methods]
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
    return _json(answer) if answer else Response(None, 202)


class _ClientLookup:
    """Finds the client that one request to `/mcp` speaks from."""

    def __init__(self, sessions: Sessions, request: Request) -> None:
        self._sessions = sessions
        self._request = request
        self.new_client_id: str | None = None

    def methods_for(self, sent: object) -> Methods:
        if isinstance(sent, dict) and sent.get("method") == "initialize":
            client = self._new_client({})
            self.new_client_id = self._sessions.mcp_clients.add(client)
            return McpMethods(self._sessions, client)
        if (client_id := self._request.headers.get(_CLIENT_HEADER)) is None:
            return partial(self._openenv, batched=isinstance(sent, list))
        if found := self._sessions.mcp_clients.find(client_id):
            return McpMethods(self._sessions, found)
        raise Refusal(Reason.UNKNOWN_SESSION, "no such MCP session: initialize another")

    async def _openenv(self, method: str, params: Json, batched: bool) -> Json:
        sessions, named = self._sessions, str(params.get("session_id") or "")
        if method == "openenv/session/create":
            return {"session_id": sessions.mcp_clients.add(self._new_client(params))}
        if method == "openenv/session/close":
            _leave(sessions, named)
            return {"session_id": named, "closed": True}
        if client := sessions.mcp_clients.find(named):
            return await McpMethods(sessions, client)(method, params)
        if named and not batched:  # a batch could not be passed on to the worker that holds the episode
            return await _bound(sessions, named)(method, params)
        if named or method == "tools/call":
            raise Refusal(
                Reason.NO_SESSION,
                f"send the {_CLIENT_HEADER} from initialize, or the session_id of openenv/session/create",
            )
        return await McpMethods(sessions, self._new_client({}))(method, params)

    def _new_client(self, params: Json) -> McpClient:
        fields: Json = dict(self._request.query_params)
        if (seed := fields.get("seed", "")).isdecimal() and len(seed) < 100:
            fields["seed"] = int(seed)
        fields |= {name: value for name, value in params.items() if name != "_meta"}
        return McpClient.of(fields, self._sessions.settings)


def _bound(sessions: Sessions, session_id: str) -> Methods:
    sessions.state(session_id)  # which refuses an unknown one
    return McpMethods(sessions, McpClient(session_id=session_id, bound=True))


def _leave(sessions: Sessions, client_id: str) -> None:
    if not (client := sessions.mcp_clients.remove(client_id)):
        raise Refusal(Reason.UNKNOWN_SESSION, "no such MCP session")
    sessions.abandon(client.session_id)


def _json(answer: object, status: int = 200) -> Response:
    return Response(json.dumps(answer), status, media_type="application/json")
