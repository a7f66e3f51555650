"""MicroServo's layout, in CSV or Parquet."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.contract import Fault
from incident_env.aiops.reading import vocabulary
from incident_env.aiops.reading.labels import label_rows
from incident_env.aiops.reading.microservo_metrics import tidy_metrics
from incident_env.aiops.reading.sampling import Part
from incident_env.aiops.reading.sheets import all_batches, sheets_in
from incident_env.files import FileError


def recognises(folder: Path) -> bool:
    return bool(sheets_in(folder / "metric/container") or sheets_in(folder / "metric/istio"))


def files(folder: Path) -> list[Path]:
    names = ("metric/container", "metric/istio", "log", "trace")
    return [_ground_truth(folder), *(path for name in names for path in sheets_in(folder / name))]


def metrics(folder: Path) -> Iterator[Part]:
    return tidy_metrics(sheets_in(folder / "metric/container"), sheets_in(folder / "metric/istio"))


def logs(folder: Path) -> Iterator[pl.DataFrame]:
    for batch in all_batches(sheets_in(folder / "log"), ["timestamp", "cmdb_id"]):
        if not (heading := next(filter(batch.has, ("message", "value")), None)):
            raise FileError(batch.path, None, "it needs the column message")
        yield pl.select(
            time_s=batch.times_s("timestamp"),
            pod=batch.names("cmdb_id"),
            message=batch.prose(heading),
        )


def traces(folder: Path) -> Iterator[pl.DataFrame]:
    required = ["timestamp", "cmdb_id", "parent_span", "span_id", "trace_id", "duration"]
    for batch in all_batches(sheets_in(folder / "trace"), required):
        yield pl.select(
            time_s=batch.times_s("timestamp"),
            pod=batch.names("cmdb_id"),
            trace_id=batch.text("trace_id"),
            span_id=batch.text("span_id"),
            parent_span=batch.text("parent_span"),
            operation=batch.prose("operation_name").str.strip_chars(),
            duration_s=batch.numbers("duration") / 1e6,
            outgoing=batch.text("type").str.contains(r"(?i)^\s*(external|db)\s*$"),
            error=vocabulary.failed(batch.text("status_code")),
        )


def faults(folder: Path, end_s: float) -> list[Fault]:
    labels = label_rows(_ground_truth(folder), ["timestamp", "service", "failure_type", "duration"])
    if labels is None:
        return []
    rows = zip(
        labels.times_s("timestamp"),
        labels.lengths("duration"),
        labels.names("service"),
        labels.text("cmdb_id").str.strip_chars().str.to_lowercase(),
        labels.names("failure_type"),
        strict=True,
    )
    return [
        Fault(
            start_s,
            start_s + duration_s,
            # MicroServo cuts a service's name at its first hyphen.
            vocabulary.service_of_pod(pod) if pod and pod.startswith(f"{service}-") else service,
            vocabulary.fault_type(kind),
            pod if pod and pod != service else None,
        )
        for start_s, duration_s, service, pod, kind in rows
    ]


def _ground_truth(folder: Path) -> Path:
    for path in (folder / "groundtruth/groundtruth.json", folder / "groundtruth.json"):
        if path.is_file():
            return path
    raise FileError(folder, None, "this dataset is unfinished: it has no groundtruth/groundtruth.json")
