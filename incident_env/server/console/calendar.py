"""The fault calendar, for the operator. The workbench is loaded on first use, off the event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from incident_env.server.console.worker import ConsoleWorker
from incident_env.server.reading import as_object, read_body, read_bytes
from incident_env.server.sessions.registry import Sessions

if TYPE_CHECKING:
    from incident_env.console.calendar.plans import Calendar

DATASETS = "datasets"  # the folder, beside the trajectory file

_Seconds = Annotated[float, Query(ge=0, le=1e9)]
_TAKES_A_PLAN: dict[str, Any] = {"requestBody": {"content": {"application/json": {"schema": {}}}}}


class _LazyCalendar:
    def __init__(self, sessions: Sessions) -> None:
        self._settings = sessions.settings

    @cached_property
    def calendar(self) -> "Calendar":
        from incident_env.console.calendar.plans import Calendar

        return Calendar(self._settings.trajectories.parent / DATASETS, self._settings.catalog)

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        yield
        if "calendar" in vars(self):
            await asyncio.to_thread(self.calendar.close)


def calendar_routes(sessions: Sessions, worker: ConsoleWorker) -> APIRouter:
    lazy, max_bytes = _LazyCalendar(sessions), sessions.settings.max_message_bytes
    guards = [Depends(worker.require_operator), Depends(worker.require_workbench)]
    router = APIRouter(prefix="/console", dependencies=guards, lifespan=lazy.lifespan)

    @router.get("/plans")
    async def plans() -> Response:
        """The plans, topologies and behaviours to choose from."""
        return await worker.answer(lambda: lazy.calendar.choices())

    @router.get("/plans/{name}")
    async def named(name: str) -> Response:
        """One of those plans, laid out."""
        return await worker.answer(lambda: lazy.calendar.named(name))

    @router.post("/plan", openapi_extra=_TAKES_A_PLAN)
    async def edited(request: Request) -> Response:
        """Check a plan's fields, and lay it out."""
        fields = as_object(await read_body(request, max_bytes, max_values=max_bytes), "a plan")
        return await worker.answer(lambda: lazy.calendar.edited(fields))

    @router.post("/plan/file", openapi_extra=_TAKES_A_PLAN)
    async def uploaded(request: Request) -> Response:
        """Likewise for the bytes of a plan's file, or of Chaos Mesh manifests."""
        content = await read_bytes(request, max_bytes)
        return await worker.answer(lambda: lazy.calendar.uploaded(content))

    @router.post("/dataset", openapi_extra=_TAKES_A_PLAN)
    async def generate(request: Request, format: str = "csv") -> Response:
        """Begin to generate a plan's dataset."""
        fields = as_object(await read_body(request, max_bytes, max_values=max_bytes), "a plan")
        await sessions.warmup.wait()
        return await worker.answer(lambda: lazy.calendar.generate(fields, format))

    @router.get("/dataset")
    async def status() -> Response:
        """How far the latest has come, or null."""
        return await worker.answer(lambda: lazy.calendar.status())

    @router.delete("/dataset")
    async def stop() -> Response:
        """Stop generating it."""
        return await worker.answer(lambda: lazy.calendar.stop())

    @router.get("/dataset/metrics")
    async def metrics(since_s: _Seconds, until_s: _Seconds, service: str | None = None) -> Response:
        """Its metrics between two times into the plan."""
        return await worker.answer(lambda: lazy.calendar.metrics(since_s, until_s, service))

    return router
