"""Checks catalogue files: reads each, simulates each topology, starts each task and rehearses each fault."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from incident_env.catalog.document import Document
from incident_env.catalog.loader import FOLDERS, PLANS, Catalog, files_under, yaml_files
from incident_env.errors import InputError
from incident_env.files import FileError
from incident_env.incidents.checkup import ailments, unreached
from incident_env.incidents.scenario import scenario_of
from incident_env.oncall.scenario import HardScenario
from incident_env.raw.own_objects import idle_addresses, troubles
from incident_env.raw.scenario import RawScenario
from incident_env.world.draws import key_of

STARTS, RAW_STARTS = 5, 2  # incidents of each task
RAW_TASK = "kubernetes"  # in which a Kubernetes fault is rehearsed, unless a task lists it

# A file outside a catalogue's folders is known by the first of these keys that it has.
_TELLING_KEYS = {
    "forms": "fault type",
    "variants": "Kubernetes fault",
    "family": "task",
    "wordings": "runtime",
    "like": "runtime",
    "actions": "family",
    "tasks": "suite",
    "services": "topology",
}


class Verdict(NamedTuple):
    """On one file."""

    problems: list[FileError]
    warnings: list[FileError]


class Validation:
    """Of a catalogue's folder, one of its subfolders, one file, or with no path, the files that ship."""

    def __init__(self, path: Path | None) -> None:
        self._catalog, self._are_shipped = Catalog(), path is None
        self._sorts: dict[Path, str | None] = {}  # None where only the content can tell
        self._ignored: list[Path] = []
        if path is None:
            self._sorts |= {
                file: sort for sort, files in self._catalog.files().items() for file in files.values()
            }
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder")
        else:
            self._choose(path)
        self.files = [*self._sorts, *self._ignored]

    def check(self, path: Path) -> Verdict:
        if path in self._ignored:
            cause = f"--catalog ignores it, and reads only {', '.join(f'{name}/' for name in FOLDERS)}"
            return Verdict([], [FileError(path, None, cause)])
        try:
            return self._check(path, self._sorts[path] or _sort_by_content(path))
        except FileError as error:
            own = error.path.resolve() == path.resolve()
            cause = error.cause if own else f"it needs a bad file: {error}"
            return Verdict([FileError(path, error.line if own else None, cause)], [])
        except InputError as error:
            return Verdict([FileError(path, None, str(error))], [])

    def _choose(self, path: Path) -> None:
        folder = (path if path.is_dir() else path.parent).absolute()
        sort = FOLDERS.get(folder.name.lower())
        files = yaml_files(path) if path.is_dir() else [path]
        if path.is_dir() and (not files or any(child.name.lower() in FOLDERS for child in path.iterdir())):
            neighbours = files_under(path)
            self._sorts |= {file: sort for sort, file in neighbours}
            for child in sorted(path.iterdir()):
                if child.is_dir() and not child.name.startswith(".") and child.name != PLANS:
                    files += yaml_files(child)
            self._ignored = [file for file in files if file not in self._sorts]
        else:
            neighbours = files_under(folder.parent) if sort else []
            self._sorts |= dict.fromkeys(files, sort)
        for its_sort, file in neighbours:
            with suppress(FileError):  # a clash of names is reported when that file is checked
                self._catalog.add(its_sort, file)

    def _check(self, path: Path, sort: str) -> Verdict:
        name = self._catalog.add(sort, path)
        self._catalog.read(sort, name)
        if sort == "topology":
            return self._check_topology(Document(path), name)
        if sort == "Kubernetes fault" and not self._are_shipped:  # Those that ship would take minutes.
            return Verdict(list(self._failed_variants(Document(path), name)), [])
        return Verdict(list(self._failed_start(Document(path), name)) if sort == "task" else [], [])

    def _check_topology(self, document: Document, name: str) -> Verdict:
        topology = self._catalog.topology(name)
        problems = [
            document.complaint(ailment.complaint, "services", ailment.service, ailment.field)
            for ailment in ailments(self._catalog, topology)
        ]
        if topology.objects and not problems:
            problems = [document.complaint(why, *where) for why, where in troubles(self._catalog, topology)]
        warnings = [
            document.complaint(
                f"no request reaches {service}, so no fault there can hurt", "services", service
            )
            for service in unreached(topology)
        ]
        if topology.objects and not problems:
            warnings += (
                document.complaint(why, *where) for why, where in idle_addresses(self._catalog, topology)
            )
        return Verdict(problems, warnings)

    def _failed_start(self, document: Document, name: str) -> Iterator[FileError]:
        is_raw = bool(self._catalog.task(name).raw)
        try:
            scenario = self._raw_scenario(name, "train", ()) if is_raw else scenario_of(self._catalog, name)
            for seed in range(RAW_STARTS if is_raw else STARTS):
                scenario.start(key_of("validation", seed))
        except InputError as error:
            yield document.complaint(str(error), "raw" if is_raw else "causes")

    def _failed_variants(self, document: Document, name: str) -> Iterator[FileError]:
        """Each has to find a place, hurt users until its first repair is made, and be mended by that."""
        fault = self._catalog.cluster_fault(name)
        task_id = next(self._tasks_with(name), RAW_TASK)
        for variant in () if fault.harmless else fault.variants:
            try:
                self._raw_scenario(task_id, "test", (f"{name}.{variant}",))
            except InputError as error:
                yield document.complaint(str(error), "variants", variant)

    def _raw_scenario(self, task_id: str, split: str, faults: tuple[str, ...]) -> RawScenario:
        recipe = self._catalog.task(task_id).raw
        scenario = HardScenario if recipe and recipe.hardness else RawScenario
        return scenario(self._catalog, task_id, split, None, faults)

    def _tasks_with(self, fault: str) -> Iterator[str]:
        for name in self._catalog.files()["task"]:
            with suppress(InputError):  # A bad one is reported when its own file is checked.
                if (recipe := self._catalog.task(name).raw) and fault in (recipe.faults or ()):
                    yield name


def _sort_by_content(path: Path) -> str:
    content = Document(path).content
    if "apiversion" in content:
        raise FileError(
            path, None, "this is a Kubernetes manifest: `incident-env topology import` reads those"
        )
    for key, sort in _TELLING_KEYS.items():
        if key in content:
            return sort
    raise FileError(path, None, f"not a catalogue file: it has none of the keys {', '.join(_TELLING_KEYS)}")
