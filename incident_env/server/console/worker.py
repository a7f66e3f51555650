"""What the console's routes share: the operator's check, and a thread for work that would stall play."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import Request, Response

from incident_env.console.json_values import to_json
from incident_env.console.workbench import missing_extra
from incident_env.errors import InputError, file_problem
from incident_env.server.console.access import why_locked
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.settings import ServerSettings

MAX_WAITING = 32


class ConsoleWorker:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="console")
        self._waiting = 0

    async def require_operator(self, request: Request) -> None:
        if cause := why_locked(request, self._settings):
            raise Refusal(Reason.FOREIGN, cause)

    async def require_workbench(self) -> None:
        if cause := missing_extra():
            raise Refusal(Reason.OUT_OF_TURN, cause)

    async def answer(self, work: Callable[[], object]) -> Response:
        """One piece of work at a time, so what only such work touches needs no lock."""
        if self._waiting >= MAX_WAITING:
            raise Refusal(Reason.FULL, "the console is busy: try again")
        self._waiting += 1
        try:
            body = await asyncio.wrap_future(self._thread.submit(lambda: to_json(work())))
        except InputError as error:
            raise Refusal(Reason.INVALID, str(error)) from None
        except OSError as error:
            raise Refusal(Reason.OUT_OF_TURN, file_problem(error)) from None
        finally:
            self._waiting -= 1
        return Response(body, headers={"Cache-Control": "no-store"}, media_type="application/json")
