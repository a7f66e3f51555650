"""What our own datasets say of themselves, which shows when one is not whole."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from incident_env.aiops.contract import Window
from incident_env.aiops.reading.labels import read_json
from incident_env.errors import first_problem
from incident_env.files import FileError

_FORMAT = 1


class _Incident(BaseModel):
    paged: float


class Manifest(BaseModel):
    """The fields that reading needs. Other people's datasets have none."""

    format: int = _FORMAT
    name: str | None = None
    layout: str | None = None
    start: float | None = None
    end: float | None = None
    call_metrics: bool = True
    cases: list[str] = []
    incident: _Incident | None = None


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    content = read_json(path) if path.is_file() else None
    if not (isinstance(content, dict) and "world_version" in content):
        if folder.name.startswith(".") and folder.suffix == ".partial":
            raise FileError(folder, None, "this dataset is unfinished: its run was interrupted")
        return Manifest()
    if content.get("format") != _FORMAT:
        raise FileError(
            path, None, f"it has format {content.get('format')}, and this version reads {_FORMAT}"
        )
    try:
        manifest = Manifest.model_validate(content)
    except ValidationError as error:
        raise FileError(path, None, first_problem(error)) from None
    parts = manifest.cases or (["metric", "log", "trace"] if manifest.layout != "rcaeval" else [])
    if missing := [part for part in parts if not (folder / part).is_dir()]:
        raise FileError(folder, None, f"this dataset is unfinished: it has no {missing[0]}/")
    return manifest


def check_length(folder: Path, manifest: Manifest, recording: Window) -> None:
    if manifest.end is None:
        return
    last = recording.between(manifest.end - recording.step_s, recording.end_s).metrics
    columns = ["cpu_cores", "memory_bytes", *["request_rate"] * manifest.call_metrics]
    if not all(last[column].count() for column in columns):
        raise FileError(
            folder, None, "this dataset is unfinished: its metrics stop before its manifest's end"
        )
