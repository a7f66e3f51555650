"""Playing over OpenEnv's WebSocket: one episode at a time, and one answer to each message."""

import asyncio
import logging
from contextlib import suppress

import orjson
from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from incident_env.server.reading import as_object, pace, read_frame
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.registry import Sessions

_GOODBYE_S = 5  # the most that is spent on closing a socket whose client has stopped reading
_CLOSED = (WebSocketDisconnect, RuntimeError)  # what a send raises, by which side closed the socket

_log = logging.getLogger(__name__)


def socket_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter()
    # A socket that never resets holds no session, so sockets are counted too.
    conversations: set[_Conversation] = set()

    @router.websocket("/ws")
    async def ws(socket: WebSocket) -> None:
        await socket.accept()
        if len(conversations) >= sessions.settings.max_sessions:
            full = Refusal(Reason.FULL, f"all {len(conversations)} sockets are in use: try again later")
            await _hang_up(socket, full)
            return
        conversation = _Conversation(socket, sessions)
        conversations.add(conversation)
        try:
            # In a task of its own, or every message would wake some twenty layers of routing around it.
            last_word = await asyncio.create_task(conversation.hold())
        finally:
            conversations.remove(conversation)
            sessions.abandon(conversation.session_id)
        await _hang_up(socket, last_word)

    return router


class _Conversation:
    def __init__(self, socket: WebSocket, sessions: Sessions) -> None:
        self._socket = socket
        self._sessions = sessions
        self.session_id: str | None = None

    async def hold(self) -> Refusal | None:
        """Answer messages until the client leaves, or until there is a reason to send it away."""
        idle_s = self._sessions.settings.idle_timeout_s
        try:
            async with asyncio.timeout(idle_s) as idle:
                while (event := await self._socket.receive())["type"] == "websocket.receive":
                    idle.reschedule(None)  # Waiting for the server is not the client's idleness.
                    if (answer := await self._answer(event.get("text"))) is None:
                        return None
                    idle.reschedule(asyncio.get_running_loop().time() + idle_s)
                    await self._socket.send_text(answer)
                    await asyncio.sleep(0)  # Otherwise a client that sends without pause would keep the loop.
            if event.get("code") == status.WS_1009_MESSAGE_TOO_BIG:
                self.session_id = None  # the transport hung up, not the client, who can go on over HTTP
        except TimeoutError:
            return Refusal(Reason.IDLE, f"the socket lay idle for {idle_s:g} s: connect again and reset")
        except Refusal as full:
            return full
        except _CLOSED:
            pass
        return None

    async def _answer(self, text: str | None) -> str | None:
        await pace(len(text or ""))
        try:
            return await self._obey(read_frame(text, self._sessions.settings.max_message_bytes))
        except Refusal as refusal:
            if refusal.reason is Reason.FULL:  # OpenEnv's clients expect this one to close the socket
                raise
            return refusal.frame()
        except Exception:
            _log.exception("a message could not be answered")
            return Refusal(Reason.BROKEN, "the server failed; its log says why").frame()

    async def _obey(self, value: object) -> str | None:
        """The frame that answers a message, or None to close the socket."""
        message = as_object(value, "a message")
        data = message.get("data")
        match message.get("type"):
            case "step":
                return _frame("observation", await self._sessions.step(self._current(), data))
            case "reset":
                fields = {} if data is None else as_object(data, "a reset's data")
                reply = await self._sessions.reset(fields, replacing=self.session_id)
                self.session_id = reply["session_id"]
                self._sessions.mcp_clients.attach(
                    self._socket.query_params.get("session_id", ""), self.session_id
                )
                return _frame("observation", reply)
            case "state":
                return _frame("state", self._sessions.state(self._current()))
            case "close":
                return None
            case _:
                raise Refusal(Reason.UNKNOWN_TYPE, "a message's type must be reset, step, state or close")

    def _current(self) -> str:
        # OpenEnv's client reconnects silently, so starting an episode here would hide that it lost one.
        if self.session_id is None:
            raise Refusal(Reason.NO_SESSION, 'this socket has no episode: send {"type": "reset"} first')
        return self.session_id


def _frame(kind: str, data: object) -> str:
    return orjson.dumps({"type": kind, "data": data}).decode()


async def _hang_up(socket: WebSocket, last_word: Refusal | None) -> None:
    with suppress(TimeoutError, *_CLOSED):
        async with asyncio.timeout(_GOODBYE_S):
            if last_word is not None:
                await socket.send_text(last_word.frame())
            await socket.close()
