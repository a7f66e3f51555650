"""Many WebSocket clients in one thread, each sending its next message when the last is answered.

Frames are made beforehand and read by their length alone. A client library takes as long over a message as an
echo server does, and would hold the baseline back.
"""

import selectors
import socket
import time
from collections.abc import Iterator
from typing import NamedTuple

from websockets.frames import Frame, Opcode

_HANDSHAKE = (
    b"GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
_PATIENCE_S = 300  # a first reset waits for the compiler


class Exchange(NamedTuple):
    frame: bytes
    expected: bytes  # a part of the answer
    steps: int  # that it counts as

    @classmethod
    def of(cls, text: str, expected: str, steps: int) -> "Exchange":
        return cls(Frame(Opcode.TEXT, text.encode()).serialize(mask=True), expected.encode(), steps)


class Client:
    def __init__(self, port: int, exchanges: Iterator[Exchange]) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), _PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.sendall(_HANDSHAKE)
        if not self.socket.recv(4096).startswith(b"HTTP/1.1 101"):
            raise ConnectionError("the server refused a socket")
        self.socket.settimeout(None)  # with one, Python polls before every call
        self._exchanges = exchanges
        self._unread = b""

    def ask(self) -> None:
        self.asked = next(self._exchanges)
        self.socket.sendall(self.asked.frame)

    def answered(self) -> bool:
        """Read what has come, and say whether the answer is whole."""
        if not (chunk := self.socket.recv(2**16)):
            raise ConnectionError("the server closed a socket")
        self._unread += chunk
        answered = False
        while len(unread := self._unread) >= 2:
            start = {126: 4, 127: 10}.get(unread[1], 2)
            end = start + (unread[1] if start == 2 else int.from_bytes(unread[2:start]))
            if len(unread) < end:
                break
            payload, self._unread = unread[start:end], unread[end:]
            if unread[0] & 0x0F == Opcode.PING:
                self.socket.sendall(Frame(Opcode.PONG, payload).serialize(mask=True))
            elif self.asked.expected in payload:
                answered = True
            else:
                raise ValueError(f"expected {self.asked.expected!r} in {payload[:300]!r}")
        return answered


def answer(client: Client) -> None:
    """Send a client's next message, and wait for the whole answer."""
    client.ask()
    while not client.answered():
        pass


def play(clients: list[Client], seconds: float) -> int:
    """Keep every client busy for a while, wait for the last answers, and return the steps taken."""
    steps, busy, ends_s = 0, len(clients), time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        for client in clients:
            selector.register(client.socket, selectors.EVENT_READ, client)
            client.ask()
        while busy:
            if not (ready := selector.select(_PATIENCE_S)):
                raise TimeoutError("the server stopped answering")
            goes_on = time.monotonic() < ends_s
            for key, _ in ready:
                if key.data.answered():
                    steps += key.data.asked.steps
                    if goes_on:
                        key.data.ask()
                    else:
                        busy -= 1
    return steps
