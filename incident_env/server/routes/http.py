"""Playing over HTTP. Unlike OpenEnv's reference server, these routes keep an episode between requests."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from incident_env.episode.actions import IncidentAction
from incident_env.episode.records import Record
from incident_env.server.messages import Fork, Grade, IncidentState, Reply
from incident_env.server.reading import as_object, read_body
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.registry import Sessions
from incident_env.server.sessions.reset import ResetRequest

SessionId = Annotated[str, Query(description="As `POST /reset` gave it.")]

_STEP_SCHEMA = {
    "type": "object",
    "description": "The action's fields may also stand beside `session_id`, with no `action`.",
    "properties": {"session_id": {"type": "string"}, "action": IncidentAction.model_json_schema()},
    "required": ["session_id"],
}
_FORK_SCHEMA = {
    "type": "object",
    "properties": {"session_id": {"type": "string"}},
    "required": ["session_id"],
}


def http_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter()

    async def read_fields(request: Request) -> dict[str, Any]:
        return as_object(await read_body(request, sessions.settings.max_message_bytes), "the body")

    async def settled(session_id: str) -> str:
        await sessions.settle(_required(session_id))
        return session_id

    @router.post("/reset", response_model=Reply, openapi_extra=_takes(ResetRequest.model_json_schema()))
    async def reset(request: Request) -> Response:
        """Start an episode in a new session."""
        return _json(to_json(await sessions.reset(await read_fields(request))))

    @router.post("/step", response_model=Reply, openapi_extra=_takes(_STEP_SCHEMA))
    async def step(request: Request) -> Response:
        """Take one action. A bad one is answered by an observation, and costs a step."""
        fields = await read_fields(request)
        session_id = _required(fields.pop("session_id", None) or request.query_params.get("session_id"))
        action = fields if "action_type" in fields else fields.get("action", fields)
        return _json(to_json(await sessions.step(session_id, action)))

    @router.post("/fork", response_model=Fork, openapi_extra=_takes(_FORK_SCHEMA))
    async def fork(request: Request) -> Response:
        """Copy an episode of the train split, as it stands, into a new session."""
        fields = await read_fields(request)
        session_id = _required(fields.get("session_id") or request.query_params.get("session_id"))
        return _json(to_json(await sessions.fork(await settled(session_id))))

    @router.get("/state", response_model=IncidentState)
    async def state(session_id: SessionId = "") -> Response:
        """An episode's progress."""
        return _json(to_json(sessions.state(await settled(session_id))))

    @router.get("/grade", response_model=Grade)
    async def grade(session_id: SessionId = "") -> Response:
        """A finished episode's result."""
        return _json(to_json(sessions.finished(await settled(session_id)).grade))

    @router.get("/record", response_model=Record)
    async def record(session_id: SessionId = "") -> Response:
        """A finished episode as a line of a trajectory file."""
        return _json(sessions.finished(await settled(session_id)).record_json)

    @router.delete("/session", status_code=204)
    async def delete(session_id: SessionId = "") -> None:
        """Free a session. An unfinished episode is recorded only if it is of a private test set."""
        await sessions.delete(await settled(session_id))

    return router


def _required(session_id: object) -> str:
    if not (session_id and isinstance(session_id, str)):
        raise Refusal(Reason.NO_SESSION, "send the `session_id` that POST /reset gives, as a string")
    return session_id


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    """Describe a body that the route reads itself. FastAPI would read one of any size."""
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")
