"""JSON-RPC 2.0: requests, notifications, batches and errors."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any

from incident_env.server.refusal import Reason, Refusal

MAX_BATCH = 100

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

Json = dict[str, Any]
Methods = Callable[[str, Json], Awaitable[Json]]  # from a method's name and its parameters to its result


class Failure(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


async def answer(sent: object, methods: Methods) -> Json | list[Json] | None:
    """None if there is nothing to say."""
    if not isinstance(sent, list):
        return await _answer_one(sent, methods)
    if not 1 <= len(sent) <= MAX_BATCH:
        return _error(None, INVALID_REQUEST, f"a batch has 1 to {MAX_BATCH} requests")
    answers = []
    for call in sent:
        if said := await _answer_one(call, methods):
            answers.append(said)
        await asyncio.sleep(0)  # Otherwise a batch would keep the event loop from other clients.
    return answers or None


def refused(refusal: Refusal, sent: object = None) -> Json:
    """The answer to a message that reached no method."""
    code = PARSE_ERROR if refusal.reason is Reason.NOT_JSON else INVALID_REQUEST
    return _error(
        sent.get("id") if isinstance(sent, dict) and _is_request(sent) else None, code, str(refusal)
    )


async def _answer_one(call: object, methods: Methods) -> Json | None:
    if not (isinstance(call, dict) and _is_request(call)):
        example = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        return _error(None, INVALID_REQUEST, f"a request is like {example}")
    if "id" not in call:  # a notification, none of which asks anything of us
        return None
    if not isinstance(params := call.get("params") or {}, dict):
        return _error(call["id"], INVALID_PARAMS, "params must be an object")
    try:
        return {"jsonrpc": "2.0", "id": call["id"], "result": await methods(call["method"], params)}
    except Failure as failure:
        return _error(call["id"], failure.code, str(failure))
    except Refusal as refusal:
        return _error(call["id"], INVALID_PARAMS, str(refusal))


def _is_request(call: Json) -> bool:
    id_ = call.get("id")
    return (
        call.get("jsonrpc") == "2.0"
        and isinstance(call.get("method"), str)
        and isinstance(call.get("params"), dict | list | None)
        and (id_ is None or type(id_) in (str, int) or (type(id_) is float and math.isfinite(id_)))
    )


def _error(id_: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id_, "error": {"code": code, "message": message}}
