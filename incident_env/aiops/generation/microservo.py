"""Writes MicroServo's layout, as CSV or as Parquet."""

import shutil
from pathlib import Path

import polars as pl

from incident_env.aiops.generation.containers import Containers
from incident_env.aiops.generation.mesh import Mesh
from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.aiops.generation.spreadsheet import append_csv


class MicroServoWriter:
    def __init__(self, folder: Path, roster: Roster, *, parquet: bool) -> None:
        self._folder, self._parquet = folder, parquet
        self._meters: list[Containers | Mesh] = [Containers(roster)]
        self._meters += [Mesh(roster)] if roster.monitor.instruments.call_metrics else []
        self._parts: dict[str, list[Path]] = {}

    def write_metrics(self, pods: Pods, *, shown: bool) -> None:
        for meter in self._meters:
            for samples in meter.samples(pods):
                if shown:
                    self._append(samples.file, samples.table())

    def write_logs(self, lines: pl.DataFrame) -> None:
        self._append("log/log", lines.drop("pod", "node"), "message")

    def write_traces(self, spans: pl.DataFrame) -> None:
        self._append("trace/trace", spans.drop("pod"), "operation_name")

    def finish(self) -> None:
        for file, parts in self._parts.items():
            pl.scan_parquet(parts, glob=False).sink_parquet(self._folder / f"{file}.parquet")
            shutil.rmtree(parts[0].parent)

    def _append(self, file: str, table: pl.DataFrame, *texts: str) -> None:
        if not self._parquet:
            append_csv(self._folder / f"{file}.csv", table, *texts)
            return
        parts = self._parts.setdefault(file, [])  # Polars cannot add to a Parquet file
        parts.append(self._folder / f"{file}.parts" / str(len(parts)))
        parts[-1].parent.mkdir(parents=True, exist_ok=True)
        table.write_parquet(parts[-1], compression="lz4")
