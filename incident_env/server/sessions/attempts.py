"""The log of attempts at a private test set: a line when one opens, and a line when it ends.

It lies beside the trajectory file, so it is shared by all of a server's processes and outlasts a restart.
An attempt's line is written before its client sees anything of the incident.
"""

import asyncio
import logging
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from incident_env.episode.trajectories import append_lines
from incident_env.errors import InputError
from incident_env.server.refusal import Reason, Refusal
from incident_env.version import WORLD_VERSION

FORMAT = 1
PATIENCE_S = 10.0  # for a file that is locked

_log = logging.getLogger(__name__)


class Entry(BaseModel):
    format: int = FORMAT
    event: Literal["opened", "ended"]
    time: datetime
    id: str
    agent: str
    world_version: int = WORLD_VERSION
    salt_hash: str | None
    task_id: str
    seed: int

    @property
    def incident(self) -> tuple[object, ...]:
        """No other argument of a reset is sure to change the answer."""
        return self.world_version, self.salt_hash, self.task_id, self.seed


@dataclass(frozen=True)
class Attempt:
    opening: Entry
    number: int  # among all agents' attempts at the incident, from 1
    repeat: bool  # whether its agent had already ended one


class AttemptLog:
    def __init__(self, trajectories: Path) -> None:
        self.path = Path(f"{trajectories}.attempts")
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="attempts")
        self._read_bytes = 0
        self._opened: Counter[object] = Counter()  # by incident
        self._ended: set[object] = set()  # of incidents and agents

    async def open(self, agent: str, salt_hash: str | None, task_id: str, seed: int) -> Attempt:
        """An attempt that cannot be logged is refused."""
        names: dict[str, Any] = {"agent": agent, "salt_hash": salt_hash, "task_id": task_id, "seed": seed}
        opening = Entry(event="opened", time=datetime.now(UTC), id=secrets.token_hex(8), **names)
        if not (attempt := await self._add(opening)):
            raise Refusal(Reason.UNAVAILABLE, "the attempt could not be logged; the server's log says why")
        return attempt

    async def end(self, attempt: Attempt, *, abandoned: bool) -> dict[str, Any]:
        """Returns what the episode's record says of the attempt."""
        await self._add(attempt.opening.model_copy(update={"event": "ended", "time": datetime.now(UTC)}))
        return {
            "id": attempt.opening.id,
            "number": attempt.number,
            "repeat": attempt.repeat,
            "others": max(self._opened[attempt.opening.incident], attempt.number) - 1,
            "abandoned": abandoned,
        }

    async def _add(self, entry: Entry) -> Attempt | None:
        try:
            async with asyncio.timeout(PATIENCE_S):
                return await asyncio.wrap_future(self._thread.submit(self._write_and_read_on, entry))
        except (OSError, InputError) as error:
            _log.error("an attempt was NOT logged in %s: %s", self.path, str(error) or "the file is locked")
            return None

    def _write_and_read_on(self, entry: Entry) -> Attempt | None:
        """The order of the lines decides which attempt was first, whichever process wrote them."""
        if not self.path.exists() or self.path.stat().st_size < self._read_bytes:
            self._read_bytes = 0  # The operator has moved or emptied the file, to start afresh.
            self._opened.clear()
            self._ended.clear()
        append_lines(self.path, [entry.model_dump_json().encode() + b"\n"])
        with self.path.open("rb") as file:
            file.seek(self._read_bytes)
            for line in file:
                self._read_bytes += len(line)
                if self._count(line) == entry:
                    repeat = (entry.incident, entry.agent) in self._ended
                    return Attempt(entry, self._opened[entry.incident], repeat)
        self._read_bytes = 2**63  # so that the next entry reads it all again
        raise InputError("the file was changed by hand while it was in use")

    def _count(self, line: bytes) -> Entry | None:
        try:
            entry = Entry.model_validate_json(line)
        except ValidationError:
            _log.warning("%s: passing over a damaged line", self.path)
            return None
        if entry.event == "opened":
            self._opened[entry.incident] += 1
        else:
            self._ended.add((entry.incident, entry.agent))
        return entry
