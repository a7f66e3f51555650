"""What has been learnt of a site. It is the sum of a list of changes."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from incident_env.learning.roles.frozen_model import FrozenModel

Kind = Literal["command", "reflection", "configuration"]

RETRIEVED = 12


class LearntSkill(FrozenModel):
    kind: Kind
    subject: str  # what it is about. Two configurations of one subject are the same, or in conflict
    statement: str
    command: str  # that does it, or that shows it to be true
    expect: str = ""  # what that command's output has in it
    value: str = ""  # of a configuration
    source: str = ""

    @property
    def name(self) -> str:
        subject = "-".join(words(self.subject))[:60].strip("-")
        return f"{self.kind}-{subject or hashlib.sha256(ascii(self.subject).encode()).hexdigest()[:8]}"


class Conflict(FrozenModel):
    known: LearntSkill
    challenger: LearntSkill


class Change(FrozenModel):
    what: Literal["kept", "merged", "rejected", "disputed", "resolved", "retired"]
    skill: LearntSkill
    why: str = ""
    loser: LearntSkill | None = None  # when a conflict is disputed or resolved, the other side


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


class SkillLibrary:
    def __init__(self, skills: Iterable[LearntSkill] = ()) -> None:
        self.skills = {skill.name: skill for skill in skills}
        self.conflicts: list[Conflict] = []

    def apply(self, change: Change) -> None:
        skill, other = change.skill, change.loser
        if change.what == "disputed" and other:
            self.conflicts.append(Conflict(known=other, challenger=skill))
        elif change.what == "retired":
            self._remove(skill)
        elif change.what != "rejected":
            if other:
                self._remove(other)
            self.skills[skill.name] = skill

    def _remove(self, skill: LearntSkill) -> None:
        if self.skills.get(skill.name) == skill:
            del self.skills[skill.name]
        self.conflicts = [each for each in self.conflicts if skill not in (each.known, each.challenger)]

    def relevant(self, task: str) -> list[LearntSkill]:
        """Every configuration, and the other skills that share most words with the task."""
        asked = set(words(task))

        def shared(skill: LearntSkill) -> int:
            return len(asked.intersection(words(f"{skill.subject} {skill.statement}")))

        configurations = [skill for skill in self.skills.values() if skill.kind == "configuration"]
        others = [skill for skill in self.skills.values() if skill.kind != "configuration" and shared(skill)]
        return configurations + sorted(others, key=shared, reverse=True)[:RETRIEVED]
