"""Writes a window of a run into a folder, a stretch of bounded size at a time."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from incident_env.aiops.generation.logs import Logs
from incident_env.aiops.generation.manifest import Manifest, Options
from incident_env.aiops.generation.microservo import MicroServoWriter
from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.aiops.generation.rcaeval import RcaEvalWriter
from incident_env.aiops.generation.run import Label, Run
from incident_env.aiops.generation.traces import Traces
from incident_env.aiops.plans.monitoring import Instruments
from incident_env.engine.history import USUAL
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.errors import InputError
from incident_env.world.scene import Stretch

STRETCH_ROWS = 200_000  # of any one table, when all is well
MOST_ROWS = 2_000_000  # in one tick
LONGEST_STRETCH = 960  # ticks
LINES_WITH_STEPS = 4  # that a request leaves in a service, roughly

Progress = Callable[[int, int], object]  # how much is done, and of how much. It may raise to stop the run


def ends_of(start: int, window: range) -> tuple[int, int]:
    """Of a window of ticks, in Unix seconds."""
    return start + (window.start - 1) * int(TICK_S), start + (window.stop - 1) * int(TICK_S)


def record(
    folder: Path,
    run: Run,
    labels: list[Label],
    window: range,
    options: Options,
    about: dict[str, Any],
    progress: Progress | None = None,
    instruments: Instruments = Instruments(),  # noqa: B008
) -> Manifest:
    """Ticks of the run that come before the window only add to its counters."""
    if options.layout == "rcaeval":
        instruments = instruments._replace(scrape_s=TICK_S, noise=0.0, call_metrics=True)
    roster, longest = Roster(run, window.start, instruments), _longest_stretch(run, options)
    logs, traces = Logs(roster, options), Traces(roster, options.trace_rate)
    writer = (
        RcaEvalWriter(folder, roster, labels)
        if options.layout == "rcaeval"
        else MicroServoWriter(folder, roster, parquet=options.layout == "parquet")
    )
    seen = np.zeros(len(roster), bool)
    for stretch in _cut_at(window.start, run.stretches(longest)):
        pods, shown = Pods(roster, stretch), stretch.ticks.start in window
        seen |= pods.exists.any(axis=0)
        writer.write_metrics(pods, shown=shown)
        if shown:
            writer.write_logs(roster.monitor.kept_lines(logs.table(pods)))
            writer.write_traces(roster.monitor.kept_spans(traces.table(pods)))
        if progress:
            progress(stretch.ticks[-1], window[-1])
    writer.finish()
    _write_ground_truth(folder / "groundtruth" / "groundtruth.json", labels)
    (start, end), components = ends_of(run.scene.start_unix_s, window), roster.components
    manifest = Manifest(
        **about,
        **options.model_dump(),
        topology=run.scene.system.name,
        start=start,
        end=end,
        step_s=int(instruments.scrape_s),
        call_metrics=instruments.call_metrics,
        services={
            each.name: [roster.names[pod] for pod in roster.of[each.index] if seen[pod]]
            for each in components
        },
        calls=[(caller.name, callee.name) for caller in components for callee in caller.dependencies],
        faults=len(labels),
    )
    manifest.write(folder)
    return manifest


def _longest_stretch(run: Run, options: Options) -> int:
    system, rates = run.scene.system, array(run.scene.history.frames.operations)["rate"][USUAL]
    lines = LINES_WITH_STEPS if any(each.spec.logs_steps for each in system.by_index) else 1
    sampled = float(rates.sum()) * TICK_S * max(2.0 * options.trace_rate, lines * options.log_rate)
    if sampled > MOST_ROWS:
        raise InputError(f"that is over {MOST_ROWS:,} spans or lines in 15 s: lower the trace or log rate")
    series = 4 * sum(run.most_pods) * (1 + len(system.links) / len(system.components))
    return int(np.clip(STRETCH_ROWS / max(sampled, series), 1, LONGEST_STRETCH))


def _cut_at(tick: int, stretches: Iterator[Stretch]) -> Iterator[Stretch]:
    for stretch in stretches:
        ticks, before = stretch.ticks, max(tick - stretch.ticks.start, 0)
        yield from (stretch._replace(ticks=part) for part in (ticks[:before], ticks[before:]) if part)


def _write_ground_truth(path: Path, labels: list[Label]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = {field: [getattr(label, field) for label in labels] for field in Label._fields}
    path.write_text(json.dumps(columns) + "\n", encoding="utf-8")
