"""The skills of one folder. Any number of processes may read and write it, and be killed at any moment."""

import logging
import os
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from incident_env.errors import InputError
from incident_env.files import FileError
from incident_env.knowledge.confined_files import LOCKS, entry, inside, lock_of, read_inside, replace_inside
from incident_env.knowledge.skill import Skill, Warn, checked_name, parse_skill, skill_text
from incident_env.llm.replies import one_line

MAX_SKILLS = 5000

_FILE = "SKILL.md"
_FLAT_PREFIX, _FLAT_SUFFIX = "skill__", ".md"  # a ConfigMap's keys cannot hold a slash

_log = logging.getLogger(__name__)


def log_problem(problem: str) -> None:
    _log.warning("warning: %s", one_line(problem, 1000))


class SkillStore:
    """Names that differ only in letter case are one name, as they are on some disks."""

    def __init__(self, folder: Path, warn: Warn = log_problem) -> None:
        self.folder = folder
        self._warn = warn

    def skills(self) -> list[Skill]:
        """By name. One that cannot be read is left out, with a warning."""
        found: dict[str, Skill] = {}
        with self._between_writes():
            for path in self._listing(entry(self.folder, "skills")):
                if path.suffix.lower() == ".md" and path.stem.lower() != "readme" and path.is_file():
                    self._warn(f"{path}: left out: a skill's file is skills/NAME/{_FILE}")
            for name, path in self._files():
                if skill := self._read(name, path):
                    if hidden := found.get(name.lower()):
                        self._warn(f"{hidden.source}: hidden by {path}, which has the same name")
                    found[name.lower()] = skill
        return [found[name] for name in sorted(found)]

    def locked(self) -> AbstractContextManager[object]:
        """Keeps other writers and readers waiting, for a change that depends on what was read."""
        return lock_of(self.folder)

    def put(self, skill: Skill) -> None:
        """Add it, or replace the skill of its name. One that would load with a warning is refused."""
        flaws: list[str] = []
        text = skill_text(skill)
        parse_skill(skill.name, text, "", flaws.append)
        if flaws:
            raise InputError(f"the skill {skill.name!r} is refused: {flaws[0]}")
        path = entry(entry(self.folder, "skills") / skill.name, _FILE)
        with self.locked():
            earlier = self._files_of(skill.name)
            if not earlier and len(self._files()) >= MAX_SKILLS:
                raise FileError(self.folder, None, f"a folder may have at most {MAX_SKILLS:,} skills")
            replace_inside(self.folder, path, text)
            for _, other in earlier:
                if not other.exists() or not other.samefile(path):
                    self._remove(other)

    def delete(self, name: str) -> bool:
        """Whether there was such a skill. Other files in its folder stay."""
        with self.locked():
            files = self._files_of(name)
            for _, path in files:
                self._remove(path)
        return bool(files)

    def _between_writes(self) -> AbstractContextManager[object]:
        """Reading leaves no trace in a folder that nothing has written to."""
        return self.locked() if os.access(self.folder / LOCKS, os.W_OK) else nullcontext()

    def _files(self) -> list[tuple[str, Path]]:
        """Each name with its file. Of two with one name, the later counts."""
        tops = self._listing(self.folder)
        flat = [
            (path.name[len(_FLAT_PREFIX) : -len(_FLAT_SUFFIX)], path)
            for path in tops
            if path.name.lower().startswith(_FLAT_PREFIX) and path.name.lower().endswith(_FLAT_SUFFIX)
        ]
        folders = [*tops, *self._listing(entry(self.folder, "skills"))]
        files = flat + [(each.name, path) for each in folders if os.path.lexists(path := entry(each, _FILE))]
        if len(files) > MAX_SKILLS:
            raise FileError(self.folder, None, f"a folder may have at most {MAX_SKILLS:,} skills")
        return files

    def _files_of(self, name: str) -> list[tuple[str, Path]]:
        wanted = checked_name(name).lower()
        return [file for file in self._files() if file[0].lower() == wanted]

    def _listing(self, folder: Path) -> list[Path]:
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
        return [path for path in paths if not path.name.startswith(".")]

    def _read(self, name: str, path: Path) -> Skill | None:
        try:
            text = read_inside(self.folder, path)
            return parse_skill(name, text, str(path), lambda flaw: self._warn(f"{path}: {flaw}"))
        except InputError as error:
            self._warn(f"{path}: left out: {error.cause if isinstance(error, FileError) else error}")
            return None

    def _remove(self, path: Path) -> None:
        parent = inside(self.folder, path.parent)
        (parent / path.name).unlink(missing_ok=True)
        if path.parent != self.folder:
            with suppress(OSError):  # it holds more
                path.parent.rmdir()
