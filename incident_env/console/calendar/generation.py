"""Generating a plan's dataset in a thread, and reading its metrics back. It needs the `aiops` extra."""

import logging
import math
import re
import threading
from pathlib import Path

import polars as pl

from incident_env.aiops import open_dataset
from incident_env.aiops.folders import digest
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.generation.manifest import TRACE_RATE
from incident_env.aiops.plans import Plan, Schedule
from incident_env.console.json_values import Json
from incident_env.engine.state import TICK_S
from incident_env.errors import InputError

MAX_POD_HOURS = 1000
MAX_TRACES = 200_000
MAX_DATASETS = 20  # in the folder
POINTS = 360  # of a series
FIGURES = ("latency_s", "error_share", "request_rate", "cpu_share", "memory_share")

_LAYOUTS = ("csv", "parquet")
_log = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


def key_of(plan: Plan) -> str:
    return digest(plan.fields())[:8]


def longest_s(schedule: Schedule) -> float:
    """How much of a plan the console generates: all, or as many hours or minutes as its limits allow."""
    services = schedule.topology.services.values()
    pods = sum(max(each.replicas, each.autoscaler.max if each.autoscaler else 0) for each in services)
    traces_per_s = TRACE_RATE * schedule.traffic * sum(each.spec.rate for each in schedule.system.sources)
    traces_per_s = (schedule.instruments.sampled_requests or 0.0) / 60.0 or traces_per_s
    allowed_s = min(3600 * MAX_POD_HOURS / pods, MAX_TRACES / max(traces_per_s, 1e-9))
    unit_s = 3600 if allowed_s >= 3600 else 60
    return min(schedule.plan.duration, max(allowed_s // unit_s, 1) * unit_s)


class Generation:
    """One dataset in the making, in a folder of `parent` that is named for its plan."""

    def __init__(self, schedule: Schedule, layout: str, parent: Path, catalog: Path | None) -> None:
        if layout not in _LAYOUTS:
            raise InputError(f"format: choose from {', '.join(_LAYOUTS)}")
        self._plan, self._layout, self._catalog = schedule.plan, layout, catalog
        self._key, self._until_s = key_of(self._plan), longest_s(schedule)
        stem = re.sub(r"[^a-z0-9]+", "-", self._plan.name.lower())[:40].strip("-") or "plan"
        self._out = parent / f"{stem}-{self._key}"
        if not self._out.exists() and len(list(parent.glob("[!.]*"))) >= MAX_DATASETS:
            raise InputError(f"{parent} already holds {MAX_DATASETS} datasets: move or delete some")
        self._state, self._share_done = "simulating", 0.0
        self._error: str | None = None
        self._metrics: pl.DataFrame | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="dataset", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._state in ("simulating", "reading")

    def status(self) -> Json:
        return {
            "state": self._state,
            "share_done": self._share_done,
            "error": self._error,
            "key": self._key,
            "topology": self._plan.topology,
            "folder": str(self._out),
            "until_s": self._until_s,
        }

    def stop(self, patience_s: float) -> None:
        """It ends with its current chunk, and leaves nothing behind."""
        self._stop.set()
        self._thread.join(patience_s)

    def metrics(self, since_s: float, until_s: float, service: str | None) -> Json:
        """Each point is the highest of its stretch, so that a short fault still shows in a long plan."""
        if self._metrics is None:
            raise InputError("the dataset has not been generated")
        rows = self._metrics.filter(pl.col("time_s").is_between(since_s, until_s, closed="right"))
        rows = rows if service is None else rows.filter(service=service)
        step_s = TICK_S * max(math.ceil((until_s - since_s) / TICK_S / POINTS), 1)
        points = rows.group_by("service", at_s=(pl.col("time_s") / step_s).ceil() * step_s).agg(
            pl.col(FIGURES).max().round_sig_figs(3)
        )
        return {"series": points.sort("at_s").group_by("service").agg(pl.all()).to_dicts()}

    def _run(self) -> None:
        try:
            manifest = generate_dataset(
                self._plan,
                self._out,
                layout=self._layout,
                until=self._until_s,
                catalog=self._catalog,
                force=True,
                progress=self._progress,
            )
            self._state = "reading"
            metrics = open_dataset(self._out).recordings[0].metrics
            self._metrics = metrics.select("service", pl.col("time_s") - manifest.start, *FIGURES)
            self._state = "done"
        except _Stopped:
            self._state = "stopped"
        except Exception as error:
            is_a_surprise = not isinstance(error, InputError | OSError)
            _log.error("%s was NOT generated: %s", self._out, error, exc_info=is_a_surprise)
            self._error, self._state = str(error), "failed"

    def _progress(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise _Stopped
        self._share_done = done / total
