"""Sharing one port among several processes. A connection itself changes hands, so nothing is relayed.

The first process accepts every connection, peeks at its first line, and sends it down a channel. At the other
end of each channel is an ordinary uvicorn server, to which the channel looks like a listening socket.
"""

import asyncio
import logging
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle
from typing import Any

_MAX_LINE_BYTES = 2**13
# The socket of an `exec` or a forwarded port, in a session whose id begins with the number of its worker.
_TO_A_POD = re.compile(
    rb"GET /k8s/([0-9]{1,4})-\w+/api/v1/namespaces/[^/]+/pods/[^/]+/(?:exec|attach|portforward)[? ]"
)
_RETRY_S = 0.01  # after the first process's channel was found full
_OUT_OF_FILES_S = 1.0

_log = logging.getLogger(__name__)


class ChannelListener(socket.socket):
    """Accepts the connections that come down a channel, and calls `on_end` when the other end closes."""

    def __init__(self, channel: socket.socket, on_end: Callable[[], None]) -> None:
        super().__init__(fileno=channel.detach())
        self._on_end = on_end

    def listen(self, backlog: int = 0, /) -> None:
        """A channel is connected already."""

    def accept(self) -> tuple[socket.socket, Any]:
        is_open, connections, _, _ = socket.recv_fds(self, 1, 1)
        if not is_open:
            self._on_end()
        if not connections:  # There is also none if this process may open no more files.
            raise BlockingIOError
        return socket.socket(fileno=connections[0]), None


class Handover:
    """Gives WebSockets to each channel in turn, and everything else to the first process's own."""

    def __init__(self, own: socket.socket, others: Sequence[socket.socket], patience_s: float) -> None:
        self._own = own
        self._by_number = dict(enumerate(others, 1))
        self._in_turn = cycle([*others, own])
        self._patience_s = patience_s  # for a connection that sends nothing
        for channel in (own, *others):
            channel.setblocking(False)

    async def serve(self, listener: socket.socket) -> None:
        """Until it is cancelled."""
        listener.setblocking(False)
        async with asyncio.TaskGroup() as waiting:
            while True:
                try:
                    connection, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError as error:
                    _log.error("a connection could not be accepted: %s", error)
                    await asyncio.sleep(_OUT_OF_FILES_S)
                else:
                    waiting.create_task(self._hand_over(connection))

    async def _hand_over(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):  # This closes only our copy.
            async with asyncio.timeout(self._patience_s):
                start = await _peek(connection)
                owner = self._by_number.get(int(named[1])) if (named := _TO_A_POD.match(start)) else None
                if owner and _sent(connection, owner):
                    return
                shared = _is_shared(start)
                # A worker that has died, or is far behind, misses its turn.
                while not _sent(connection, channel := next(self._in_turn) if shared else self._own):
                    if channel is self._own:
                        await asyncio.sleep(_RETRY_S)


def _is_shared(start: bytes) -> bool:
    """A socket that names an MCP client stays in the first process, which holds all of those."""
    line, is_whole, _ = start.partition(b"\r\n")
    return bool(is_whole) and line.startswith((b"GET /ws ", b"GET /ws?")) and b"session_id=" not in line


async def _peek(connection: socket.socket) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(connection)
    return connection.recv(_MAX_LINE_BYTES, socket.MSG_PEEK)


def _sent(connection: socket.socket, channel: socket.socket) -> bool:
    try:
        socket.send_fds(channel, [b"."], [connection.fileno()])
    except OSError:
        return False
    return True
