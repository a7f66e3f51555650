"""A recording's tidy copy in the cache, from which any window is cut without reading the rest."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol

import polars as pl
from filelock import FileLock

from incident_env.aiops.contract import Fault, Window
from incident_env.aiops.reading import notes, spans, vocabulary
from incident_env.aiops.reading.sampling import Clock, Part, empty, shaped
from incident_env.files import FileError

_ROW_GROUP = 20_000  # a window skips the groups whose times are outside it
_NOTES = "notes.json"


class Layout(Protocol):
    """Each is a module."""

    def recognises(self, folder: Path) -> bool: ...
    def files(self, folder: Path) -> list[Path]: ...
    def metrics(self, folder: Path) -> Iterator[Part]: ...
    def logs(self, folder: Path) -> Iterator[pl.DataFrame]: ...
    def traces(self, folder: Path) -> Iterator[pl.DataFrame]: ...
    def faults(self, folder: Path, end_s: float) -> list[Fault]: ...


class Store:
    """Metrics, logs and traces are each converted when first read. The labels are never copied."""

    def __init__(self, layout: Layout, source: Path, cache: Path) -> None:
        self._layout, self._source, self._cache = layout, source, cache
        self._told: set[str] = set()
        self._opened: set[Path] = set()
        if not (parts := self._parts("metrics")):
            raise FileError(source, None, "it has no samples of the metrics that we know")
        keys = pl.read_parquet(parts, columns=["time_s", "service"], glob=False)
        self._times_s = keys["time_s"].unique().sort()
        self._services = tuple(keys["service"].unique().sort())
        self._aliases = vocabulary.tracers_names(self._services)
        step_s = self._times_s.diff().min()
        if not isinstance(step_s, float):
            raise FileError(source, None, "its metrics have too few samples")
        self._clock = Clock(self._times_s[0], step_s)

    def window(self) -> Window:
        step_s, last_s = self._clock.step_s, self._times_s[-1]
        return Window(
            start_s=self._times_s[0] - step_s,
            end_s=last_s + step_s,
            step_s=step_s,
            services=self._services,
            faults=_merged(self._layout.faults(self._source, last_s)),
            read=self.read,
        )

    def read(self, table: str, start_s: float, end_s: float) -> pl.DataFrame:
        inside = pl.col("time_s").is_between(start_s, end_s, closed="left")
        if (parts := self._parts(table)) and start_s < end_s:
            rows = pl.scan_parquet(parts, glob=False).filter(inside).collect()
            rows = rows.sort("time_s", maintain_order=True)
            return spans.with_directions(rows) if table == "traces" else rows
        if table == "calls" and not parts:
            return spans.calls_between(self.read("traces", start_s, end_s), self._clock).filter(inside)
        return empty(table)

    def _parts(self, table: str) -> list[Path]:
        converters: dict[str, Callable[[], Iterable[Part]]] = {"logs": self._logs, "traces": self._traces}
        folder = self._cache / (table if table in converters else "metrics")
        if not folder.is_dir():
            _convert(folder, converters.get(table, self._metrics))
        if folder not in self._opened:
            self._opened.add(folder)
            for message in json.loads((folder / _NOTES).read_text()):
                if message not in self._told:
                    self._told.add(message)
                    notes.warn(message)
        return sorted(folder.glob(f"{table}-*.parquet"))

    def _metrics(self) -> Iterator[Part]:
        for table, rows in self._layout.metrics(self._source):
            if table == "metrics":
                rows = rows.filter(~pl.col("service").is_in(vocabulary.OUTSIDE))
            yield Part(table, rows)

    def _logs(self) -> Iterator[Part]:
        for rows in self._layout.logs(self._source):
            yield Part("logs", self._with_services(rows).with_columns(pl.col("message").fill_null("")))

    def _traces(self) -> Iterator[Part]:
        ids, parent = pl.col("trace_id", "span_id", "parent_span"), pl.col("parent_span")
        for rows in self._layout.traces(self._source):
            rows = self._with_services(rows).with_columns(ids.str.strip_chars())
            root = (parent == "") | (parent == pl.col("span_id"))
            yield Part("traces", rows.with_columns(pl.when(~root).then(parent)))

    def _with_services(self, rows: pl.DataFrame) -> pl.DataFrame:
        names = rows["service"] if "service" in rows else vocabulary.services_of_pods(rows["pod"])
        return rows.with_columns(service=names.replace(self._aliases))


def _convert(folder: Path, parts: Callable[[], Iterable[Part]]) -> None:
    draft = folder.with_suffix(".draft")
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():
            return
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        with notes.collecting() as messages:
            for number, (table, rows) in enumerate(parts()):
                if rows.height:
                    path = draft / f"{table}-{number:06}.parquet"
                    shaped(table, rows).write_parquet(path, row_group_size=_ROW_GROUP, compression_level=1)
        (draft / _NOTES).write_text(json.dumps(messages))
        draft.rename(folder)


def _merged(faults: list[Fault]) -> tuple[Fault, ...]:
    """In order of time. MicroServo lists a fault once for each pod that it strikes."""
    merged: dict[tuple[float, str, str], Fault] = {}
    for fault in faults:
        key = (fault.start_s, fault.service, fault.fault_type)
        if (other := merged.get(key)) and other != fault:
            fault = Fault(fault.start_s, max(fault.end_s, other.end_s), fault.service, fault.fault_type)
        merged[key] = fault
    return tuple(merged[key] for key in sorted(merged))
