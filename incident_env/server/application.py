"""Putting the server together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from incident_env.server import bearer, origins
from incident_env.server.console.routes import console_routes
from incident_env.server.mcp.routes import bound_mcp_routes, mcp_routes
from incident_env.server.refusal import Refusal
from incident_env.server.routes.about import NAME, about_routes
from incident_env.server.routes.cluster import cluster_routes
from incident_env.server.routes.http import http_routes
from incident_env.server.routes.websocket import socket_routes
from incident_env.server.sessions.registry import Sessions
from incident_env.server.settings import ServerSettings
from incident_env.server.workers.peers import Forward

_OPENENV_API_VERSION = "1.0.0"  # OpenEnv reads the version in /openapi.json as that of its own standard


def create_app(settings: ServerSettings) -> FastAPI:
    """An ASGI application with sessions of its own. A bad `catalog` raises `InputError`."""
    return app_of(Sessions(settings))


def app_of(sessions: Sessions) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sessions.warmup.start()
        sweeping = asyncio.create_task(sessions.sweep())
        yield
        sweeping.cancel()
        await sessions.close()

    # FastAPI's documentation pages are off because they load their scripts from another site.
    app = FastAPI(title=NAME, version=_OPENENV_API_VERSION, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.include_router(http_routes(sessions))
    app.include_router(socket_routes(sessions))
    app.include_router(about_routes(sessions))
    app.include_router(mcp_routes(sessions))
    app.include_router(console_routes(sessions))
    return for_agents(app, sessions)


def for_agents(app: FastAPI, sessions: Sessions) -> FastAPI:
    """Add the routes that act within one session, and the guards around all routes."""
    app.include_router(bound_mcp_routes(sessions))
    app.include_router(cluster_routes(sessions))

    @app.exception_handler(Refusal)
    async def refuse(request: Request, refusal: Refusal) -> Response:
        return refusal.response(request.scope)

    if sessions.peers is not None:
        app.add_middleware(Forward, peers=sessions.peers)
    app.add_middleware(_guarded, settings=sessions.settings)
    return app


def _guarded(app: ASGIApp, settings: ServerSettings) -> ASGIApp:
    """No route sees a request or a socket that comes from another site's page, or lacks the token."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] != "lifespan":
            local_address, _ = scope.get("server") or ("", None)
            foreign = origins.objection(Headers(scope=scope), local_address, settings.allowed_hosts)
            refusal = foreign or bearer.objection(scope, settings.token)
        await (refusal.response(scope) if refusal else app)(scope, receive, send)

    return guard
