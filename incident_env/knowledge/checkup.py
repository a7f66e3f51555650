"""What `knowledge doctor` finds."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from incident_env.knowledge.folders import open_knowledge


class Checkup(NamedTuple):
    environment: str | None  # the file that it comes from
    cluster_notes: str | None  # likewise
    skills: int
    notes: int
    notes_in_prompt: int
    prompt_chars: int
    hash: str
    problems: list[str]


def check_up(folders: Sequence[str], values: Sequence[Path], notes: Path | None) -> Checkup:
    problems: list[str] = []
    knowledge = open_knowledge(folders, values, notes, warn=problems.append)
    reviewed, recent, known = knowledge.reviewed, knowledge.recent, knowledge.handbook().known
    if recent.full:
        problems.append("the notes are full, and no more are saved: promote or delete some")
    sources = {name: page.source for name, page in reviewed.pages.items()}
    return Checkup(
        environment=sources.get("environment"),
        cluster_notes=sources.get("cluster"),
        skills=len(reviewed.skills),
        notes=len(recent.notes) + recent.omitted,
        notes_in_prompt=len(recent.notes),
        prompt_chars=len(known.prompt),
        hash=known.hash,
        problems=problems,
    )
