"""A session's cluster, for the real kubectl and for the clients of its monitoring."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from fastapi import APIRouter, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import StreamingResponse
from starlette.requests import HTTPConnection

from incident_env.backends import web
from incident_env.server.clients import channels, tunnels
from incident_env.server.clients.messages import KUBERNETES_API, Answer, Asked
from incident_env.server.episodes.placement import Kind
from incident_env.server.episodes.served import ServedEpisode
from incident_env.server.reading import read_bytes
from incident_env.server.refusal import CLUSTER_APIS, KUBERNETES, Reason, Refusal, api_of
from incident_env.server.sessions.registry import Sessions

LAST_COMMAND_S = 5.0  # of silence, after which the command on an episode's last step is taken to be over
# Between a stream's answers. A client that has what it was waiting for leaves within it, and no time passes.
STREAM_PAUSE_S = 0.5
MAX_STREAMS = 256  # and sockets, of one session

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
_POD = f"/{KUBERNETES}/{{session_id}}/api/v1/namespaces/{{namespace}}/pods/{{name}}"
_GONE = (WebSocketDisconnect, ConnectionError, RuntimeError, TimeoutError)


def cluster_routes(sessions: Sessions) -> APIRouter:
    router, routes = APIRouter(include_in_schema=False), _Routes(sessions)
    for name in CLUSTER_APIS:
        router.add_api_route(f"/{name}/{{session_id}}/{{path:path}}", routes.ask, methods=_METHODS)
    router.add_api_websocket_route(f"{_POD}/{{way}}", routes.connect)
    return router


class _Routes:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions, self._max_bytes = sessions, sessions.settings.max_message_bytes
        self._last_steps: dict[str, asyncio.Task[None]] = {}
        self._streams = Counter[str]()

    async def ask(self, session_id: str, path: str, request: Request) -> Response:
        body = await read_bytes(request, self._max_bytes)
        self._check_cluster(session_id)
        if request.headers.get("upgrade", "").upper().startswith("SPDY"):
            raise Refusal(Reason.INVALID, "only WebSockets are served here, which kubectl uses from 1.31 on")
        # kubectl sends some objects as protocol buffers.
        asked = _asked(request, request.method, f"/{path}", body.decode(errors="surrogateescape"))
        answer = await self._answer(session_id, asked)
        if answer.rest:
            return StreamingResponse(self._rest(session_id, answer), media_type=answer.content_type)
        return Response(answer.body, answer.status, media_type=answer.content_type)

    async def connect(self, socket: WebSocket, session_id: str, namespace: str, name: str, way: str) -> None:
        """`exec` and `port-forward`. `attach` is refused in the words of the API."""
        self._check_cluster(session_id)
        if way not in ("exec", "attach", "portforward"):
            raise Refusal(Reason.INVALID, "only `exec` and `portforward` are served over a WebSocket")
        asked = _asked(socket, "POST", f"/api/v1/namespaces/{namespace}/pods/{name}/{way}", "")
        protocols = tunnels.PROTOCOLS if way == "portforward" else channels.PROTOCOLS
        protocol = next((protocols[each] for each in protocols if each in socket.scope["subprotocols"]), None)

        async def ask(request: web.Request) -> Answer:
            idle.reschedule(asyncio.get_running_loop().time() + self._sessions.settings.idle_timeout_s)
            request = request._replace(impersonate=asked.request.impersonate)
            sent = asked._replace(command="", verb="") if way == "portforward" else asked
            return await self._answer(session_id, sent._replace(request=request))

        with self._stream(session_id), suppress(*_GONE):
            async with asyncio.timeout(self._sessions.settings.idle_timeout_s) as idle:
                await socket.accept(protocol)
                if way != "portforward":
                    await channels.run_program(socket, asked.request, ask, self._max_bytes)
                else:
                    is_kubectl = tunnels.AS_A_TOKEN in socket.scope["subprotocols"]
                    forward = tunnels.forward_for_kubectl if is_kubectl else tunnels.forward_by_channels
                    with suppress(ValueError):  # The client has broken the protocol.
                        await forward(socket, (namespace, name), ask, self._max_bytes)
                await socket.close()

    def _check_cluster(self, session_id: str) -> None:
        if self._sessions.playing(session_id).kind is not Kind.SHELL:
            raise Refusal(Reason.OUT_OF_TURN, 'this episode has no cluster: reset with "interface": "shell"')

    async def _answer(self, session_id: str, asked: Asked) -> Answer:
        session = self._sessions.playing(session_id)
        answer = await self._sessions.call(session_id, ServedEpisode.answer, asked)
        if session.steps == session.max_steps - 1:
            if earlier := self._last_steps.get(session_id):
                earlier.cancel()
            self._last_steps[session_id] = asyncio.create_task(self._settle_after_silence(session_id))
        return answer

    async def _settle_after_silence(self, session_id: str) -> None:
        """kubectl never says that it has done, and no later command may come to end the episode."""
        await asyncio.sleep(LAST_COMMAND_S)
        del self._last_steps[session_id]
        await self._sessions.settle(session_id)

    async def _rest(self, session_id: str, answer: Answer) -> AsyncIterator[bytes]:
        """It ends with the session. One too many ends after its first answer, as a watch may at any time."""
        if answer.body:
            yield answer.body
        with suppress(Refusal), self._stream(session_id):
            while answer.rest:
                await asyncio.sleep(STREAM_PAUSE_S)
                # A client that hangs up must not free the session's lock while the episode is at work.
                answer = await asyncio.shield(self._more(session_id, answer))
                if answer.body:
                    yield answer.body

    async def _more(self, session_id: str, answer: Answer) -> Answer:
        assert answer.rest
        try:
            return await self._sessions.call(session_id, ServedEpisode.more, answer.rest)
        except Refusal:
            return Answer(b"")

    @contextmanager
    def _stream(self, session_id: str) -> Iterator[None]:
        if self._streams[session_id] >= MAX_STREAMS:
            raise Refusal(Reason.FULL, f"a session may hold at most {MAX_STREAMS} streams open")
        self._streams[session_id] += 1
        try:
            yield
        finally:
            self._streams -= Counter([session_id])


def _asked(connection: HTTPConnection, method: str, path: str, body: str) -> Asked:
    api, header = api_of(connection.scope), connection.headers.get
    query = connection.scope["query_string"].decode(errors="replace")
    acts_as = "\n".join([header("impersonate-user", ""), *connection.headers.getlist("impersonate-group")])
    request = web.Request(
        method, path, query, body, header("content-type", ""), header("accept", ""), acts_as
    )
    if api != KUBERNETES:
        return Asked(api, request, header("user-agent", ""))
    about = (header(name, "") for name in ("user-agent", "kubectl-session", "kubectl-command"))
    return Asked(KUBERNETES_API, request, *about)
