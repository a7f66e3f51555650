"""What is remembered of an MCP client for as long as it is connected, from one episode to the next."""

import asyncio
import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from cachetools import TTLCache

from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.reset import ResetRequest
from incident_env.server.settings import ServerSettings

_ID_BYTES = 16


@dataclass
class McpClient:
    fields: dict[str, Any] = field(default_factory=dict)  # of every reset: a person chose them, not the agent
    session_id: str | None = None  # of its latest episode
    started: int = 0  # episodes
    bound: bool = False  # to an episode that someone else started, and whose result is theirs to read
    starting: asyncio.Lock = field(default_factory=asyncio.Lock)

    @classmethod
    def of(cls, fields: dict[str, Any], settings: ServerSettings) -> Self:
        ResetRequest.read(fields).check(settings)
        return cls({name: value for name, value in fields.items() if value is not None})


class McpClients:
    def __init__(self, settings: ServerSettings, clock: Callable[[], float]) -> None:
        self._max_clients = settings.max_sessions
        self._clients: TTLCache[str, McpClient] = TTLCache(math.inf, settings.idle_timeout_s, clock)

    def add(self, client: McpClient) -> str:
        if len(self._clients) >= self._max_clients:
            raise Refusal(Reason.FULL, f"all {self._max_clients} MCP sessions are in use: try again later")
        client_id = secrets.token_hex(_ID_BYTES)
        self._clients[client_id] = client
        return client_id

    def find(self, client_id: str) -> McpClient | None:
        """Also restarts its idle time."""
        if client := self._clients.get(client_id):
            self._clients[client_id] = client
        return client

    def remove(self, client_id: str) -> McpClient | None:
        return self._clients.pop(client_id, None)

    def attach(self, client_id: str, session_id: str) -> None:
        """OpenEnv's MCP client resets on a WebSocket, and then calls its tools over HTTP."""
        if client := self.find(client_id):
            client.session_id = session_id
