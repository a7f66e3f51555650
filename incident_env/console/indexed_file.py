"""A trajectory file that may be growing: each line is indexed once, and read again only to be shown."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from incident_env.console.index import Index
from incident_env.console.json_values import Json
from incident_env.episode.records import Record
from incident_env.episode.trajectories import MAX_LINE_CHARS, parse_record
from incident_env.errors import InputError
from incident_env.files import decode

_SEAM_BYTES = 1024


class IndexedFile:
    """For one thread at a time."""

    def __init__(self, path: Path, is_private: Callable[[Record], bool]) -> None:
        self._path, self._is_private = path, is_private
        self._start_over()

    def _start_over(self) -> None:
        self.index = Index()
        self._edition = str(time.time_ns())  # a page that holds rows of another must drop them
        self._starts: list[int] = []  # of each row's line
        self._read_bytes = 0
        self._seam = b""  # the last bytes read: if they are no longer there, the file was replaced
        self._line = 1

    def read_on(self, budget_s: float) -> Json:
        """Index what has been added, for about that long, and say how far that has come."""
        share_read = 1.0
        try:
            with self._path.open("rb") as file:
                if not self._read_until(file, time.monotonic() + budget_s):
                    share_read = self._read_bytes / (file.seek(0, 2) + 1)
        except FileNotFoundError:
            if self._read_bytes:
                self._start_over()
        return {
            "edition": self._edition,
            "share_read": share_read,
            "private_episodes": self.index.private_episodes,
            "damaged_lines": self.index.damaged_lines,
            "first_damage": self.index.first_damage,
        }

    def record(self, number: int) -> Record:
        with self._path.open("rb") as file:
            if not self._is_unchanged(file):
                raise InputError(f"{self._path} has been replaced: open the list of episodes again")
            file.seek(self._starts[number])
            return _parsed(file.readline(MAX_LINE_CHARS))

    def _is_unchanged(self, file: BinaryIO) -> bool:
        file.seek(self._read_bytes - len(self._seam))
        return file.read(len(self._seam)) == self._seam

    def _read_until(self, file: BinaryIO, deadline_s: float) -> bool:
        """Whether it came to the end."""
        if not self._is_unchanged(file):
            self._start_over()
            file.seek(0)
        while line := file.readline(MAX_LINE_CHARS):
            try:
                self._add(line)
            except (ValueError, TypeError) as error:
                if _is_being_written(line):
                    break
                self.index.pass_over(f"{self._path}, line {self._line}: {error}")
            self._read_bytes += len(line)
            self._seam = (self._seam + line[-_SEAM_BYTES:])[-_SEAM_BYTES:]
            self._line += line.endswith(b"\n")
            if time.monotonic() > deadline_s:
                return False
        return True

    def _add(self, line: bytes) -> None:
        if line.strip(b"\xef\xbb\xbf \t\r\n"):
            record = _parsed(line)
            self.index.add(record, private=self._is_private(record))
            if len(self._starts) < len(self.index.rows):
                self._starts.append(self._read_bytes)


def _is_being_written(line: bytes) -> bool:
    return line.startswith(b"{") and len(line) < MAX_LINE_CHARS and not (b"\n" in line or b"\r" in line)


def _parsed(line: bytes) -> Record:
    return parse_record(decode(line, "surrogateescape"))
