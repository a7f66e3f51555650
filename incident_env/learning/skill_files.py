"""A library as a knowledge folder, which `eval --knowledge` loads, and back."""

import re
from pathlib import Path

from pydantic import ValidationError

from incident_env.errors import InputError
from incident_env.knowledge.skill import MAX_DESCRIPTION_CHARS, Skill
from incident_env.knowledge.store import SkillStore
from incident_env.learning.roles.skills import LearntSkill, SkillLibrary

_LEARNT = "learnt"  # the key of the front matter that holds a skill's own fields
_LEADS = {"command": "The command:", "reflection": "What works:", "configuration": "To see it:"}


def write_library(library: SkillLibrary, folder: Path) -> None:
    """Skills that people have put there stay, even under a name that the library has."""
    store = SkillStore(folder)
    with store.locked():
        present = {each.name: each for each in store.skills()}
        theirs = {name.lower() for name, page in present.items() if _LEARNT not in page.details}
        for name, skill in library.skills.items():
            rivals = [each.challenger for each in library.conflicts if each.known == skill]
            if name not in theirs and present.get(name) != (page := _page(skill, rivals)):
                store.put(page)
        for name in present:
            if name.lower() not in theirs and name not in library.skills:
                store.delete(name)


def learnt_in(folder: Path) -> list[Skill]:
    """The skills that `learn` wrote. Any other has no command by which to validate it."""
    return [page for page in SkillStore(folder).skills() if _LEARNT in page.details]


def read_library(folder: Path) -> list[LearntSkill]:
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    skills = []
    for page in learnt_in(folder):
        try:
            skills.append(LearntSkill.model_validate(page.details[_LEARNT]))
        except ValidationError:
            raise InputError(f"{page.source}: its '{_LEARNT}' front matter is damaged") from None
    if not skills:
        raise InputError(f"{folder} has no skill that `learn` wrote. To add some to it, give it as --out")
    return skills


def _page(skill: LearntSkill, rivals: list[LearntSkill]) -> Skill:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", skill.command))])
    parts = [
        skill.statement,
        _LEADS[skill.kind],
        f"{fence}sh\n{skill.command}\n{fence}",
        *([f"Its output has: {skill.expect}"] if skill.expect else []),
        *(f"This is disputed, and not yet settled, by: {rival.statement}" for rival in rivals),
    ]
    description = " ".join(skill.statement.split())[:MAX_DESCRIPTION_CHARS]
    return Skill(skill.name, description, "\n\n".join(parts), {_LEARNT: skill.model_dump()})
