"""Forwarded ports. What comes down one is read as HTTP, and each request is put to the episode."""

from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import unquote

import h11
from starlette.websockets import WebSocket

from incident_env.backends.web import Request, forwarded
from incident_env.server.clients.channels import Ask, message_of, next_frame
from incident_env.server.clients.spdy import Opened, Spdy
from incident_env.server.refusal import Refusal

KUBECTLS_PROTOCOL = "SPDY/3.1+portforward.k8s.io"
# The WebSocket library refuses a slash in a protocol's name, so the server reads this in its place.
AS_A_TOKEN = KUBECTLS_PROTOCOL.replace("/", "-")
PROTOCOLS = {AS_A_TOKEN: KUBECTLS_PROTOCOL, "v4.channel.k8s.io": "v4.channel.k8s.io"}
MAX_CONNECTIONS = 64  # in one tunnel at a time

_STATUS = b'{"kind": "Status"'  # how the API's own refusal begins, unlike an answer from the pod


class _Broken(Exception):
    """Why a connection cannot go on."""


class _Connection:
    """From the client's machine to one port of the pod."""

    def __init__(self, pod: tuple[str, str], port: str, ask: Ask, max_bytes: int) -> None:
        self._pod, self._port, self._ask, self._max_bytes = pod, port, ask, max_bytes
        self._http = h11.Connection(h11.SERVER)
        self._head: h11.Request | None = None
        self._body = b""

    @property
    def is_over(self) -> bool:
        return self._http.our_state is h11.MUST_CLOSE

    async def answers(self, data: bytes) -> AsyncIterator[bytes]:
        """One at a time, since a message may hold thousands of requests whose answers are large."""
        if not data:  # which h11 would take for the end
            return
        self._http.receive_data(data)
        try:
            while not self.is_over and (event := self._http.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.Request):
                    self._head, self._body = event, b""
                elif isinstance(event, h11.Data) and len(self._body) + len(event.data) <= self._max_bytes:
                    self._body += event.data
                elif isinstance(event, h11.EndOfMessage):
                    yield await self._respond()
                else:
                    raise _Broken(f"a request may have at most {self._max_bytes} bytes")
        except h11.ProtocolError:
            raise _Broken(
                "only HTTP is supported on a forwarded port: use `exec` for other clients"
            ) from None
        except Refusal as refusal:
            raise _Broken(str(refusal)) from None

    async def _respond(self) -> bytes:
        assert self._head
        method, headers = self._head.method.decode(), dict(self._head.headers)
        path, _, query = self._head.target.decode(errors="replace").partition("?")
        about = (headers.get(name, b"").decode("latin-1") for name in (b"content-type", b"accept"))
        request = Request(method, unquote(path), query, self._body.decode(errors="replace"), *about)
        answer = await self._ask(forwarded(self._pod, self._port, request))
        if answer.body.startswith(_STATUS):
            raise _Broken(message_of(answer))
        fields = [("Content-Type", answer.content_type), ("Content-Length", str(len(answer.body)))]
        head = h11.Response(
            status_code=answer.status, headers=fields, reason=HTTPStatus(answer.status).phrase
        )
        parts = head, h11.Data(answer.body * (method != "HEAD")), h11.EndOfMessage()
        sent = b"".join(self._http.send(each) or b"" for each in parts)
        if not self.is_over:
            self._http.start_next_cycle()
        return sent


async def forward_for_kubectl(socket: WebSocket, pod: tuple[str, str], ask: Ask, max_bytes: int) -> None:
    """Each connection is a stream for errors and then one for data, which share a request id."""
    spdy, errors = Spdy(), dict[str, int]()
    connections: dict[int, tuple[_Connection, int]] = {}  # with the stream for its errors
    while len(errors) + len(connections) <= MAX_CONNECTIONS:
        for event in spdy.receive(await next_frame(socket)):
            if isinstance(event, Opened):
                about = event.headers.get
                if about("streamtype") == "error":
                    errors[about("requestid", "")] = event.stream
                else:
                    connection = _Connection(pod, about("port", ""), ask, max_bytes)
                    connections[event.stream] = connection, errors.pop(about("requestid", ""), 0)
            elif event.stream in connections:
                (connection, error_stream), trouble = connections[event.stream], ""
                try:
                    async for answer in connection.answers(event.data):
                        spdy.send(event.stream, answer)
                        await socket.send_bytes(spdy.to_send())
                except _Broken as why:
                    trouble = f"error forwarding to pod {pod[1]}: {why}"
                if trouble or event.is_last or connection.is_over:
                    spdy.send(error_stream, trouble.encode(errors="replace"), is_last=True)
                    spdy.send(event.stream, b"", is_last=True)
                    del connections[event.stream]
        if data := spdy.to_send():
            await socket.send_bytes(data)


async def forward_by_channels(socket: WebSocket, pod: tuple[str, str], ask: Ask, max_bytes: int) -> None:
    """The Python client's way: one connection to each port, with a channel for data and one for errors."""
    ports = [port for each in socket.query_params.getlist("ports") for port in each.split(",")]
    if not 0 < len(ports) <= MAX_CONNECTIONS or not all(
        each.isdecimal() and int(each) < 2**16 for each in ports
    ):
        raise ValueError("ports")
    connections = {2 * place: _Connection(pod, port, ask, max_bytes) for place, port in enumerate(ports)}
    for channel in range(2 * len(ports)):
        await socket.send_bytes(bytes([channel]) + int(ports[channel // 2]).to_bytes(2, "little"))
    while connections:
        frame = await next_frame(socket)
        if len(frame) > 1 and (connection := connections.get(channel := frame[0])):
            try:
                async for answer in connection.answers(frame[1:]):
                    await socket.send_bytes(bytes([channel]) + answer)
                if connection.is_over:
                    del connections[channel]
            except _Broken as why:
                await socket.send_bytes(bytes([channel + 1]) + str(why).encode(errors="replace"))
                del connections[channel]
