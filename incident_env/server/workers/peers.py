"""The other processes of `serve --workers`, as the first sees them. It alone is asked anything over HTTP."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

import httpx
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from incident_env.server.refusal import Reason, Refusal

_TIMEOUT_S = 60
_HEALTH_TIMEOUT_S = 2
_KEEP_ALIVE_S = 2  # less than uvicorn's 5, or a request could meet a closing connection
_PASSED_ON = (
    *(b"accept", b"content-type", b"user-agent", b"mcp-protocol-version"),
    *(b"kubectl-session", b"kubectl-command", b"impersonate-user", b"impersonate-group"),
)
_PASSED_BACK = ("content-type", "warning")


class Elsewhere(Exception):
    """The session that a request names lives in another process."""

    def __init__(self, url: str) -> None:
        self.url = url


class Peers:
    def __init__(self, urls: Mapping[str, str], token: str | None) -> None:
        self._urls = urls  # by the letters that their sessions' ids begin with
        self.http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=_TIMEOUT_S,
            limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_S),
            trust_env=False,
        )

    def pass_on(self, session_id: str) -> None:
        """Have the request that is being served answered by the session's own process, if that is another."""
        for prefix, url in self._urls.items():
            if session_id.startswith(prefix):
                raise Elsewhere(url)

    async def are_ready(self) -> bool:
        """Those that have died are left out, since the others take their share."""

        async def ask(url: str) -> bool:
            try:
                return (await self.http.get(f"{url}/health", timeout=_HEALTH_TIMEOUT_S)).is_success
            except httpx.HTTPError as error:
                return not isinstance(error, httpx.TimeoutException)

        return all(await asyncio.gather(*map(ask, self._urls.values())))

    async def metadata(self) -> list[dict[str, Any]]:
        """Of those that are alive."""

        async def ask(url: str) -> Any:
            with suppress(httpx.HTTPError):
                return (await self.http.get(f"{url}/metadata")).raise_for_status().json()

        return [about for about in await asyncio.gather(*map(ask, self._urls.values())) if about]


class Forward:
    """Lets a route read a request as usual, and sends it on if the route finds that it is `Elsewhere`."""

    def __init__(self, app: ASGIApp, peers: Peers) -> None:
        self._app = app
        self._peers = peers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()

        async def overhear() -> Message:
            message = await receive()
            body.extend(message.get("body", b""))
            return message

        try:
            await self._app(scope, overhear if scope["type"] == "http" else receive, send)
        except Elsewhere as elsewhere:
            response = await self._ask(elsewhere.url, scope, bytes(body))
            await response(scope, receive, send)

    async def _ask(self, url: str, scope: Scope, body: bytes) -> Response:
        # As the request line had it, which httpx would otherwise normalise or refuse.
        target = {"target": scope["raw_path"] + b"?" + scope["query_string"]}
        headers = [(name, value) for name, value in scope["headers"] if name in _PASSED_ON]
        http, timeout = self._peers.http, httpx.Timeout(_TIMEOUT_S, read=None)  # A watch may be long silent.
        try:
            asked = http.build_request(
                scope.get("method", "GET"),
                url,
                headers=headers,
                content=body,
                extensions=target,
                timeout=timeout,
            )
            async with asyncio.timeout(_TIMEOUT_S):
                answer = await http.send(asked, stream=True)
                content = None if "transfer-encoding" in answer.headers else await answer.aread()
        except (httpx.HTTPError, TimeoutError):
            cause = "the worker that held this session does not answer: reset to start another"
            return Refusal(Reason.UNKNOWN_SESSION, cause).response(scope)
        passed_back = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
        if content is None:
            return StreamingResponse(_relayed(answer), answer.status_code, passed_back)
        return Response(content, answer.status_code, passed_back)


async def _relayed(answer: httpx.Response) -> AsyncIterator[bytes]:
    try:
        with suppress(httpx.HTTPError):
            async for chunk in answer.aiter_bytes():
                yield chunk
    finally:
        await asyncio.shield(answer.aclose())
