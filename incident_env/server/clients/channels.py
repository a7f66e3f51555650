"""`exec` over a WebSocket, where the first byte of each message says which stream it belongs to."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.websockets import WebSocket

from incident_env.backends.web import Request
from incident_env.server.clients.messages import Answer
from incident_env.server.refusal import Reason, Refusal

PROTOCOLS = {name: name for name in ("v5.channel.k8s.io", "v4.channel.k8s.io")}  # as offered, and as answered
INPUT_PATIENCE_S = 1.0  # A program runs once, so its input ends here if the client does not end it.

Ask = Callable[[Request], Awaitable[Answer]]

_STDIN, _STDOUT, _STDERR, _STATUS, _CLOSE = 0, 1, 2, 3, 255
_CHUNK_BYTES = 2**15


async def run_program(socket: WebSocket, request: Request, ask: Ask, max_bytes: int) -> None:
    def is_on(parameter: str) -> bool:
        return socket.query_params.get(parameter, "").lower() in ("true", "1")

    try:
        stdin = await _input(socket, max_bytes) if is_on("stdin") else b""
        answer = await ask(request._replace(method="POST", body=stdin.decode(errors="replace")))
    except Refusal as refusal:
        answer = Answer(json.dumps({"message": str(refusal)}).encode(), refusal.reason.status)
    if answer.status != 200:
        await _send(socket, _STATUS, json.dumps({"status": "Failure", "message": message_of(answer)}))
        return
    output = json.loads(answer.body)
    if is_on("tty"):
        await _send(socket, _STDOUT, (output["stdout"] + output["stderr"]).replace("\n", "\r\n"))
    else:
        await _send(socket, _STDOUT, output["stdout"] * is_on("stdout"))
        await _send(socket, _STDERR, output["stderr"] * is_on("stderr"))
    await _send(socket, _STATUS, json.dumps(_ending(output["status"])))


def message_of(answer: Answer) -> str:
    """Why a request was refused."""
    try:
        return str(json.loads(answer.body)["message"])
    except (ValueError, LookupError, TypeError):
        return answer.body.decode(errors="replace").strip()


async def _input(socket: WebSocket, max_bytes: int) -> bytes:
    stdin = bytearray()
    with suppress(TimeoutError):
        async with asyncio.timeout(INPUT_PATIENCE_S) as patience:
            while (frame := await next_frame(socket)) != bytes([_CLOSE, _STDIN]):
                if len(frame) > 1 and frame[0] == _STDIN:
                    stdin += frame[1:]
                    patience.reschedule(asyncio.get_running_loop().time() + INPUT_PATIENCE_S)
                if len(stdin) > max_bytes:
                    raise Refusal(Reason.TOO_LARGE, f"a program's input may have at most {max_bytes} bytes")
    return bytes(stdin)


async def next_frame(socket: WebSocket) -> bytes:
    """The Python client sends text where kubectl sends bytes."""
    event = await socket.receive()
    if event["type"] != "websocket.receive":
        raise ConnectionResetError
    frame: bytes = event.get("bytes") or (event.get("text") or "").encode(errors="replace")
    return frame


async def _send(socket: WebSocket, channel: int, text: str) -> None:
    for start in range(0, len(text), _CHUNK_BYTES):
        await socket.send_bytes(
            bytes([channel]) + text[start : start + _CHUNK_BYTES].encode(errors="replace")
        )


def _ending(exit_code: int) -> dict[str, object]:
    if not exit_code:
        return {"metadata": {}, "status": "Success"}
    return {
        "metadata": {},
        "status": "Failure",
        "message": f"command terminated with non-zero exit code: {exit_code}",
        "reason": "NonZeroExitCode",
        "details": {"causes": [{"reason": "ExitCode", "message": str(exit_code)}]},
    }
