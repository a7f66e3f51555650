"""Finds catalogue files by name, reads each when it is first needed, and checks what it refers to."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, cast, get_args

from incident_env.catalog.conditions import Condition
from incident_env.catalog.document import Document
from incident_env.catalog.fields import ChangeNotes, Entry, Misplaced, require
from incident_env.catalog.mechanism import Mechanism
from incident_env.catalog.outline import Outline
from incident_env.catalog.references import check_references
from incident_env.catalog.runbook import RunbookPage
from incident_env.catalog.runtime import Runtime
from incident_env.catalog.task import Difficulty, Family, Suite, Task
from incident_env.catalog.topology import Topology
from incident_env.errors import InputError, check_name
from incident_env.files import FileError

if TYPE_CHECKING:
    from incident_env.catalog.cluster_fault import ClusterFault

_SHIPPED = Path(str(resources.files("incident_tasks")))
FOLDERS = {
    "classic": "task",
    "generated": "task",
    "raw-tasks": "task",
    "tasks": "task",
    "families": "family",
    "faults": "fault type",
    "kubernetes-faults": "Kubernetes fault",
    "runtimes": "runtime",
    "suites": "suite",
    "topologies": "topology",
}
# A user's own file may have had one of these names before it shipped, so that file takes its place.
_YIELDING = {
    ("topology", "otel-demo"),
    ("topology", "train-ticket"),
    ("task", "sandbox"),
    ("task", "kubernetes"),
    ("suite", "bench-kubernetes"),
}
PLANS = "plans"  # a catalogue's folder too, which only the AIOps workbench reads


class Catalog:
    """The shipped files, and a user's own folder beside them."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._paths: dict[str, dict[str, Path]] = {sort: {} for sort in FOLDERS.values()}
        self._entries: dict[tuple[str, str], Entry] = {}
        for sort, path in files_under(_SHIPPED) + (files_under(folder) if folder else []):
            self.add(sort, path)

    def __reduce__(self) -> tuple[Callable[[Path | None], "Catalog"], tuple[Path | None]]:
        return open_catalog, (self._folder,)

    def task(self, name: str) -> Task:
        return cast(Task, self.read("task", name))

    def topology(self, name: str) -> Topology:
        return cast(Topology, self.read("topology", name))

    def mechanism(self, name: str) -> Mechanism:
        return cast(Mechanism, self.read("fault type", name))

    def cluster_fault(self, name: str) -> "ClusterFault":
        return cast("ClusterFault", self.read("Kubernetes fault", name))

    def runtime(self, name: str) -> Runtime:
        return cast(Runtime, self.read("runtime", name))

    def suite(self, name: str) -> Suite:
        return cast(Suite, self.read("suite", name.strip().lower()))

    def tasks(self) -> list[Task]:
        order = get_args(Difficulty)
        tasks = map(self.task, self._paths["task"])
        return sorted(tasks, key=lambda task: (order.index(task.difficulty), task.max_steps, task.id))

    def mechanisms(self) -> list[Mechanism]:
        """Those that some task may have as a cause."""
        names = {name for task in self.tasks() for name in task.family.fault_types}
        return [self.mechanism(name) for name in sorted(names)]

    def files(self) -> Mapping[str, Mapping[str, Path]]:
        """Every file, by its sort ("topology", "task" and so on) and its name."""
        return self._paths

    def own(self, sort: str) -> list[str]:
        """The names of the user's files of one sort."""
        return [name for name, path in self._paths[sort].items() if _SHIPPED not in path.parents]

    def add(self, sort: str, path: Path) -> str:
        """Make a file known, by the name that is returned."""
        name = path.stem.lower()
        taken = self._paths[sort].setdefault(name, path)
        if (sort, name) in _YIELDING and _SHIPPED in taken.parents:
            self._paths[sort][name] = taken = path
        if taken is not path and taken.resolve() != path.resolve():
            raise FileError(path, None, f"the {sort} '{path.stem}' is already defined in {taken}")
        return name

    def read(self, sort: str, name: str) -> Entry:
        if (sort, name) not in self._entries:
            document = Document(self._paths[sort][check_name(sort, name, self._paths[sort])])
            with document.placing_errors():
                if str(document.content.setdefault("name", name)).lower() != name:
                    raise Misplaced(f"the name must be the file's, '{name}'", "name")
                self._entries[sort, name] = self._checked(sort, document)
        return self._entries[sort, name]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for sort, paths in self._paths.items():
            for name, path in sorted(paths.items()):
                digest.update(repr((sort, name, _content(path, path.read_bytes()))).encode())
        return digest.hexdigest()[:16]

    def _checked(self, sort: str, document: Document) -> Entry:
        """A file's entry, once all that it refers to has been found."""
        if sort == "task":
            return self._read_task(document)
        if sort == "runtime":
            return self._filled(document.parse(Runtime))
        if sort == "topology":
            topology = document.parse(Outline).completed()
            for name, service in topology.services.items():
                require("runtime", service.runtime, self._paths["runtime"], "services", name, "runtime")
            return topology
        if sort == "suite":
            suite = document.parse(Suite)
            for name in suite.tasks:
                require("task", name, self._paths["task"], "tasks", name)
            return suite
        if sort == "family":
            family = document.parse(Family)
            for index, name in enumerate(family.fault_types):
                require("fault type", name, self._paths["fault type"], "fault_types", index)
            return family
        if sort == "Kubernetes fault":
            return self._read_cluster_fault(document)
        return document.parse(Mechanism)

    def _filled(self, runtime: Runtime) -> Runtime:
        """With its gaps filled from the runtime that it is like."""
        if runtime.like:
            require("runtime", runtime.like, self._paths["runtime"], "like")
            if Document(self._paths["runtime"][runtime.like]).content.get("like"):
                raise Misplaced(f"'{runtime.like}' is itself like another runtime", "like")
            model = self.runtime(runtime.like)
            filled = {
                each: vars(model)[each] | vars(runtime)[each] for each in ("wordings", "held_out", "replies")
            }
            runtime = runtime.model_copy(update=filled | {"steps": runtime.steps or model.steps})
        own = runtime.changes
        if not (own.revision and own.config):  # Only guilty changes would have words.
            usual = self.runtime(runtime.like or "generic").changes
            notes = ChangeNotes(revision=own.revision or usual.revision, config=own.config or usual.config)
            runtime = runtime.model_copy(update={"changes": notes})
        if Condition.REQUEST not in runtime.wordings:
            raise Misplaced("a runtime needs wordings for 'request'", "wordings")
        return runtime

    def _read_cluster_fault(self, document: Document) -> "ClusterFault":
        from incident_env.catalog.cluster_fault import ClusterFault

        fault = document.parse(ClusterFault)
        for index, name in enumerate(fault.rivals):
            require("Kubernetes fault", name, self._paths["Kubernetes fault"], "rivals", index)
        return fault

    def _read_task(self, document: Document) -> Task:
        if not (family := document.content.get("family")):
            raise Misplaced(f"a task needs a family: {', '.join(self._paths['family'])}", "family")
        name = str(family).strip().lower()
        require("family", name, self._paths["family"], "family")
        task = document.parse(Task, family=self.read("family", name))
        check_references(task, self)
        return task


