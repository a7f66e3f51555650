"""Replay and the leaderboards, for the operator. They keep back the answers of incidents that are in play."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from incident_env.catalog.loader import open_catalog
from incident_env.console.index import Draw
from incident_env.console.indexed_file import IndexedFile
from incident_env.console.json_values import Json
from incident_env.console.replay.episodes import view_of
from incident_env.console.replay.story import story_of
from incident_env.server.console.worker import ConsoleWorker
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.registry import Sessions

READING_S = 0.25  # for one request. The page asks again until the whole file is read


def record_routes(sessions: Sessions, worker: ConsoleWorker) -> APIRouter:
    router = APIRouter(prefix="/console", dependencies=[Depends(worker.require_operator)])
    settings = sessions.settings
    catalog = open_catalog(settings.catalog)
    # Agents hold the token too, so not even it opens a private test set.
    file = IndexedFile(settings.trajectories, lambda each: settings.salt is not None and each.split == "test")

    @router.get("/episodes")
    async def episodes(after: Annotated[int, Query(ge=0)] = 0) -> Response:
        """The rows of the recorded episodes, but for the first `after`."""
        return await worker.answer(lambda: file.read_on(READING_S) | {"rows": file.index.rows[after:]})

    @router.get("/episodes/{number}")
    async def episode(number: int) -> Response:
        """One of them, with its story once the simulator is compiled."""
        in_play = await _in_play(sessions)

        def told() -> Json:
            if not 0 <= number < len(file.index.rows):
                raise Refusal(Reason.UNKNOWN_SESSION, "no such episode has been recorded")
            record = file.record(number)
            if in_play is None or Draw.of(record) in in_play:
                raise Refusal(Reason.OUT_OF_TURN, "this incident may be in play, and is shown once that ends")
            story = story_of(record, settings.catalog) if sessions.warmup.over else None
            return view_of(record, catalog) | {"story": story}

        return await worker.answer(told)

    @router.get("/leaderboards/agents")
    async def agents() -> Response:
        """Of the episodes that /console/episodes has listed."""
        in_play = await _in_play(sessions)

        def ranked() -> Json:
            from incident_env.console.boards.agents import agent_boards  # SciPy is slow to load

            return agent_boards(file.index, catalog, in_play)

        return await worker.answer(ranked)

    @router.get("/leaderboards/algorithms", dependencies=[Depends(worker.require_workbench)])
    async def algorithms() -> Response:
        """As `aiops leaderboard` has stored them."""

        def stored() -> Json:
            from incident_env.console.boards.algorithms import algorithm_boards

            return algorithm_boards(settings.leaderboards)

        return await worker.answer(stored)

    return router


async def _in_play(sessions: Sessions) -> set[Draw] | None:
    """None if it could be any incident: other workers only say how many they have."""
    if sessions.peers and any(peer["sessions"]["playing"] for peer in await sessions.peers.metadata()):
        return None
    return {Draw(each.arguments.task_id, each.arguments.split, each.seed) for each in sessions.openings()}
