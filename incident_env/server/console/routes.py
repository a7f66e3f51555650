"""The console's pages, and the little that Play needs beyond the routes of any agent."""

from fastapi import APIRouter, Request, Response

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import Catalog, open_catalog
from incident_env.console.json_values import Json
from incident_env.console.pages import MEDIA_TYPES, POLICY, static_files
from incident_env.console.replay.episodes import view_of
from incident_env.console.replay.story import story_of
from incident_env.console.workbench import missing_extra
from incident_env.episode.trajectories import parse_record
from incident_env.server.console.access import why_locked
from incident_env.server.console.calendar import calendar_routes
from incident_env.server.console.records import record_routes
from incident_env.server.console.worker import ConsoleWorker
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.routes.http import SessionId
from incident_env.server.sessions.registry import Sessions


def console_routes(sessions: Sessions) -> APIRouter:
    router, settings = APIRouter(tags=["console"]), sessions.settings
    worker = ConsoleWorker(settings)
    catalog = open_catalog(settings.catalog)
    framers = " ".join(["'self'", *(f"{host}:*" for host in settings.allowed_hosts)])
    headers = {
        "Content-Security-Policy": f"{POLICY}; script-src 'self'; style-src 'self'; connect-src 'self'; "
        f"frame-ancestors {framers}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-cache",
    }

    @router.api_route("/static/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    async def static(name: str) -> Response:
        if not (path := static_files().get(name)):
            raise Refusal(Reason.UNKNOWN_SESSION, "the console has no such file")
        return Response(path.read_bytes(), headers=headers, media_type=MEDIA_TYPES[path.suffix])

    @router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return await static("console.html")

    @router.get("/console/about")
    async def about(request: Request) -> Response:
        """What the console may offer. Routes under /console are its own, and may change."""
        state = {"locked": why_locked(request, settings), "missing_extra": missing_extra()}
        return await worker.answer(lambda: state | _manual(catalog))

    @router.get("/console/debriefing")
    async def debriefing(session_id: SessionId = "") -> Response:
        """A finished episode with its story. It is made from /record, and so withholds the same."""
        line = sessions.finished(session_id).record_json

        def told() -> Json:
            record = parse_record(line.decode())
            return view_of(record, catalog) | {"story": story_of(record, settings.catalog)}

        return await worker.answer(told)

    router.include_router(record_routes(sessions, worker))
    router.include_router(calendar_routes(sessions, worker))
    return router


def _manual(catalog: Catalog) -> Json:
    """What a model's manual tells it too, and the choices of a reset."""
    return {
        "actions": {
            name: {field: getattr(action, field) for field in ("role", "summary", "kinds", "surveys")}
            for name, action in ACTION_TYPES.items()
        },
        "fault_types": {each.name: f"{each.summary} {each.signature}" for each in catalog.mechanisms()},
        "generated_tasks": [task.id for task in catalog.tasks() if task.recipe],
        "raw_tasks": [task.id for task in catalog.tasks() if task.raw],
        "topologies": list(catalog.files()["topology"]),
    }
