"""A session's cluster, for the real kubectl and for the clients of its monitoring."""

import asyncio
import time

from fastapi import APIRouter, Request, Response

from incident_env.backends import web
from incident_env.server.episodes.placement import Kind
from incident_env.server.episodes.served import ServedEpisode
from incident_env.server.reading import read_bytes
from incident_env.server.refusal import CLUSTER_APIS, KUBERNETES, Reason, Refusal, api_of
from incident_env.server.sessions.registry import Sessions

LAST_COMMAND_S = 5.0  # of silence, after which the command on an episode's last step is taken to be over

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


def cluster_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    last_steps: dict[str, asyncio.Task[None]] = {}

    async def ask(session_id: str, path: str, request: Request) -> Response:
        api = "kubernetes" if api_of(request.scope) == KUBERNETES else api_of(request.scope)
        body = await read_bytes(request, sessions.settings.max_message_bytes)
        session, header = sessions.playing(session_id), request.headers.get
        if session.kind is not Kind.SHELL:
            raise Refusal(Reason.OUT_OF_TURN, 'this episode has no cluster: reset with "interface": "shell"')
        query = request.scope["query_string"].decode(errors="replace")
        if api != "kubernetes":  # whose clients ask about times on our clock, which is not the episode's
            query = f"{query}&client_time={int(time.time())}".removeprefix("&")
        asked = web.Request(
            request.method,
            f"/{path}",
            query,
            body.decode(errors="surrogateescape"),  # kubectl sends some objects as protocol buffers
            header("content-type", ""),
            header("accept", ""),
            header("impersonate-user", ""),
        )
        command = header("kubectl-session") if api == "kubernetes" else None
        answer = await sessions.call(session_id, ServedEpisode.answer, api, asked, command)
        if session.steps == session.max_steps - 1:
            if earlier := last_steps.get(session_id):
                earlier.cancel()
            last_steps[session_id] = asyncio.create_task(settle_after_silence(session_id))
        return Response(answer.body, answer.status, media_type=answer.content_type)

    async def settle_after_silence(session_id: str) -> None:
        """kubectl never says that it has done, and no later command may come to end the episode."""
        await asyncio.sleep(LAST_COMMAND_S)
        del last_steps[session_id]
        await sessions.settle(session_id)

    for name in CLUSTER_APIS:
        router.add_api_route(f"/{name}/{{session_id}}/{{path:path}}", ask, methods=_METHODS)
    return router
