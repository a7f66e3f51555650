"""An episode on a server, with the same face as one in this process."""

import functools
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from incident_env.episode.agent import Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.records import Record
from incident_env.errors import InputError
from incident_env.version import WORLD_VERSION

if TYPE_CHECKING:
    import httpx

_TIMEOUT_S = 180  # a server's first reset waits for its kernels to compile
_CONNECT_TIMEOUT_S = 10
_KEEP_ALIVE_S = 2  # less than uvicorn's 5, or a slow agent's step could meet a closing connection
_FULL_PATIENCE_S = 60
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Server:
    url: str
    token: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, url: str, token: str | None) -> Self:
        if not _is_plain_url(url := url.strip().rstrip("/")):
            raise InputError("--url must be like http://127.0.0.1:8000, with no password or query")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("the token holds a line break or another character that no token has")
        return cls(url, token or None)

    def has_private_test_set(self, catalog_digest: str) -> bool:
        """Also finds out, before anyone plays, whether this is a server that simulates our world."""
        about = self.call("GET", "/metadata")
        if "world_version" not in about:
            raise InputError(f"{self.url} is not an incident-env server")
        if about["world_version"] != WORLD_VERSION:
            raise InputError(f"{self.url} has world_version {about['world_version']}, not {WORLD_VERSION}")
        if about.get("catalog_digest") != catalog_digest:
            raise InputError(f"{self.url} has another catalogue: give the same --catalog here and there")
        return bool(about.get("private_test_set"))

    def call(self, method: str, route: str, body: object = None, session_id: str = "") -> dict[str, Any]:
        """Raises `InputError` for any failure: the run stops, and the same command resumes it."""
        import httpx

        patiently = Retrying(
            retry=retry_if_result(lambda response: response.status_code == httpx.codes.TOO_MANY_REQUESTS),
            wait=wait_fixed(0.5),
            stop=stop_after_delay(_FULL_PATIENCE_S),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        content = None if body is None else json.dumps(body)  # httpx's own JSON fails on a lone surrogate
        query = {"session_id": session_id} if session_id else None
        try:
            response = patiently(_client(self).request, method, route, content=content, params=query)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(f"cannot reach the server at {self.url}: {error}") from None
        return self._read(response, route)

    def _read(self, response: "httpx.Response", route: str) -> dict[str, Any]:
        if response.status_code == 401:
            problem = "refused the token" if self.token else "needs a token"
            raise InputError(f"{self.url} {problem}: give it with --token or INCIDENT_ENV_TOKEN")
        try:
            answer = response.json() if response.content else {}
        except ValueError:
            answer = None
        if response.is_success and isinstance(answer, dict):
            return answer
        detail = answer.get("detail") if isinstance(answer, dict) else None
        cause = str(detail or "is it an incident-env server?")[:300]
        raise InputError(f"{self.url} answered {route} with status {response.status_code}: {cause}")


class RemoteEpisode:
    def __init__(self, server: Server, arguments: Arguments, seed: int, agent: str) -> None:
        unsent = {"catalog", *arguments.unused_since_release()}  # An older server would refuse them.
        fields = arguments.model_dump(exclude=unsent, exclude_none=True)
        reply = server.call("POST", "/reset", fields | {"seed": seed, "agent": agent[:200]})
        self._server = server
        self._session_id: str = reply["session_id"]
        self.briefing = self._hear(reply)

    def step(self, action: object) -> Observation:
        return self._hear(
            self._server.call("POST", "/step", {"session_id": self._session_id, "action": action})
        )

    def record(self, agent: str, run_id: str, trial: int) -> Record:
        record = Record.model_validate(self._server.call("GET", "/record", session_id=self._session_id))
        return record.model_copy(update={"agent": agent, "run_id": run_id, "trial": trial})

    def close(self) -> None:
        with suppress(InputError):  # a session that cannot be freed expires
            self._server.call("DELETE", "/session", session_id=self._session_id)

    def _hear(self, reply: dict[str, Any]) -> Observation:
        observation = reply["observation"]
        self.steps: int = observation["step"]
        self.done: bool = reply["done"]
        return Observation(observation["message"], observation["data"], reply["reward"])


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        named = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return named and url.isprintable() and not ("@" in parts.netloc or parts.query or parts.fragment)


@functools.cache
def _client(server: Server) -> "httpx.Client":
    """One for each process, shared by its threads."""
    import httpx

    headers = {"Content-Type": "application/json"}
    return httpx.Client(
        base_url=server.url,
        headers=headers | ({"Authorization": f"Bearer {server.token}"} if server.token else {}),
        timeout=httpx.Timeout(_TIMEOUT_S, connect=_CONNECT_TIMEOUT_S),
        limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_S),
        # No proxy can reach this machine's loopback.
        trust_env=urlsplit(server.url).hostname not in _LOOPBACK,
    )
