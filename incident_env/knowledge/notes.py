"""Learned notes: lasting facts, one to a line, in a file that people can edit.

A note may have been planted by a log line that a model read. So it can hold nothing that a person who looks
at it would not see.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from incident_env.errors import InputError
from incident_env.files import FileError
from incident_env.knowledge.confined_files import inside, lock_of, read_inside, replace_inside
from incident_env.knowledge.credentials import secret_in
from incident_env.knowledge.skill import Warn

FORMAT = 1
MAX_NOTE_CHARS = 500
MAX_SHOWN_CHARS = 8000
FULL_BYTES = 1_000_000  # from here on no note is accepted; those of episodes under way still are

_HEADER = f"<!-- incident-env notes, format {FORMAT} -->"
_VERSION = re.compile(r"<!-- incident-env notes, format (\d{1,9}) -->")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,6}[.)])(?: |$)(?:(\d{4}-\d\d-\d\d): ?)?")
_MARK = re.compile(r"<!-- run (\w+) from (\w+) -->")
_NO_NOTE = re.compile(r"|#+(?:\s.*)?|[-*_=]+|<!--.*-->")
# What Python calls printable, but takes no ink: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0100-\U000e01ef]"
)


class Note(NamedTuple):
    text: str
    day: str | None = None
    run_id: str | None = None  # None if a person wrote it
    origin: str | None = None  # a hash of the saved notes that its run began with

    @property
    def id(self) -> str:
        """Unlike a line's number, it still means this note after another has been removed."""
        return hashlib.sha256(self.text.casefold().encode()).hexdigest()[:8]

    @property
    def dated(self) -> str:
        return f"{self.day}: {self.text}" if self.day else self.text


class RecentNotes(NamedTuple):
    """The newest notes, as many as a prompt holds."""

    notes: tuple[Note, ...] = ()
    omitted: int = 0
    full: bool = False  # whether the file takes no more


def checked_note(given: str) -> str:
    """As one line. The complaint never quotes it."""
    text = " ".join(given.split())
    if not text:
        raise InputError("the note is empty")
    if len(text) > MAX_NOTE_CHARS:
        raise InputError(f"a note may have at most {MAX_NOTE_CHARS} characters, and this has {len(text):,}")
    if not text.isprintable() or _BLANK.search(text):
        unseen = next(char for char in text if not char.isprintable() or _BLANK.match(char))
        raise InputError(f"a note may have no control or invisible character, such as U+{ord(unseen):04X}")
    if "<!--" in text:
        raise InputError("a note may have no '<!--', which hides text in Markdown")
    if kind := secret_in(unicodedata.normalize("NFKC", text)):
        raise InputError(f"a note may hold no secret, and this seems to have {kind}")
    return text


class Notebook:
    """Any number of processes may read and write it, and be killed at any moment."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = path.parent

    def notes(self, warn: Warn = lambda problem: None) -> list[Note]:
        """Oldest first. A line that `save_note` would refuse is left out, with a warning."""
        return [note for _, note in self._noted_lines(warn) if note]

    def recent(self, notes: Sequence[Note]) -> RecentNotes:
        first, chars = len(notes), 0
        while first and (chars := chars + len(notes[first - 1].dated) + 1) <= MAX_SHOWN_CHARS:
            first -= 1
        full = self.path.exists() and self.path.stat().st_size >= FULL_BYTES
        return RecentNotes(tuple(notes[first:]), first, full)

    def check_writable(self) -> None:
        folder = next(path for path in inside(self._folder, self.path).parents if path.exists())
        if not os.access(folder, os.W_OK):
            raise FileError(self.path, None, "cannot be written: give --notes FILE elsewhere, or --freeze")

    def add(self, texts: Sequence[str], run_id: str, origin: str) -> list[Note]:
        """Returns those that were not among the recent ones already."""
        with lock_of(self._folder):
            known = {note.id for note in self.recent(self.notes()).notes}
            given = (Note(checked_note(text), date.today().isoformat(), run_id, origin) for text in texts)
            new = list({note.id: note for note in given if note.id not in known}.values())
            if new:
                marked = (f"- {note.dated} <!-- run {run_id} from {origin} -->" for note in new)
                self._write([*(self._lines() or [_HEADER]), *marked])
        return new

    def remove(self, ids: Collection[str]) -> None:
        with lock_of(self._folder):
            self._write([line for line, note in self._noted_lines() if not (note and note.id in ids)])

    def _noted_lines(self, warn: Warn = lambda problem: None) -> Iterator[tuple[str, Note | None]]:
        """Each line, with its note if it has one."""
        for number, line in enumerate(self._lines(), 1):
            try:
                yield line, _read(line)
            except InputError as error:
                warn(f"{self.path}:{number}: left out: {error}")
                yield line, None

    def _lines(self) -> list[str]:
        text = read_inside(self._folder, self.path).rstrip()
        if (version := _VERSION.match(text.lstrip())) and int(version[1]) > FORMAT:
            raise FileError(
                self.path, 1, f"format {version[1]} is newer than this incident-env reads ({FORMAT})"
            )
        return text.split("\n") if text else []

    def _write(self, lines: list[str]) -> None:
        replace_inside(self._folder, self.path, "".join(f"{line}\n" for line in lines))


def _read(line: str) -> Note | None:
    line = " ".join(line.split())
    if _NO_NOTE.fullmatch(line):
        return None
    bullet, mark = _BULLET.match(line), _MARK.search(line)
    text = checked_note(_MARK.sub(" ", line[bullet.end() if bullet else 0 :], 1))
    return Note(text, bullet[1] if bullet else None, *(mark.groups() if mark else ()))
