"""Adding finished episodes to the trajectory file, without ever letting the disk stop play."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from incident_env.episode.trajectories import append_lines

PATIENCE_S = 5.0
MAX_WAITING = 4096  # records held in memory for a file that takes none

_log = logging.getLogger(__name__)


class Recorder:
    """The episodes that end in one turn of the event loop share one write."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(max_workers=1, thread_name_prefix="recorder")
        self._batch: list[bytes] = []
        self._commit: asyncio.Task[None] | None = None  # of that batch
        # Each of these counts has one thread that raises it, so none needs a lock.
        self._accepted = self._turned_away = 0
        self._tried = self._unwritten = 0

    @property
    def failures(self) -> int:
        return self._turned_away + self._unwritten

    async def save(self, line: bytes) -> None:
        """Return once the record is in the file, so that a client that saw the end cannot lose it.

        If the file is slow, because another process holds its lock, the write goes on in the background.
        """
        if self._accepted - self._tried >= MAX_WAITING:
            self._turned_away += 1
            self._complain(1, f"{MAX_WAITING} records are already waiting for it")
            return
        self._accepted += 1
        self._batch.append(line)
        self._commit = self._commit or asyncio.create_task(self._hand_over())
        await asyncio.shield(self._commit)

    async def drain(self) -> None:
        """Wait for the writes that are still under way."""
        if self._commit:
            await self._commit
        await asyncio.wrap_future(self._writer.submit(lambda: None))

    async def _hand_over(self) -> None:
        lines, self._batch, self._commit = self._batch, [], None
        write = self._writer.submit(self._write, lines)
        _, late = await asyncio.wait([asyncio.wrap_future(write)], timeout=PATIENCE_S)
        if late:
            waiting = self._accepted - self._tried
            _log.warning("%s is locked or slow; records waiting for it: %d", self._path, waiting)

    def _write(self, lines: list[bytes]) -> None:
        try:
            append_lines(self._path, lines)
        except Exception as error:
            self._unwritten += len(lines)
            self._complain(len(lines), str(error))
        finally:
            self._tried += len(lines)

    def _complain(self, episodes: int, cause: str) -> None:
        _log.error("episodes NOT recorded in %s: %d, because of this: %s", self._path, episodes, cause)
