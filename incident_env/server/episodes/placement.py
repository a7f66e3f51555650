"""Which process holds an episode. Sessions share an interpreter only with those that can ask for like work.

| Episodes | Longest work | Process |
|---|---|---|
| Classic, with JSON actions | Under a millisecond | The server's own |
| Generated, with JSON actions | Drawing and rehearsing an incident | A child |
| With a shell | A command | Another child |
"""

import asyncio
from enum import Enum, auto

from incident_env.server.episodes.process import EpisodeProcess
from incident_env.server.episodes.store import LocalStore, Store


class Kind(Enum):
    CLASSIC = auto()
    GENERATED = auto()
    SHELL = auto()


class Placement:
    def __init__(self, *, child_processes: bool) -> None:
        self.local = LocalStore()
        self._kinds_apart = (Kind.GENERATED, Kind.SHELL) if child_processes else ()
        self._processes: dict[Kind, EpisodeProcess] = {}

    def store_for(self, kind: Kind) -> Store:
        return self._process_for(kind) if kind in self._kinds_apart else self.local

    def get_ready(self) -> bool:
        """Start the processes that no reset has needed yet, and say whether all have loaded the kernels."""
        processes = [self._process_for(kind) for kind in self._kinds_apart]
        return all(process.is_ready for process in processes)

    async def close(self) -> None:
        while self._processes:
            await asyncio.to_thread(self._processes.popitem()[1].close)

    def _process_for(self, kind: Kind) -> EpisodeProcess:
        if not (kind in self._processes and self._processes[kind].is_alive):
            self._processes[kind] = EpisodeProcess()
        return self._processes[kind]
