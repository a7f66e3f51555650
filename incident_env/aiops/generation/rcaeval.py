"""Writes RCAEval's layout: a folder for each fault, with the minutes around it."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.aiops.generation.run import Label
from incident_env.aiops.generation.service_metrics import ServiceMetrics
from incident_env.aiops.generation.spreadsheet import append_csv
from incident_env.engine.state import TICK_S

LEAD_S = 600

_SHORT_NAMES = {"cpu_stress": "cpu", "memory_stress": "mem", "network_delay": "delay", "network_loss": "loss"}
_GRPC_CODES = {200: 0, 500: 13, 503: 14, 504: 4}


class RcaEvalWriter:
    def __init__(self, folder: Path, roster: Roster, labels: list[Label]) -> None:
        self._roster, self._metrics = roster, ServiceMetrics(roster)
        self._folders: list[Path] = []
        numbers = Counter[str]()
        for label in labels:  # its reader splits the name at the underscore
            parts = label.service, _SHORT_NAMES.get(label.failure_type, label.failure_type)
            name = "_".join(part.replace("_", "-") for part in parts)
            numbers[name] += 1
            self._folders.append(folder / name / str(numbers[name]))
        self._from = np.array([label.timestamp - LEAD_S for label in labels])
        self._until = np.array([label.timestamp + max(label.duration, int(TICK_S)) for label in labels])
        self._near: list[int] = []  # the cases that the latest stretch overlaps

    def write_metrics(self, pods: Pods, *, shown: bool) -> None:
        self._metrics.add(pods)
        ends = self._roster.scene.start_unix_s + pods.ends_s
        before, last = ends[0] - int(TICK_S), ends[-1]
        self._near = np.flatnonzero((self._from <= last) & (self._until >= before)).tolist()
        for case in self._near if shown else ():
            times = np.arange(max(self._from[case], before + 1), min(self._until[case], last) + 1)
            table = self._metrics.table(times - before).insert_column(0, pl.Series("time", times))
            append_csv(self._folders[case] / "simple_metrics.csv", table)

    def write_logs(self, lines: pl.DataFrame) -> None:
        table = lines.select(
            time=pl.col("date").str.slice(11, 5),
            timestamp=(pl.col("timestamp") * 1000).round().cast(pl.Int64) * 10**6,
            container_name=self._roster.service_names.gather(lines["pod"]),
            message="message",
            pod_name="cmdb_id",
            node_name="node",
        )
        self._append("logs.csv", table, pl.col("timestamp") // 10**9, "message")

    def write_traces(self, spans: pl.DataFrame) -> None:
        table = spans.select(
            time=pl.col("timestamp").cast(pl.Datetime("us")).dt.to_string("%H:%M"),
            traceID="trace_id",
            spanID="span_id",
            serviceName=self._roster.service_names.gather(spans["pod"]),
            methodName=pl.col("operation_name").str.splitn("/", 2).struct[1],
            operationName="operation_name",
            startTimeMillis=pl.col("timestamp") // 1000,
            startTime="timestamp",
            duration="duration",
            statusCode=pl.col("status_code").replace_strict(_GRPC_CODES, return_dtype=pl.Int64),
            parentSpanID="parent_span",
        )
        began = pl.col("startTime").min().over("traceID") // 10**6  # a trace is kept whole
        self._append("traces.csv", table, began, "methodName", "operationName")

    def finish(self) -> None:
        for folder, inject_time in zip(self._folders, self._from + LEAD_S, strict=True):
            (folder / "inject_time.txt").write_text(f"{inject_time}\n", encoding="utf-8")

    def _append(self, file: str, table: pl.DataFrame, time: pl.Expr, *texts: str) -> None:
        times = table.select(time).to_series()
        for case in self._near if table.height else ():
            own = table.filter(times.is_between(int(self._from[case]), int(self._until[case])))
            append_csv(self._folders[case] / file, own, *texts)
