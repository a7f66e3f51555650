"""The episodes that one process holds, and the calls by which a session reaches its own."""

import asyncio
import logging
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, Protocol

from incident_env.server.episodes.served import ServedEpisode
from incident_env.server.episodes.threads import Threads
from incident_env.server.refusal import Reason, Refusal

_log = logging.getLogger(__name__)


class Call(NamedTuple):
    key: str  # of the episode
    method: Callable[..., Any] | None  # of `ServedEpisode`; None lets the episode go
    arguments: tuple[Any, ...] = ()
    short: bool = False  # whether it is sure to take less time than handing it to a thread would
    start: Callable[[], ServedEpisode] | None = None  # makes the episode first
    source: str | None = None  # the key of an episode to copy first, which must be idle


class Outcome(NamedTuple):
    value: Any  # or a `Refusal`
    steps: int = 0
    done: bool = False


class Store(Protocol):
    async def perform(self, call: Call) -> Outcome:
        """At most one call at a time may be under way for an episode."""

    def drop(self, key: str) -> None: ...


class LocalStore:
    def __init__(self) -> None:
        self.threads = Threads()
        self._episodes: dict[str, ServedEpisode] = {}

    async def perform(self, call: Call) -> Outcome:
        if call.short:
            return self.perform_now(call)
        return await asyncio.wrap_future(self.threads.submit(partial(self.perform_now, call)))

    def drop(self, key: str) -> None:
        self._episodes.pop(key, None)

    def put(self, key: str, served: ServedEpisode) -> None:
        self._episodes[key] = served

    def perform_now(self, call: Call) -> Outcome:
        if call.method is None:
            self.drop(call.key)
            return Outcome(None)
        try:
            if call.start:
                self.put(call.key, call.start())
            elif call.source:
                self.put(call.key, deepcopy(self._episodes[call.source]))
            value = call.method(self._episodes[call.key], *call.arguments)
        except Refusal as refusal:
            value = refusal
        except Exception:
            _log.exception("an episode could not be played")
            value = Refusal(Reason.BROKEN, "the server failed; its log says why")
        served = self._episodes.get(call.key)
        return Outcome(value, served.episode.steps, served.episode.done) if served else Outcome(value)
