"""The reviewed part of knowledge: folders, with values files layered over them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from incident_env.catalog.document import Document
from incident_env.catalog.fields import field_name
from incident_env.errors import InputError, unknown_name
from incident_env.files import FileError
from incident_env.knowledge.confined_files import entry, read_inside, unix_lines
from incident_env.knowledge.skill import Skill, Warn, parse_skill
from incident_env.knowledge.store import MAX_SKILLS, SkillStore
from incident_env.llm.templates import renderer

BUILT_IN = Path(__file__).parent / "builtin"
MAX_PAGE_CHARS = 100_000
PAGE_FILES = {"environment": "environment.md", "cluster": "cluster.md"}

_PAGE_KEYS = {"environment": "environment", "clusterNotes": "cluster"}
_SKILLS_KEY = "extraSkills"

render = renderer(__package__)


class Page(NamedTuple):
    text: str
    source: str


@dataclass(frozen=True)
class ReviewedKnowledge:
    pages: dict[str, Page] = field(default_factory=dict)  # by the keys of `PAGE_FILES`
    skills: dict[str, Skill] = field(default_factory=dict)  # by name in lower case, in order

    @cached_property
    def prompt(self) -> str:
        pages = {name: page.text for name, page in self.pages.items()}
        return render("reviewed", pages=pages, skills=self.skills.values())

    @cached_property
    def hash(self) -> str:
        """Of all that an agent can be shown, wherever the files are and however they were saved."""
        return digest(self.prompt, [skill.body for skill in self.skills.values()])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def read_reviewed(folders: Sequence[Path], values: Sequence[Path], warn: Warn) -> ReviewedKnowledge:
    """What comes later replaces a page, or a skill of the same name."""
    layered = ReviewedKnowledge()
    for folder in folders:
        _add_folder(layered, folder, warn)
    for path in values:
        _add_values(layered, path, warn)
    if len(layered.skills) > MAX_SKILLS:
        raise InputError(f"there may be at most {MAX_SKILLS:,} skills")
    return ReviewedKnowledge(layered.pages, dict(sorted(layered.skills.items())))


def _add_folder(reviewed: ReviewedKnowledge, folder: Path, warn: Warn) -> None:
    if not folder.is_dir():
        raise FileError(folder, None, "not a folder" if folder.exists() else "no such folder")
    for page, name in PAGE_FILES.items():
        path = entry(folder, name)
        _add_page(reviewed, page, read_inside(folder, path), path)
    reviewed.skills.update({skill.name.lower(): skill for skill in SkillStore(folder, warn).skills()})


def _add_page(reviewed: ReviewedKnowledge, page: str, text: str, path: Path) -> None:
    if len(text) > MAX_PAGE_CHARS:
        raise FileError(path, None, f"the {page} text may have at most {MAX_PAGE_CHARS:,} characters")
    if text.strip():
        reviewed.pages[page] = Page(unix_lines(text).strip(), str(path))


def _add_values(reviewed: ReviewedKnowledge, path: Path, warn: Warn) -> None:
    """As in Helm, the file may set much else. Only `knowledge` is read."""
    try:
        document = Document(path)
    except FileError as error:
        if error.cause != "empty":
            raise
        document = None
    if not (document and (section := _mapping(document, document.content.get("knowledge"), "knowledge"))):
        warn(f"{path}: it has no 'knowledge' section, so it changes nothing")
        return
    keys = {_folded(key): key for key in [*_PAGE_KEYS, _SKILLS_KEY]}
    for given, value in section.items():
        key = keys.get(_folded(given))
        if key is None:
            warn(str(document.complaint(unknown_name("key", str(given), keys.values()), "knowledge", given)))
        elif key == _SKILLS_KEY:
            _add_skills(reviewed, document, _mapping(document, value, "knowledge", given), given, warn)
        else:
            _add_page(reviewed, _PAGE_KEYS[key], _text(document, value, "knowledge", given), path)


def _add_skills(
    reviewed: ReviewedKnowledge, document: Document, skills: dict[Any, Any], key: str, warn: Warn
) -> None:
    for name, value in skills.items():
        text, flaws = _text(document, value, "knowledge", key, name), list[str]()
        if value is None:
            reviewed.skills.pop(str(name).lower(), None)
            continue
        try:
            reviewed.skills[str(name).lower()] = parse_skill(
                str(name), text, str(document.path), flaws.append
            )
        except InputError as error:
            raise document.complaint(str(error), "knowledge", key, name) from None
        for flaw in flaws:
            warn(str(document.complaint(f"{name}: {flaw}", "knowledge", key, name)))


def _mapping(document: Document, value: object, *where: str) -> dict[Any, Any]:
    if value and not isinstance(value, dict):
        raise document.complaint(f"'{where[-1]}' must hold lines of key: value", *where)
    return value if isinstance(value, dict) else {}


def _text(document: Document, value: object, *where: str) -> str:
    if not isinstance(value, str | None):
        raise document.complaint(
            f"'{where[-1]}' must be text: write '{where[-1]}: |', then indent it", *where
        )
    return value or ""


def _folded(key: object) -> str:
    return str(field_name(key)).replace("_", "")
