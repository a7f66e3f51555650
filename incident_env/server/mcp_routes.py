"""`/mcp`: a JSON-RPC 2.0 endpoint, which OpenEnv requires. It offers no tools."""

import json
import math
from typing import Any

from fastapi import APIRouter, Request, Response

from incident_env.server.reading import read_body
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.settings import ServerSettings

MAX_BATCH = 100

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_METHOD_NOT_FOUND = -32601

_RESULTS: dict[str, dict[str, Any]] = {"ping": {}, "tools/list": {"tools": []}}


def mcp_routes(settings: ServerSettings) -> APIRouter:
    router = APIRouter()

    @router.post("/mcp")
    async def mcp(request: Request) -> Response:
        """JSON-RPC 2.0, with the methods `ping` and `tools/list`."""
        try:
            answer = _answer_all(await read_body(request, settings.max_message_bytes))
        except Refusal as refusal:
            code = _PARSE_ERROR if refusal.reason is Reason.NOT_JSON else _INVALID_REQUEST
            answer = _error(None, code, str(refusal))
        return Response(json.dumps(answer), media_type="application/json") if answer else Response(None, 202)

    return router


def _answer_all(sent: object) -> object:
    if not isinstance(sent, list):
        return _answer(sent)
    if not 1 <= len(sent) <= MAX_BATCH:
        return _error(None, _INVALID_REQUEST, f"a batch has 1 to {MAX_BATCH} requests")
    return [answer for call in sent if (answer := _answer(call))]


def _answer(call: object) -> dict[str, Any] | None:
    """The response to a request. A notification, which has no id, gets none."""
    if not (isinstance(call, dict) and _is_request(call)):
        return _error(
            None, _INVALID_REQUEST, 'a request is like {"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        )
    if "id" not in call:
        return None
    if call["method"] not in _RESULTS:
        return _error(call["id"], _METHOD_NOT_FOUND, f"the methods are {', '.join(_RESULTS)}")
    return {"jsonrpc": "2.0", "id": call["id"], "result": _RESULTS[call["method"]]}


def _is_request(call: dict[str, Any]) -> bool:
    id_ = call.get("id")
    return (
        call.get("jsonrpc") == "2.0"
        and isinstance(call.get("method"), str)
        and isinstance(call.get("params", {}), dict | list)
        and (id_ is None or type(id_) in (str, int) or (type(id_) is float and math.isfinite(id_)))
    )


def _error(id_: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id_, "error": {"code": code, "message": message}}
