"""One case in RCAEval's layout: `<service>_<fault>/<number>/`, with a column for each service and metric."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.contract import Fault
from incident_env.aiops.reading import vocabulary, wide
from incident_env.aiops.reading.sampling import Part
from incident_env.aiops.reading.sheets import all_batches, first_sheet
from incident_env.files import FileError, read_text

_METRIC_FILES = ("simple_metrics", "simple_data", "data", "metrics")  # the first that is there


def recognises(folder: Path) -> bool:
    """Also a case that lacks a file, so that it is refused and not passed over."""
    sheets = _METRIC_FILES if folder.name.isdigit() else _METRIC_FILES[:2]
    return (folder / "inject_time.txt").is_file() or bool(first_sheet(folder, *sheets))


def files(folder: Path) -> list[Path]:
    if not ((folder / "inject_time.txt").is_file() and (metrics := first_sheet(folder, *_METRIC_FILES))):
        raise FileError(folder, None, "this case is unfinished: it needs inject_time.txt and its metrics")
    return [
        folder / "inject_time.txt",
        *metrics,
        *first_sheet(folder, "logs"),
        *first_sheet(folder, "traces"),
    ]


def metrics(folder: Path) -> Iterator[Part]:
    (path,) = first_sheet(folder, *_METRIC_FILES)
    return wide.parts(wide.samples(path)[0])


def logs(folder: Path) -> Iterator[pl.DataFrame]:
    for batch in all_batches(first_sheet(folder, "logs"), ["timestamp", "container_name", "message"]):
        yield pl.select(
            time_s=batch.times_s("timestamp"),
            service=batch.names("container_name"),
            pod=batch.text("pod_name").str.strip_chars(),
            message=batch.prose("message"),
        )


def traces(folder: Path) -> Iterator[pl.DataFrame]:
    required = ["startTime", "traceID", "spanID", "parentSpanID", "serviceName", "duration"]
    for batch in all_batches(first_sheet(folder, "traces"), required):
        yield pl.select(
            time_s=batch.times_s("startTime"),
            service=batch.names("serviceName"),
            trace_id=batch.text("traceID"),
            span_id=batch.text("spanID"),
            parent_span=batch.text("parentSpanID"),
            operation=batch.prose("operationName"),
            duration_s=batch.numbers("duration") / 1e6,
            error=vocabulary.failed(batch.text("statusCode")),
        )


def faults(folder: Path, end_s: float) -> list[Fault]:
    """The labels are the folder's name, and the fault lasts to the end."""
    words = folder.name.lower().split("_")
    if len(words) == 4:  # <benchmark>_<service>_<fault>_<number>
        service, kind = words[1:3]
    else:
        service, _, kind = folder.parent.name.lower().partition("_")
    if not (service and kind):
        raise FileError(folder, None, "a case must be in a folder named <service>_<fault>/<number>")
    path = folder / "inject_time.txt"
    try:
        start_s = float(read_text(path))
    except ValueError:
        raise FileError(path, 1, "it must hold one Unix time, in seconds") from None
    return [Fault(start_s, end_s, service, vocabulary.fault_type(kind))]
