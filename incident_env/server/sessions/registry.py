"""All of a server's sessions, whichever way their clients reach them.

All of this runs on the event loop. An episode is called only under its session's lock.
"""

import asyncio
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from cachetools import TTLCache

from incident_env.episode.episode import Episode
from incident_env.server.episodes.placement import Kind, Placement
from incident_env.server.episodes.served import Opening, ServedEpisode
from incident_env.server.episodes.store import Call
from incident_env.server.mcp.clients import McpClients
from incident_env.server.messages import Fork, IncidentState, Reply, paths_of
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.sessions.attempts import AttemptLog
from incident_env.server.sessions.recorder import Recorder
from incident_env.server.sessions.reset import ResetRequest
from incident_env.server.sessions.session import Finished, Given, Session, Value
from incident_env.server.settings import ServerSettings
from incident_env.server.warmup import Warmup
from incident_env.server.workers.peers import Peers

_ID_BYTES = 16
_SWEEP_S = 1.0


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
        self._clock = clock
        self.settings = settings
        self.warmup = Warmup()
        self.placement = Placement(child_processes=settings.child_processes)
        self.mcp_clients = McpClients(settings, clock)
        self.recorder = Recorder(settings.trajectories)
        self._attempts = AttemptLog(settings.trajectories)
        # The longest idle is first. None is ever pushed out: at the cap it is the newcomer that is refused.
        self._playing: OrderedDict[str, Session] = OrderedDict()
        self._opening = 0  # resets and forks under way, each of which holds a place
        self._abandoning: set[asyncio.Task[None]] = set()
        # Finished ones are kept apart, so that a client that never deletes them cannot fill the server.
        room_bytes = settings.max_finished_mb * 2**20
        self._finished: TTLCache[str, Finished] = TTLCache(
            room_bytes, settings.idle_timeout_s, clock, lambda kept: min(len(kept.record_json), room_bytes)
        )

    def get_ready(self) -> bool:
        """Start whatever a reset could have to wait for, and say whether all of it is ready."""
        self.warmup.start()
        return self.warmup.over and not self.warmup.failed and self.placement.get_ready()

    def counts(self) -> dict[str, int]:
        self._expire()
        return {"playing": len(self._playing), "finished": len(self._finished)}

    async def reset(self, fields: dict[str, Any], replacing: str | None = None) -> Reply:
        """Open a session. The one that it is `replacing` is abandoned only if that succeeds."""
        request = ResetRequest.read(fields)
        await self.warmup.wait()
        self._expire()
        with nullcontext() if replacing in self._playing else self._place():
            session = await self._start(request)
        self.abandon(replacing)
        self._add(session)
        reply = session.opening.briefing.copy()
        reply["session_id"] = session.id
        if session.kind is Kind.SHELL:
            reply["metadata"] = paths_of(session.id)
        return reply

    async def fork(self, source_id: str) -> Fork:
        """Open a session on a copy of an episode, in the process that holds that."""
        source, session_id = self.playing(source_id), self._new_id()
        if source.opening.arguments.split == "test":
            raise Refusal(
                Reason.INVALID, "a fork can be played ahead to the answer, so only train episodes have one"
            )
        async with source.lock:
            self.playing(source_id)  # An earlier request may have ended it.
            with self._place():
                copied = await source.store.perform(Call(session_id, ServedEpisode.opening, source=source_id))
        if isinstance(copied.value, Refusal):
            raise copied.value
        self._add(
            Session(
                session_id,
                source.kind,
                source.store,
                source.opening,
                source.agent,
                source.episode_id,
                steps=copied.steps,
            )
        )
        if source.kind is Kind.SHELL:
            return {"session_id": session_id, "metadata": paths_of(session_id)}
        return {"session_id": session_id}

    def adopt(self, episode: Episode, agent: str) -> str:
        """Open a session on a shell episode that this process has already, for one program."""
        has_cluster = episode.arguments.interface == "shell"
        session_id, served = (
            self._new_id(),
            ServedEpisode(episode, private=False, on_callers_clock=has_cluster),
        )
        self.placement.local.put(session_id, served)
        self._add(Session(session_id, Kind.SHELL, self.placement.local, served.opening(), agent))
        return session_id

    async def call(
        self, session_id: str, method: Callable[[ServedEpisode, *Given], Value], *arguments: *Given
    ) -> Value:
        """Call an episode once its earlier requests are answered, and record it if that ends it."""
        session = self.playing(session_id)
        async with session.lock:
            self.playing(session_id)  # An earlier request may have ended it.
            try:
                return await session.call(method, *arguments)
            except Refusal as refusal:
                if refusal.reason is Reason.LOST:
                    self.abandon(session_id)
                raise
            finally:
                self._touch(session_id)
                if session.done:
                    await self.finish(session)

    async def step(self, session_id: str, action: object) -> Reply:
        return await self.call(session_id, ServedEpisode.step, action)

    async def settle(self, session_id: str) -> None:
        """Wait for a session's earlier requests, and count a real client's latest command as over."""
        if (session := self._playing.get(session_id)) and (
            session.kind is Kind.SHELL or session.lock.locked()
        ):
            with suppress(Refusal):  # It has ended meanwhile, so there is nothing to settle.
                await self.call(session_id, ServedEpisode.settle)

    async def finish(self, session: Session, *, abandoned: bool = False) -> None:
        try:
            attempt = (
                await self._attempts.end(session.attempt, abandoned=abandoned) if session.attempt else None
            )
            ending = await session.call(ServedEpisode.ending, session.agent, attempt)
        finally:
            self._playing.pop(session.id, None)
            session.store.drop(session.id)
        if not abandoned:
            self._finished[session.id] = Finished(session.state(), ending.grade, ending.shown_line)
        await self.recorder.save(ending.line)

    def openings(self) -> list[Opening]:
        """Of the episodes in play."""
        self._expire()
        return [session.opening for session in self._playing.values()]

    def is_playing(self, session_id: str | None) -> bool:
        self._expire()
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

    async def delete(self, session_id: str) -> None:
        self._find(session_id)
        self._finished.pop(session_id, None)
        if recording := self.abandon(session_id):
            await asyncio.shield(recording)

    def abandon(self, session_id: str | None) -> asyncio.Task[None] | None:
        """Free the place of an episode, if it holds one. A finished episode stays readable.

        An attempt at a private test set is recorded as given up, by the task that this returns.
        """
        session = self._playing.pop(session_id or "", None)
        if not session:
            return None
        if not (session.attempt or session.lock.locked()):
            session.store.drop(session.id)
            return None
        recording = asyncio.create_task(self._let_go(session))
        self._abandoning.add(recording)
        recording.add_done_callback(self._abandoning.remove)
        return recording

    async def sweep(self) -> None:
        """Until it is cancelled, free idle sessions even if no request comes."""
        while True:
            await asyncio.sleep(_SWEEP_S)
            self._expire()

    async def close(self) -> None:
        """Abandon all that is in play, and wait until every record is written."""
        for session_id in list(self._playing):
            self.abandon(session_id)
        await asyncio.gather(*self._abandoning)
        await self.recorder.drain()
        await self.placement.close()

    @contextmanager
    def _place(self) -> Iterator[None]:
        """Hold one for a session that is being opened."""
        if len(self._playing) + self._opening >= self.settings.max_sessions:
            raise Refusal(
                Reason.FULL,
                f"all {self.settings.max_sessions} sessions are in use: "
                "finish one, free one with DELETE /session, or try again later",
            )
        self._opening += 1
        try:
            yield
        finally:
            self._opening -= 1

    async def _start(self, request: ResetRequest) -> Session:
        session_id, kind = self._new_id(), request.kind(self.settings)
        store, start = self.placement.store_for(kind), partial(request.start, self.settings)
        opening = (
            await store.perform(Call(session_id, ServedEpisode.opening, (), kind is Kind.CLASSIC, start))
        ).value
        if isinstance(opening, Refusal):
            raise opening
        session = Session(session_id, kind, store, opening, request.agent, request.episode_id)
        if request.is_private(self.settings):
            try:
                session.attempt = await self._attempts.open(
                    request.agent, opening.arguments.salt_hash(), opening.arguments.task_id, opening.seed
                )
            except Refusal:
                store.drop(session_id)
                raise
        return session

    async def _let_go(self, session: Session) -> None:
        async with session.lock:
            if session.attempt and not session.done:  # A step that was under way may have recorded it.
                with suppress(Refusal):  # If the episode is lost, the log of attempts still shows it.
                    await session.call(ServedEpisode.give_up)
                with suppress(Refusal):
                    await self.finish(session, abandoned=True)
            session.store.drop(session.id)

    def _new_id(self) -> str:
        return self._prefix + secrets.token_hex(_ID_BYTES)

    def _add(self, session: Session) -> None:
        self._playing[session.id] = session
        self._touch(session.id)

    def _touch(self, session_id: str) -> None:
        if session := self._playing.get(session_id):
            session.used_s = self._clock()
            self._playing.move_to_end(session_id)

    def _expire(self) -> None:
        oldest_s = self._clock() - self.settings.idle_timeout_s
        while self._playing:
            session_id, session = next(iter(self._playing.items()))
            if session.used_s > oldest_s:
                return
            if session.lock.locked():  # Waiting for the server is not the client's idleness.
                self._touch(session_id)
            else:
                self.abandon(session_id)

    def _find(self, session_id: str) -> Session | Finished:
        """Look a session up, and restart its idle time."""
        self._expire()
        if session := self._playing.get(session_id):
            self._touch(session_id)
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
