"""Finding the recordings in a folder, whatever their layout."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from incident_env.aiops.contract import Case, Dataset, Window
from incident_env.aiops.cutting import Cut, diagnosis_case, onsets
from incident_env.aiops.folders import cache_folder, digest, digest_of_files
from incident_env.aiops.reading import exports, microservo, nezha, rcaeval, rcd
from incident_env.aiops.reading.manifests import check_length, read_manifest
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.store import Layout, Store
from incident_env.errors import unknown_name
from incident_env.files import FileError, write_whole

_LAYOUTS: tuple[Layout, ...] = (microservo, nezha, rcaeval, rcd, exports)
_MAX_DEPTH = 4  # RCAEval's releases are RE2/RE2-OB/<service>_<fault>/<number>


def open_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Read a folder in MicroServo's, RCAEval's, RCD's or Nezha's layout, or of exports, or several."""
    root = Path(path).expanduser().resolve()
    if not root.is_dir():
        cause = "it is a file: name the dataset's folder" if root.exists() else "there is no such folder"
        raise FileError(Path(path), None, cause)
    found = list(_recordings(root, _MAX_DEPTH))
    if not found:
        layouts = "MicroServo's, RCAEval's, RCD's or Nezha's layout"
        cause = (
            f"it holds no dataset in {layouts}, and no labels.csv beside JSON from Prometheus, Jaeger or OTLP"
        )
        raise FileError(Path(path), None, cause)
    cache, identity = _cache_of(root, [file for layout, folder in found for file in layout.files(folder)])
    opened = [_open(layout, folder, cache / str(number)) for number, (layout, folder) in enumerate(found)]
    opened.sort(key=lambda each: each[0].start_s)
    return Dataset(
        name=read_manifest(root).name or root.name,
        identity=identity,
        recordings=[recording for recording, _ in opened],
        cases=[case for _, cases in opened for case in cases],
    )


def _recordings(folder: Path, depth: int) -> Iterator[tuple[Layout, Path]]:
    read_manifest(folder)
    if layout := next((each for each in _LAYOUTS if each.recognises(folder)), None):
        yield layout, folder
    elif depth:
        for child in sorted(folder.iterdir()):
            if child.is_dir() and not child.name.startswith((".", "__MACOSX")):
                yield from _recordings(child, depth - 1)


def _open(layout: Layout, folder: Path, cache: Path) -> tuple[Window, list[Case]]:
    cache.mkdir(exist_ok=True)
    whole, manifest = Store(layout, folder, cache).window(), read_manifest(folder)
    if manifest.start == whole.start_s - whole.step_s:  # its first samples only started the counters
        whole = replace(whole, start_s=whole.start_s - whole.step_s)
    recording = whole.between(whole.start_s, whole.end_s)
    if whole.faults and not recording.faults:
        raise FileError(folder, None, "none of its faults falls within its metrics: are the clocks the same?")
    if outside := len(whole.faults) - len(recording.faults):
        note(
            folder,
            None,
            f"{outside} of its {len(whole.faults)} faults are outside its metrics, and are skipped",
        )
    if strangers := sorted({fault.service for fault in recording.faults} - set(recording.services)):
        cause = unknown_name("service", strangers[0], recording.services)
        note(folder, None, f"a fault's service has no metrics, so no ranking of the services has it: {cause}")
    if layout is microservo:
        check_length(folder, manifest, recording)
    causes = onsets(recording)
    if manifest.incident and recording.faults:
        causes = {manifest.incident.paged: recording.faults}
    return recording, [diagnosis_case(recording, at_s, faults, Cut()) for at_s, faults in causes.items()]


def _cache_of(root: Path, files: list[Path]) -> tuple[Path, str]:
    """A folder for the dataset as it is now, and its identity, which is worked out once."""
    states = [(path, (status := path.stat()).st_size, status.st_ctime_ns) for path in files]
    readers = Path(__file__).parent
    parent = cache_folder("datasets")
    cache = parent / f"{digest(root)}-{digest(states, digest_of_files(readers, readers.glob('*.py')))}"
    if not (cache / "identity").is_file():
        identity = digest_of_files(root, files)
        with FileLock(parent / "lock"):
            _forget_outdated(parent, root, cache)
            write_whole(cache / "source", str(root))
            write_whole(cache / "identity", identity)
    return cache, (cache / "identity").read_text()


def _forget_outdated(parent: Path, root: Path, current: Path) -> None:
    """Copies of this dataset as it was, and of datasets that are gone."""
    for marker in parent.glob("*/source"):
        source = Path(marker.read_text(encoding="utf-8"))
        if marker.parent != current and (source == root or not source.exists()):
            shutil.rmtree(marker.parent, ignore_errors=True)
