"""A folder of what Prometheus, Jaeger and OpenTelemetry export as JSON, with a file of labels."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.contract import Fault
from incident_env.aiops.reading import prometheus_metrics, spans, vocabulary
from incident_env.aiops.reading.cells import Batch
from incident_env.aiops.reading.labels import label_rows
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.prometheus import read_series
from incident_env.aiops.reading.sampling import Clock, Part, joined
from incident_env.aiops.reading.sheets import batches
from incident_env.aiops.reading.tracers import read_spans
from incident_env.files import FileError, decode

_LABEL_FILES = ("labels.csv", "labels.parquet", "labels.json")
_HEAD_BYTES = 2**16
# A file is known by the first of these keys that it has, so that traces need not be parsed to find metrics.
_KEYS = re.compile(
    r'"(?:(?P<metrics>resultType|errorType|metric)'
    r'|(?P<traces>resourceSpans|resource_spans|batches|spans|traceID))"\s*:'
)
_SPANS_CLOCK = Clock(0.0, 60.0)  # for a folder with no metrics
_SERVICE = ["time_s", "service"]


def recognises(folder: Path) -> bool:
    return bool(_label_files(folder)) and any(map(_kind, _others(folder)))


def files(folder: Path) -> list[Path]:
    return [*_label_files(folder), *_others(folder)]


def metrics(folder: Path) -> Iterator[Part]:
    kinds = {path: _kind(path) for path in _others(folder)}
    if unread := [str(path.relative_to(folder)) for path, kind in kinds.items() if not kind]:
        note(folder, None, f"skipped, as not JSON from Prometheus, Jaeger or OTLP: {_first_few(unread)}")
    figures, clock = list[pl.DataFrame](), _SPANS_CLOCK
    if found := read_series(folder, [path for path, kind in kinds.items() if kind == "metrics"]):
        series, clock = found
        _note_unknown(folder, series)
        yield Part("series", series.with_columns(pl.col("name").cast(pl.String).str.strip_suffix(":")))
        figures, calls = prometheus_metrics.tables(series)
        if calls is not None:
            yield Part("calls", calls)
    if figures := figures + _of_spans(
        folder, clock, {name for each in figures for name in each["service"].unique()}
    ):
        yield Part("metrics", _first_of_each(figures))


def logs(folder: Path) -> Iterator[pl.DataFrame]:
    return iter(())


def traces(folder: Path) -> Iterator[pl.DataFrame]:
    """Jaeger is searched by service, so one trace is in the export of each service that it passes through."""
    seen: set[int] = set()
    for path in _others(folder):
        if _kind(path) == "traces":
            rows = read_spans(path)
            keys = rows.select("trace_id", "span_id", "service", "outgoing").hash_rows()
            new = pl.Series([key not in seen for key in keys], dtype=pl.Boolean) & keys.is_first_distinct()
            seen.update(keys)
            yield rows.filter(new)


def faults(folder: Path, end_s: float) -> list[Fault]:
    path, *others = _label_files(folder)
    if others:
        raise FileError(folder, None, f"it has both {path.name} and {others[0].name}: keep one")
    if path.suffix.lower() == ".json":
        labels = label_rows(path, ["start", "service"])
        return _faults(labels) if labels else []
    return [fault for batch in batches(path, ["start", "service"]) for fault in _faults(batch)]


def _faults(labels: Batch) -> list[Fault]:
    starts_s = labels.times_s("start")
    if labels.has("end"):
        ends_s = labels.times_s("end")
        labels.refuse("end", ends_s < starts_s, "is before the start")
    elif labels.has("duration"):
        ends_s = starts_s + labels.lengths("duration")
    else:
        raise FileError(labels.path, None, "its faults need an end, or a duration in seconds")
    rows = zip(starts_s, ends_s, labels.names("service"), labels.text("type").fill_null(""), strict=True)
    return [
        Fault(start_s, end_s, service, vocabulary.fault_type(kind) or "unknown")
        for start_s, end_s, service, kind in rows
    ]


def _label_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if path.name.lower() in _LABEL_FILES]


def _others(folder: Path) -> list[Path]:
    """At any depth, without Markdown and the hidden files that editors and archivers leave."""
    labels = _label_files(folder)
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path not in labels and path.suffix.lower() != ".md"
        if not any(part.startswith((".", "~", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]


def _kind(path: Path) -> str | None:
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        return None
    with path.open("rb") as file:
        match = _KEYS.search(decode(file.read(_HEAD_BYTES), "replace"))
    return match.lastgroup if match else None


def _note_unknown(folder: Path, series: pl.DataFrame) -> None:
    if unknown := sorted(set(series["name"].unique()) - prometheus_metrics.KNOWN):
        names = _first_few([name.removesuffix(":") for name in unknown])
        advice = "to fill a column of `metrics`, save a query's result under its name, such as latency_s.json"
        note(folder, None, f"only the table `series` has {names}: {advice}")


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")


def _of_spans(folder: Path, clock: Clock, measured: set[str]) -> list[pl.DataFrame]:
    columns = ["time_s", "service", "trace_id", "span_id", "parent_span", "duration_s", "outgoing", "error"]
    frames = [rows.select(columns) for rows in traces(folder) if rows.height]
    if not frames:
        return []
    rows = pl.concat(frames).with_columns(pl.col("service").replace(vocabulary.tracers_names(measured)))
    if measured and measured.isdisjoint(traced := set(rows["service"].unique())):
        note(folder, None, f"its traces and metrics share no service's name: {min(traced)}, {min(measured)}")
    return [spans.served(rows, clock)]


def _first_of_each(figures: list[pl.DataFrame]) -> pl.DataFrame:
    """Each figure of a service comes from one source throughout, so that a gap is not seen as a change."""
    columns: dict[str, pl.DataFrame] = {}
    for source in figures:
        for name in source.drop(_SERVICE).columns:
            rows = source.select(*_SERVICE, pl.col(name).cast(pl.Float64).fill_nan(None)).drop_nulls()
            if name in columns:
                rows = pl.concat([columns[name], rows.join(columns[name], on="service", how="anti")])
            columns[name] = rows
    return joined(list(columns.values()), _SERVICE)
