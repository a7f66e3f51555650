"""What Kubernetes manifests say about a system's services."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from incident_env.catalog.document import read_documents
from incident_env.catalog.fields import NAME_PATTERN, field_name
from incident_env.files import FileError, read_text

_SUFFIXES = (".yaml", ".yml", ".json")
_WORKLOADS = ("deployment", "statefulset")
_SIGNS_OF_PODS = ("template", "jobtemplate", "containers")
_SIDECAR = re.compile(r"exporter|sidecar|-proxy$|^envoy$|fluent|filebeat|otel|-agent$")
_QUANTITY = re.compile(r"(\d*\.?\d+(?:[eE][-+]?\d{1,2})?) ?([mkKMGT]|[KMGT]i)?")
_SCALES = {None: 1, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12} | {
    f"{prefix}i": 1024**power for power, prefix in enumerate("KMGT", 1)
}


@dataclass(frozen=True)
class Workload:
    image: str
    labels: dict[str, Any]  # of its pods
    sizes: dict[str, float]  # those of a topology's fields that it states


@dataclass
class Manifests:
    workloads: dict[str, Workload] = field(default_factory=dict)
    selectors: dict[str, dict[str, Any]] = field(default_factory=dict)  # of each Service
    notes: list[str] = field(default_factory=list)

    def workload_behind(self, name: str) -> str:
        """Callers know a Service's name, which need not be that of the workload that it selects."""
        if name not in self.workloads and (selector := self.selectors.get(name)):
            for its_name, workload in self.workloads.items():
                if all(workload.labels.get(key) == value for key, value in selector.items()):
                    return its_name
        return name


def read_manifests(paths: Sequence[Path]) -> Manifests:
    manifests = Manifests()
    for path in paths:
        found = False
        for file in _files(path):
            for line, item in _objects(file):
                try:
                    found |= _take(manifests, item)
                except ValueError as error:
                    raise FileError(file, line, str(error)) from None
        if not found:
            manifests.notes.append(f"{path} has no Deployment, StatefulSet or Service.")
    if paths and not manifests.workloads:
        raise FileError(paths[0], None, "no Deployment or StatefulSet with any replicas was found")
    return manifests


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _SUFFIXES and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def _objects(file: Path) -> Iterator[tuple[int, Any]]:
    try:
        documents = read_documents(file)
    except FileError as error:
        if error.line and "{{" in read_text(file):
            raise FileError(file, error.line, "this is a template: render it first (helm template)") from None
        raise
    for line, document in documents:
        items = document if isinstance(document, list) else _at(document, "items")  # from `kubectl get`
        yield from ((line, item) for item in (items if isinstance(items, list) else [document]))


def _take(manifests: Manifests, item: Any) -> bool:
    """Whether the object is of a kind that tells anything."""
    kind, name = str(_at(item, "kind")).strip(), str(_at(item, "metadata", "name") or "").strip().lower()
    if kind.lower() == "service":
        manifests.selectors[name] = _mapping(_at(item, "spec", "selector"))
    elif kind.lower() not in _WORKLOADS:
        if any(_at(item, "spec", key) for key in _SIGNS_OF_PODS):
            manifests.notes.append(f"Left out the {kind} {name}: only Deployments and StatefulSets are read.")
        return False
    elif not name:
        raise ValueError(f"a {kind} has no metadata.name")
    elif not (re.fullmatch(NAME_PATTERN, name) and name[-1].isalnum()):
        raise ValueError(f"'{name[:80]}' cannot name a {kind}")
    elif (workload := _workload(name, _at(item, "spec"))).sizes["replicas"] == 0:
        manifests.notes.append(f"Ignored the {kind} {name}: it has 0 replicas.")
    elif manifests.workloads.setdefault(name, workload) != workload:
        manifests.notes.append(f"{name} is defined more than once: took the first.")
    return True


def _workload(name: str, spec: Any) -> Workload:
    containers = _at(spec, "template", "spec", "containers")
    main = min(
        containers if isinstance(containers, list) else [],
        key=lambda each: (_at(each, "name") != name, bool(_SIDECAR.search(str(_at(each, "name"))))),
        default=None,
    )
    replicas = _at(spec, "replicas")
    if replicas is not None and not re.fullmatch(r"\d+(\.0*)?", str(replicas).strip()):
        raise ValueError(f"{name}: replicas must be a whole number, not '{replicas}'")
    sizes: dict[str, float] = {"replicas": 1 if replicas is None else int(float(replicas))}
    if cores := _limit(name, main, "cpu"):
        sizes["cpu"] = round(cores, 6)
    if size := _limit(name, main, "memory"):
        sizes["memory_mb"] = max(round(size / 2**20), 1)
    labels = _mapping(_at(spec, "template", "metadata", "labels"))
    return Workload(str(_at(main, "image") or "").strip().lower(), labels, sizes)


def _limit(name: str, container: Any, resource: str) -> float | None:
    quantity = _at(container, "resources", "limits", resource)
    if quantity is None:
        return None
    if not (match := _QUANTITY.fullmatch(str(quantity).strip())):
        raise ValueError(f"{name}: the {resource} limit '{quantity}' is not a quantity such as 500m or 128Mi")
    return float(match[1]) * _SCALES[match[2]]


def _at(value: Any, *keys: str) -> Any:
    """What lies under some keys, or None."""
    for key in keys:
        value = next((item for name, item in _mapping(value).items() if field_name(name) == key), None)
    return value


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
