"""What `knowledge doctor` finds."""

from collections.abc import Sequence
from pathlib import Path

from incident_env.knowledge.folders import open_knowledge


class Checkup:
    """Its attributes are what `--json` prints."""

    def __init__(self, folders: Sequence[str], values: Sequence[Path], notes: Path | None) -> None:
        problems: list[str] = []
        knowledge = open_knowledge(folders, values, notes, warn=problems.append)
        reviewed, recent, known = knowledge.reviewed, knowledge.recent, knowledge.handbook().known
        if recent.full:
            problems.append("the notes are full, and no more are saved: promote or delete some")
        sources = {name: page.source for name, page in reviewed.pages.items()}
        self.environment = sources.get("environment")
        self.cluster_notes = sources.get("cluster")
        self.skills = len(reviewed.skills)
        self.notes = len(recent.notes) + recent.omitted
        self.notes_in_prompt = len(recent.notes)
        self.prompt_chars = len(known.prompt)
        self.hash = known.hash
        self.problems = problems
