"""What a server says about itself. None of it waits for the kernels."""

from importlib import metadata
from typing import Any

from fastapi import APIRouter, Response
from pydantic import TypeAdapter

from incident_env.catalog.loader import open_catalog
from incident_env.episode.actions import IncidentAction
from incident_env.server.messages import IncidentObservation, IncidentState, TaskList
from incident_env.server.refusal import Reason
from incident_env.server.sessions.registry import Sessions
from incident_env.server.settings import MAX_DEPTH, MAX_VALUES
from incident_env.version import WORLD_VERSION

NAME = "incident-env"

_LIMITS = {"max_sessions", "max_finished_mb", "max_message_kb", "idle_timeout_s"}


def about_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter()
    settings = sessions.settings
    catalog = open_catalog(settings.catalog)
    catalog_digest = catalog.digest()
    package = metadata.metadata(NAME)

    @router.get("/health", responses={503: {"description": "The simulator is starting, or failed to."}})
    async def health(response: Response) -> dict[str, str]:
        """Whether a reset would be answered now. It needs no token."""
        if sessions.get_ready() and (not sessions.peers or await sessions.peers.are_ready()):
            return {"status": "healthy"}
        response.status_code = Reason.UNAVAILABLE.status
        return {"status": "failed" if sessions.warmup.failed else "starting"}

    @router.get("/metadata")
    async def describe() -> dict[str, Any]:
        """The server's versions, its limits and its load."""
        peers = await sessions.peers.metadata() if sessions.peers else []
        counts = sessions.counts()
        return {
            "name": NAME,
            "description": package["Summary"],
            "version": package["Version"],
            "world_version": WORLD_VERSION,
            "catalog_digest": catalog_digest,
            "private_test_set": settings.salt is not None,
            "limits": settings.model_dump(include=_LIMITS)
            | {"max_depth": MAX_DEPTH, "max_values": MAX_VALUES},
            "compiled": sessions.warmup.over and all(peer["compiled"] for peer in peers),
            "workers": 1 + len(peers),
            "sessions": {
                kind: counts[kind] + sum(peer["sessions"][kind] for peer in peers) for kind in counts
            },
            "unrecorded_episodes": sessions.recorder.failures
            + sum(peer["unrecorded_episodes"] for peer in peers),
        }

    @router.get("/schema")
    async def schema() -> dict[str, Any]:
        """JSON schemas of an action, an observation and a state."""
        shapes = {"action": IncidentAction, "observation": IncidentObservation, "state": IncidentState}
        return {name: TypeAdapter(shape).json_schema() for name, shape in shapes.items()}

    @router.get("/tasks")
    async def tasks() -> TaskList:
        """The tasks that a reset may name."""
        return {
            "tasks": [
                {"task_id": task.id, "difficulty": task.difficulty, "max_steps": task.max_steps}
                for task in catalog.tasks()
            ]
        }

    return router
