"""The knowledge of a run: a reviewed part, which is read once, and notes, which grow unless it is frozen."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from incident_env.errors import InputError
from incident_env.knowledge.confined_files import entry
from incident_env.knowledge.handbook import Handbook
from incident_env.knowledge.notes import Notebook, RecentNotes
from incident_env.knowledge.reviewed import BUILT_IN, ReviewedKnowledge, digest, read_reviewed
from incident_env.knowledge.skill import Warn
from incident_env.knowledge.store import log_problem

_log = logging.getLogger(__name__)

Folders = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Knowledge:
    """It is pickled for workers, which need none of its files."""

    reviewed: ReviewedKnowledge
    notebook: Notebook | None  # None if it is frozen
    recent: RecentNotes
    written: str  # a hash of the notes that people wrote
    origin: str  # a hash of those that agents had saved when the run began
    origins: dict[str, str]  # of each run that has saved a note

    @property
    def frozen(self) -> bool:
        return self.notebook is None

    def handbook(self) -> Handbook:
        return Handbook(self.reviewed, self.recent, self.frozen)

    def identity(self) -> object:
        return self.handbook().known.hash if self.frozen else [self.reviewed.hash, self.written, self.origin]

    def beginnings(self) -> Iterator[tuple[str, Self]]:
        return ((run_id, replace(self, origin=origin)) for run_id, origin in self.origins.items())

    def read_notes(self) -> RecentNotes:
        return self.notebook.recent(self.notebook.notes()) if self.notebook else self.recent

    def with_notes(self, notes: RecentNotes) -> Self:
        return replace(self, recent=notes)

    def keep(self, notes: Sequence[str], run_id: str) -> None:
        if self.notebook and notes:
            for note in self.notebook.add(notes, run_id, self.origin):
                _log.warning(
                    "warning: the agent saved note %s in %s: %s", note.id, self.notebook.path, note.text
                )


def open_knowledge(
    folders: Sequence[str | Path] = (),
    values: Sequence[Path] = (),
    notes: Path | None = None,
    frozen: bool = True,
    warn: Warn = log_problem,
) -> Knowledge:
    """With no folder, that of the skills that ship. With no place for notes, it is frozen."""
    reviewed, notebook = read_reviewed(folder_paths(folders), values, warn), notebook_of(folders, notes)
    found = notebook.notes(warn) if notebook else []
    if not (reviewed.prompt or found):
        warn("nothing loads: expected environment.md, cluster.md or skills/NAME/SKILL.md")
    if notebook and not frozen:
        notebook.check_writable()
    return Knowledge(
        reviewed,
        None if frozen else notebook,
        notebook.recent(found) if notebook else RecentNotes(),
        written=digest([note.dated for note in found if not note.run_id]),
        origin=digest([note.dated for note in found if note.run_id]),
        origins={note.run_id: note.origin for note in found if note.run_id and note.origin},
    )


def frozen_knowledge(given: Folders) -> Knowledge:
    """For training, where a note that one rollout saved would change the next one's prompt."""
    folders: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not (folders and all(isinstance(folder, str | Path) for folder in folders)):
        raise InputError("knowledge must be a folder, the word builtin, or a list of those")
    return open_knowledge(folders)


def folder_paths(folders: Sequence[str | Path]) -> list[Path]:
    if "" in folders:  # an unset variable, which would mean the working folder
        raise InputError("--knowledge needs a folder, or the word builtin")
    return [BUILT_IN if name == BUILT_IN.name else Path(name).expanduser() for name in folders] or [BUILT_IN]


def own_folder(folders: Sequence[str | Path]) -> Path | None:
    """The last of the user's, which is the one that is written to."""
    return next((path for path in reversed(folder_paths(folders)) if path != BUILT_IN), None)


def notebook_of(folders: Sequence[str | Path], notes: Path | None) -> Notebook | None:
    if notes:
        return Notebook(notes.expanduser())
    folder = own_folder(folders)
    return Notebook(entry(folder, "notes.md")) if folder else None
