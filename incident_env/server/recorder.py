"""Adding finished episodes to the trajectory file, without ever letting the disk stop play."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from incident_env.episode.records import Record
from incident_env.episode.trajectories import append_record

PATIENCE_S = 5.0
MAX_WAITING = 4096  # records held in memory for a file that takes none

_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(max_workers=1, thread_name_prefix="recorder")
        self._waiting: set[object] = set()
        self.failures = 0

    async def save(self, record: Record) -> None:
        """Return once the record is in the file, so that a client that saw the end cannot lose it.

        If the file is slow, because another process holds its lock, the write goes on in the background.
        """
        if len(self._waiting) >= MAX_WAITING:
            self._fail(record, f"{MAX_WAITING} records are already waiting for it")
            return
        write = self._writer.submit(self._write, record)
        self._waiting.add(write)
        write.add_done_callback(self._waiting.discard)
        _, late = await asyncio.wait([asyncio.wrap_future(write)], timeout=PATIENCE_S)
        if late:
            _log.warning("%s is locked or slow; records waiting for it: %d", self._path, len(self._waiting))

    async def drain(self) -> None:
        """Wait for the writes that are still under way."""
        await asyncio.wrap_future(self._writer.submit(lambda: None))

    def _write(self, record: Record) -> None:
        try:
            append_record(self._path, record)
        except Exception as error:
            self._fail(record, str(error))

    def _fail(self, record: Record, cause: str) -> None:
        self.failures += 1
        _log.error("an episode of %s was NOT recorded in %s: %s", record.task_id, self._path, cause)
