"""Moving notes that have proved true to where they are reviewed and trusted."""

from collections.abc import Sequence
from pathlib import Path

from incident_env.errors import InputError
from incident_env.knowledge.confined_files import entry, lock_of, read_inside, replace_inside
from incident_env.knowledge.notes import Note, Notebook
from incident_env.knowledge.reviewed import MAX_PAGE_CHARS, PAGE_FILES, ReviewedKnowledge
from incident_env.llm.replies import one_line


def promote(
    notebook: Notebook, wanted: Sequence[str], folder: Path, page: str, reviewed: ReviewedKnowledge
) -> tuple[Path, list[Note]]:
    """A kill half-way leaves a note in both files, and the same call then finishes the move."""
    path = entry(folder, PAGE_FILES[page])
    if (current := reviewed.pages.get(page)) and current.source != str(path):
        raise InputError(f"the {page} text comes from {current.source}, not {path}: add the note there")
    known = notebook.notes()
    notes = list({note.id: note for note in (_find(known, words) for words in wanted)}.values())
    with lock_of(folder):
        text = read_inside(folder, path).rstrip()
        present = set(text.split("\n"))
        lines = [line for line in (f"- {note.text}" for note in notes) if line not in present]
        text = "\n".join([text, *lines]).strip("\n") + "\n"
        if len(text) > MAX_PAGE_CHARS:
            raise InputError(f"{path} would have over {MAX_PAGE_CHARS:,} characters")
        replace_inside(folder, path, text)
    notebook.remove({note.id for note in notes})
    return path, notes


def _find(notes: Sequence[Note], words: str) -> Note:
    """By its id, or by words that no other has."""
    wanted = " ".join(words.split()).casefold()
    found = {note.id: note for note in notes if note.id == wanted} or {
        note.id: note for note in notes if wanted and wanted in note.text.casefold()
    }
    if len(found) != 1:
        fits = f"fits {len(found)} notes" if found else "fits no note"
        raise InputError(f"'{one_line(words, 80)}' {fits}: `knowledge list --learned` shows their ids")
    return found.popitem()[1]
