"""Finds a user's Kubernetes manifests and Compose files, and reads each as what it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from incident_env.catalog.document import read_documents
from incident_env.catalog.importing import compose
from incident_env.catalog.importing.inventory import Inventory, at
from incident_env.catalog.importing.kubernetes import Objects
from incident_env.files import FileError, read_text

_SUFFIXES = (".yaml", ".yml", ".json")


def read_manifests(paths: Sequence[Path]) -> Inventory:
    inventory = Inventory()
    found = {path: [(file, *each) for file in _files(path) for each in _documents(file)] for path in paths}
    # A workload's variables may come from a ConfigMap in any of the files.
    objects = Objects([item for documents in found.values() for _, _, item in documents])
    for path, documents in found.items():
        useful = False
        for file, line, item in documents:
            with _reading(file, line):
                if not compose.has_services(item):
                    useful |= objects.take(inventory, item)
                elif objects.has_workloads and file != path:
                    inventory.notes.append(f"Left out the Compose file {file}, since there are manifests.")
                else:
                    useful |= compose.take(inventory, item, file)
        if not useful:
            inventory.notes.append(f"{path} has no Deployment, StatefulSet, Service or Compose service.")
    if paths and not inventory.workloads:
        cause = "no Deployment or StatefulSet with any replicas was found, and no Compose service"
        raise FileError(paths[0], None, cause)
    objects.add_hosts(inventory)
    return inventory


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    return sorted(files, key=lambda file: (len(file.suffixes), file))  # compose.yaml before compose.test.yaml


def _documents(file: Path) -> Iterator[tuple[int, Any]]:
    try:
        documents = read_documents(file)
    except FileError as error:
        if error.line and "{{" in read_text(file):
            raise FileError(file, error.line, "this is a template: render it first (helm template)") from None
        raise
    for line, document in documents:
        items = document if isinstance(document, list) else at(document, "items")  # from `kubectl get`
        yield from ((line, item) for item in (items if isinstance(items, list) else [document]))


@contextmanager
def _reading(file: Path, line: int) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except ValueError as error:
        raise FileError(file, line, str(error)) from None
