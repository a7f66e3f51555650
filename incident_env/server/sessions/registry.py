"""All of a server's sessions, whichever way their clients reach them.

Everything here runs on the event loop. A step takes less time than handing it to a thread would, and with
no `await` between finding a session and changing it, no lock is needed.
"""

import math
import secrets
import time
from collections.abc import Callable
from typing import Any

from cachetools import TTLCache

from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import line_of_fields
from incident_env.server.mcp.clients import McpClients
from incident_env.server.messages import IncidentState, Reply, paths_of
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.recorder import Recorder
from incident_env.server.sessions.reset import ResetRequest
from incident_env.server.sessions.session import Finished, Session
from incident_env.server.settings import ServerSettings
from incident_env.server.warmup import Warmup
from incident_env.server.workers.peers import Peers

_ID_BYTES = 16


class Sessions:
    def __init__(
        self,
        settings: ServerSettings,
        clock: Callable[[], float] = time.monotonic,
        *,
        prefix: str = "",
        peers: Peers | None = None,
    ) -> None:
        self.peers = peers
        self._prefix = prefix  # of its sessions' ids, by which another process knows where they are
        self.settings = settings
        self.warmup = Warmup()
        self.mcp_clients = McpClients(settings, clock)
        self.recorder = Recorder(settings.trajectories)
        # An unfinished episode is never pushed out: at the cap it is the newcomer that is refused.
        self._playing: TTLCache[str, Session] = TTLCache(math.inf, settings.idle_timeout_s, clock)
        # Finished ones are kept apart, so that a client that never deletes them cannot fill the server.
        room_bytes = settings.max_finished_mb * 2**20
        self._finished: TTLCache[str, Finished] = TTLCache(
            room_bytes, settings.idle_timeout_s, clock, lambda kept: min(len(kept.record_json), room_bytes)
        )

    def counts(self) -> dict[str, int]:
        return {"playing": len(self._playing), "finished": len(self._finished)}

    async def reset(self, fields: dict[str, Any], replacing: str | None = None) -> Reply:
        """Open a session. The one that it is `replacing` is abandoned only if that succeeds."""
        request = ResetRequest.read(fields)
        await self.warmup.wait()
        if len(self._playing) >= self.settings.max_sessions and replacing not in self._playing:
            raise Refusal(
                Reason.FULL,
                f"all {self.settings.max_sessions} sessions are in use: "
                "finish one, free one with DELETE /session, or try again later",
            )
        episode = request.start(self.settings)
        self.abandon(replacing)
        session = Session(episode, request.episode_id, request.agent, request.is_private(self.settings))
        reply = session.reply(episode.briefing)
        reply["session_id"] = session_id = self.add(session)
        if episode.arguments.interface != "json":
            reply["metadata"] = paths_of(session_id)
        return reply

    def add(self, session: Session) -> str:
        session_id = self._prefix + secrets.token_hex(_ID_BYTES)
        self._playing[session_id] = session
        return session_id

    async def step(self, session_id: str, action: object) -> Reply:
        session = self.playing(session_id)
        reply = session.reply(session.episode.step(action))
        if reply["done"]:
            await self.finish(session_id, session)
        return reply

    async def settle(self, session_id: str) -> None:
        """Count a real client's latest command as over, which may end the episode."""
        if (
            (session := self._playing.get(session_id))
            and session.episode.close_step()
            and session.episode.done
        ):
            await self.finish(session_id, session)

    async def finish(self, session_id: str, session: Session) -> None:
        self.abandon(session_id)
        line = line_of_fields(session.episode.record_fields(session.agent))
        self._finished[session_id] = session.finished(line)
        await self.recorder.save(line)

    def episodes(self) -> list[Episode]:
        """Those in play."""
        return [session.episode for key in list(self._playing) if (session := self._playing.get(key))]

    def is_playing(self, session_id: str | None) -> bool:
        return session_id in self._playing

    def playing(self, session_id: str) -> Session:
        session = self._find(session_id)
        if isinstance(session, Finished):
            raise Refusal(Reason.OUT_OF_TURN, "the episode is over: reset to start another")
        return session

    def state(self, session_id: str) -> IncidentState:
        session = self._find(session_id)
        return session.state if isinstance(session, Finished) else session.state()

    def finished(self, session_id: str) -> Finished:
        session = self._find(session_id)
        if isinstance(session, Session):
            raise Refusal(Reason.OUT_OF_TURN, "the episode is not over: it ends with declare_rca")
        return session

    def delete(self, session_id: str) -> None:
        self._find(session_id)
        self.abandon(session_id)
        self._finished.pop(session_id, None)

    def abandon(self, session_id: str | None) -> None:
        """Free the place of an episode, if it holds one. A finished episode stays readable."""
        if session_id is not None:
            self._playing.pop(session_id, None)

    def _find(self, session_id: str) -> Session | Finished:
        """Look a session up, and store it again to restart its idle time."""
        if session := self._playing.get(session_id):
            self._playing[session_id] = session
            return session
        if finished := self._finished.get(session_id):
            self._finished[session_id] = finished
            return finished
        if self.peers:
            self.peers.pass_on(session_id)
        raise Refusal(
            Reason.UNKNOWN_SESSION,
            f"no such session: it was never opened, was freed, or lay idle for "
            f"{self.settings.idle_timeout_s:g} s; reset to start another",
        )