def files_under(root: Path) -> list[tuple[str, Path]]:
    """The files of a catalogue's folder, each with its sort."""
    if not root.is_dir():
        raise InputError(f"the catalogue {root} is not a folder")
    files = [
        (FOLDERS[folder.name.lower()], path)
        for folder in sorted(root.iterdir())
        if folder.name.lower() in FOLDERS and folder.is_dir()
        for path in yaml_files(folder)
    ]
    if not files and not (root / PLANS).is_dir():
        raise InputError(f"{root} has no .yaml files under {', '.join(f'{name}/' for name in FOLDERS)}")
    return files


def yaml_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
    ]


def open_catalog(folder: Path | None = None) -> Catalog:
    """A process reads each file once."""
    return _shipped() if folder is None else _with_folder(folder.expanduser().absolute())


def task_ids(catalog: str | Path | None = None) -> list[str]:
    """The id of every task that ships, and of those in a folder of your own."""
    return [task.id for task in open_catalog(None if catalog is None else Path(catalog)).tasks()]


def runbook_pages(catalog: str | Path | None = None) -> dict[str, RunbookPage]:
    """By fault type, the `runbook` sections of the files that ship and of those in a folder of your own."""
    opened = open_catalog(None if catalog is None else Path(catalog))
    return dict(_runbook_pages(opened))


@lru_cache(maxsize=16)
def _runbook_pages(catalog: Catalog) -> dict[str, RunbookPage]:
    return {
        fault.name: fault.runbook.model_copy(update={"summary": fault.runbook.summary or fault.summary})
        for fault in map(catalog.mechanism, catalog.files()["fault type"])
        if fault.runbook
    }


_shipped = cache(Catalog)
_with_folder = lru_cache(maxsize=16)(Catalog)


@lru_cache(maxsize=1024)
def _content(path: Path, _written: bytes) -> object:
    """A file is parsed again only if its bytes have changed."""
    return Document(path).content
