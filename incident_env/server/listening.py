"""Running the application on a port."""

import gc
import logging
import socket
import sys
from typing import Any, cast

import uvicorn
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from incident_env.errors import InputError
from incident_env.server.clients.tunnels import AS_A_TOKEN, KUBECTLS_PROTOCOL
from incident_env.server.connections import MAX_PATIENCE_S, Connections
from incident_env.server.origins import is_loopback
from incident_env.server.settings import SOCKET_CEILING_BYTES

SHUTDOWN_S = 10  # for requests under way
_BACKLOG = 2048  # connections that wait to be accepted
_ALLOCATIONS_PER_COLLECTION = 20_000
_SWITCH_INTERVAL_S = 0.0001


class _WebSockets(WebSocketsSansIOProtocol):
    """uvicorn's own, but for taking the handshake of `kubectl port-forward`, which comes in one piece."""

    _has_begun = False

    def data_received(self, data: bytes) -> None:
        if not self._has_begun:
            data, self._has_begun = data.replace(KUBECTLS_PROTOCOL.encode(), AS_A_TOKEN.encode()), True
        super().data_received(data)


def listen(host: str, port: int) -> socket.socket:
    """Take the port here, since uvicorn would answer a failure with a log and an exit of its own."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}:{port}: {error}") from None
    # asyncio turns off Nagle's algorithm, which adds 40 ms to a reply, only if a socket names its protocol.
    return socket.socket(family, kind, protocol, bound.detach())


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_exposed(address: str, token: str | None) -> bool:
    """Whether anyone on the network could play."""
    return token is None and not is_loopback(address)


def dedicate_process() -> None:
    """Settings of the whole process, which is for one that only serves."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # At Python's own threshold, sessions in play count as old objects and keep setting off full collections.
    # Each of those walks all of Numba while every client waits.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    gc.freeze()
    # Short work lets go of the interpreter at each read, write and kernel. A thread with long work then keeps
    # it for this long, which by default is 5 ms.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)


def server_for(app: ASGIApp, idle_timeout_s: float = MAX_PATIENCE_S) -> uvicorn.Server:
    connections = Connections(cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, app))), idle_timeout_s)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            connections.hang_up_on_half_requests()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        connections,
        http=connections.protocol,
        proxy_headers=False,  # They are read further in, since `connections` needs each real address.
        log_config=None,
        log_level="warning",
        access_log=False,  # it would hold session ids, which are credentials
        ws=_WebSockets,
        ws_max_size=SOCKET_CEILING_BYTES,
        ws_per_message_deflate=False,  # compressing a reply takes longer than simulating it
        ws_ping_timeout=None,  # Pings keep a proxy from hanging up, but a busy client may not answer them.
        timeout_graceful_shutdown=SHUTDOWN_S,
    )
    return Server(config)
