"""Finds, reads and saves plans."""

import os
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path

import yaml

from incident_env.aiops.plans.chaos_mesh import is_manifest, plan_of_manifests
from incident_env.aiops.plans.plan import Plan
from incident_env.aiops.plans.schedule import Schedule
from incident_env.catalog.document import Document, read_documents
from incident_env.catalog.loader import PLANS, yaml_files
from incident_env.errors import InputError, unknown_name
from incident_env.files import FileError, read_text, write_whole

DEFAULT_TOPOLOGY = "online-boutique"  # of a manifest

# YAML would read 10:30 as 630, and so as seconds.
_HOURS_OR_MINUTES = re.compile(
    r"^[^#]*?\b(?:start|until|duration|every|gap) *: *\[?(\d+:\d\d)(?![\d:])", re.I
)


def plan_names(catalog: Path | None = None) -> dict[str, Path]:
    """The plans that ship, and those of a user's catalogue."""
    folders = [Path(str(resources.files("incident_tasks"))), *([catalog.expanduser()] if catalog else [])]
    return {
        path.stem.lower(): path
        for folder in folders
        if (folder / PLANS).is_dir()
        for path in yaml_files(folder / PLANS)
    }


def load_plan(
    source: str | os.PathLike[str],
    *,
    topology: str | None = None,
    duration: str | float | None = None,
    seed: int | None = None,
    target: str | None = None,
    labels: Mapping[str, str] | None = None,
    catalog: Path | None = None,
) -> Plan:
    """Read and check a plan's file, a plan by its name, or Chaos Mesh manifests.

    `topology`, `duration` and `seed` take the place of the file's. `target` and `labels` place a manifest.
    """
    path = _found(source, catalog)
    chosen = {"topology": topology, "duration": duration, "seed": seed}
    given = {name: value for name, value in chosen.items() if value is not None}
    documents = read_documents(path)
    if any(is_manifest(content) for _, content in documents):
        blank = Plan.parse(
            **{"name": path.stem[:200], "topology": DEFAULT_TOPOLOGY, "duration": "1h"} | given
        )
        return plan_of_manifests(path, documents, Schedule(blank, catalog), duration, target, labels or {})
    Plan.parse(**{"topology": DEFAULT_TOPOLOGY, "duration": "1h"} | given)  # so as not to blame the file
    _refuse_clock_times(path)
    document = Document(path)
    if target or labels:
        raise InputError(f"--target and --map place Chaos Mesh manifests, and {path} is none")
    document.content.setdefault("name", path.stem[:200])
    plan = document.parse(Plan, **given)
    with document.placing_errors():
        Schedule(plan, catalog)
    return plan


def plan_text(plan: Plan) -> str:
    return yaml.safe_dump(plan.fields(), sort_keys=False, default_flow_style=None, width=200)


def save_plan(plan: Plan, path: str | os.PathLike[str]) -> None:
    """A file that is there is replaced whole or not at all."""
    write_whole(Path(path), plan_text(plan))


def _found(source: str | os.PathLike[str], catalog: Path | None) -> Path:
    path, names = Path(source).expanduser(), plan_names(catalog)
    if not path.is_file() and (name := str(source).strip().lower()) in names:
        return names[name]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    raise InputError(f"{source} is no file, and an {unknown_name('plan', str(source), names)}")


def _refuse_clock_times(path: Path) -> None:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if match := _HOURS_OR_MINUTES.match(line):
            first, second = match[1].split(":")
            raise FileError(path, number, f"write {match[1]} as {first}h{second}m or as {first}m{second}s")
