"""Closing HTTP connections whose client has stalled. uvicorn limits only the pause between requests."""

import asyncio
from typing import Any, cast

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from incident_env.server.refusal import Reason, Refusal

MAX_PATIENCE_S = 60.0

_Ends = tuple[Any, Any]  # the client's address, and the server's


class _Deadline:
    """It runs while a connection waits for its client: for a request's head or body, or to read an answer."""

    def __init__(
        self, protocol: asyncio.BaseProtocol, transport: asyncio.Transport, patience_s: float
    ) -> None:
        self._protocol, self._transport, self._patience_s = protocol, transport, patience_s
        self._timer: asyncio.TimerHandle | None = None
        self.awaits_body = self.is_streaming = False
        self.restart()

    def restart(self) -> None:
        self._due_s = asyncio.get_running_loop().time() + self._patience_s
        self.resume()

    def resume(self) -> None:
        """A client that sends a byte at a time so gains nothing."""
        self.pause()
        self._timer = asyncio.get_running_loop().call_at(self._due_s, self.hang_up)

    def pause(self) -> None:
        if self._timer:
            self._timer.cancel()

    def hang_up(self) -> None:
        if self._transport.get_protocol() is self._protocol:  # and not a WebSocket's
            self._transport.abort()


class Connections:
    """Wraps an application, which must be served with this object's `protocol`."""

    def __init__(self, app: ASGIApp, idle_timeout_s: float) -> None:
        self._app = app
        deadlines = self._deadlines = dict[_Ends, _Deadline]()
        patience_s = min(idle_timeout_s, MAX_PATIENCE_S)

        class Protocol(H11Protocol):
            def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
                super().connection_made(transport)
                self._ends = _ends(*map(transport.get_extra_info, ("peername", "sockname")))
                deadlines[self._ends] = _Deadline(self, transport, patience_s)

            def connection_lost(self, exc: Exception | None) -> None:
                if deadline := deadlines.pop(self._ends, None):
                    deadline.pause()
                super().connection_lost(exc)

        self.protocol = cast(type[asyncio.Protocol], Protocol)

    def hang_up_on_half_requests(self) -> None:
        """A server that is stopping would otherwise wait for their bodies, and for streams to end."""
        for deadline in list(self._deadlines.values()):
            if deadline.awaits_body or deadline.is_streaming:
                deadline.hang_up()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        ends = _ends(scope.get("client"), scope.get("server"))
        if deadline := self._deadlines.get(ends):
            deadline.pause()
            if scope["type"] == "http":
                await self._serve(deadline, scope, receive, send)
                return
            del self._deadlines[ends]  # A WebSocket keeps its own time.
        await self._app(scope, receive, send)

    async def _serve(self, deadline: _Deadline, scope: Scope, receive: Receive, send: Send) -> None:
        answered = has_body = False

        async def receive_in_time() -> Message:
            nonlocal has_body
            deadline.awaits_body = is_timed = not has_body
            deadline.is_streaming = has_body  # A stream listens for its client to leave.
            if is_timed:
                deadline.resume()
            try:
                message = await receive()
            finally:
                deadline.awaits_body = deadline.is_streaming = False
                if is_timed:
                    deadline.pause()
            has_body = has_body or not message.get("more_body")
            return message

        async def send_in_time(message: Message) -> None:
            nonlocal answered
            answered = True
            deadline.restart()
            await send(message)
            if message["type"] == "http.response.start" or message.get("more_body"):
                deadline.pause()  # It is the client that waits now.

        try:
            await self._app(scope, receive_in_time, send_in_time)
        except asyncio.CancelledError:  # by a server that is stopping, which would log a traceback
            if not answered:
                await Refusal(Reason.UNAVAILABLE, "the server is stopping").response(scope)(
                    scope, receive, send
                )


def _ends(client: Any, server: Any) -> _Ends:
    return tuple(client or ())[:2], tuple(server or ())[:2]
