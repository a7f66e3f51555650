"""An algorithm that is known by its code's place, and so can be run in a process of its own."""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from incident_env.aiops.contract import Task
from incident_env.aiops.exam import Exam
from incident_env.aiops.folders import digest, digest_of_files
from incident_env.aiops.plugins.environments import python_for
from incident_env.aiops.plugins.guest import ENTRY_FILE, description
from incident_env.aiops.plugins.host import Job, Transcript, run_guest
from incident_env.aiops.scoring import task_named
from incident_env.errors import InputError
from incident_env.files import FileError

_LONGEST_NAME = 64
_IMPORT_LIMIT_S = 120.0
_ENTRY_MODULE = Path(ENTRY_FILE).stem
_BASELINES = Path(__file__).parents[1] / "baselines"
_NOT_CODE = ("pyvenv.cfg", "manifest.json")  # mark an environment and a dataset


class Plugin(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    task: Task
    summary: str
    folder: Path | None  # None if it is built in
    module: str
    attribute: str

    def fingerprint(self) -> str:
        """Changes when its code, requirements or other files do."""
        folder = self.folder or _BASELINES
        return digest(self.attribute, digest_of_files(folder, _own_files(folder)))

    def run(self, exam: Exam, limit_s: float) -> Transcript:
        job = Job(str(self.folder) if self.folder else None, self.module, self.attribute)
        try:
            return _run(self.folder, job, exam, limit_s)
        except InputError as error:
            return Transcript(failure=str(error))


def built_in() -> list[Plugin]:
    from incident_env.aiops.baselines import BASELINES

    return [
        Plugin(**description(each.__name__, each), folder=None, module=each.__module__) for each in BASELINES
    ]


def plugins_in(path: Path) -> list[Plugin]:
    """Installs the folder's requirements, and imports its file in another process to see what it has."""
    folder = (path.parent if path.name == ENTRY_FILE else path).expanduser().resolve()
    transcript = _run(folder, Job(str(folder), _ENTRY_MODULE, None), None, _IMPORT_LIMIT_S)
    entry = folder / ENTRY_FILE
    if transcript.failure or not transcript.found:
        raise FileError(entry, None, transcript.failure or "it has no class with `task` and `detect`")
    plugins: list[Plugin] = []
    for found in transcript.found:
        name = found["name"] or (folder.name if len(transcript.found) == 1 else found["attribute"])
        if not (name.isprintable() and name == name.strip() and len(name) <= _LONGEST_NAME):
            raise FileError(entry, None, f"a name must be 1 to {_LONGEST_NAME} printable characters")
        if any(name == other.name for other in plugins):
            raise FileError(entry, None, f"two of its classes are named '{name}'")
        known = {"name": name, "task": task_named(found["task"]), "folder": folder, "module": _ENTRY_MODULE}
        plugins.append(Plugin.model_validate(found | known))
    return plugins


def _run(folder: Path | None, job: Job, exam: Exam | None, limit_s: float) -> Transcript:
    if folder and not (folder / ENTRY_FILE).is_file():
        cause = f"it has no {ENTRY_FILE}" if folder.is_dir() else "there is no such folder"
        raise FileError(folder, None, cause)
    return run_guest(python_for(folder) if folder else None, job, exam, limit_s)


def _own_files(folder: Path) -> Iterator[Path]:
    """Without what a user who works in the folder makes there, which would change with every run."""
    for parent, children, names in os.walk(folder):
        children[:] = [
            name
            for name in children
            if not name.startswith((".", "__pycache__", "leaderboards"))
            and not any(Path(parent, name, mark).exists() for mark in _NOT_CODE)
        ]
        paths = (Path(parent, name) for name in names if name[0] != "." and not name.endswith(".html"))
        yield from filter(Path.is_file, paths)
