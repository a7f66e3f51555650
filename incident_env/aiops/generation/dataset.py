"""From a plan or a suite to a folder."""

import math
import os
from datetime import datetime
from pathlib import Path

from incident_env.aiops.generation import incidents, injector
from incident_env.aiops.generation.folder import building
from incident_env.aiops.generation.manifest import (
    LOG_RATE,
    TRACE_RATE,
    Manifest,
    Options,
    SuiteManifest,
    identity_of,
)
from incident_env.aiops.generation.recorder import Progress, ends_of, record
from incident_env.aiops.generation.run import Label, replay
from incident_env.aiops.plans import Plan, Schedule, load_plan
from incident_env.aiops.plans.times import moment, spelled
from incident_env.catalog.loader import open_catalog
from incident_env.engine.jit import announce_first_compile
from incident_env.engine.state import TICK_S
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import incident_of
from incident_env.errors import InputError

Place = str | os.PathLike[str]
When = str | float | datetime | None


def generate_dataset(
    plan: Plan | Place,
    out: Place,
    *,
    layout: str = "csv",
    since: When = None,
    until: When = None,
    trace_rate: float = TRACE_RATE,
    log_rate: float = LOG_RATE,
    logs: bool = True,
    catalog: Place | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Manifest:
    """Simulate a plan, given as itself, its file or its name, and write the window's telemetry to `out`."""
    options = Options.parse(layout=layout, trace_rate=trace_rate, log_rate=log_rate, logs=logs)
    own = Path(catalog) if catalog else None
    plan = plan if isinstance(plan, Plan) else load_plan(plan, catalog=own)
    window, schedule = _window(plan, since, until), Schedule(plan, own)
    behaviors = sorted({injection.behavior for injection in schedule.injections})
    identity = identity_of(
        plan.model_dump(mode="json", exclude={"name"}),
        options,
        [window.start, window.stop],
        schedule.topology,
        [component.runtime for component in schedule.system.components.values()],
        [schedule.catalog.mechanism(behavior).forms for behavior in behaviors],
    )
    about = {"identity": identity, "name": plan.name, "seed": plan.seed, "plan": plan.fields()}
    labels = _within(injector.labels_of(schedule), int(plan.start.timestamp()), window)
    if options.layout == "rcaeval" and not labels:
        raise InputError("RCAEval's layout is a folder for each fault, and there is no fault in the window")
    with building(Path(out), force=force) as folder:
        announce_first_compile()
        return record(folder, injector.run_of(schedule, window[-1]), labels, window, options, about, progress)


def generate_suite(
    suite: str,
    out: Place,
    *,
    layout: str = "csv",
    trace_rate: float = TRACE_RATE,
    log_rate: float = LOG_RATE,
    logs: bool = True,
    catalog: Place | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> SuiteManifest:
    """Write each incident of one of the agents' suites as a dataset, in `out/cases`."""
    options = Options.parse(layout=layout, trace_rate=trace_rate, log_rate=log_rate, logs=logs)
    own = Path(catalog) if catalog else None
    chosen, digest = open_catalog(own).suite(suite), open_catalog(own).digest()
    episodes, cases = chosen.episodes(), {}
    with building(Path(out), force=force) as folder:
        for task_id, seed in episodes:
            arguments = Arguments.parse(task_id=task_id, split=chosen.split, catalog=own)
            incident, name = incident_of(arguments, seed), f"{task_id}-{seed}"
            identity = cases[f"cases/{name}"] = identity_of(name, chosen.split, options, digest)
            origin = incidents.origin_of(incident, arguments)
            about = {"identity": identity, "name": name, "seed": seed, "incident": origin}
            ticks = incidents.left_alone(incident)
            run, labels = replay(incident.scene, ticks), incidents.labels_of(incident)
            record(folder / "cases" / name, run, labels, ticks, options, about)
            if progress:
                progress(len(cases), len(episodes))
        manifest = SuiteManifest(
            identity=identity_of(cases), name=chosen.name, layout=options.layout, cases=[*cases]
        )
        manifest.write(folder)
    return manifest


def _window(plan: Plan, since: When, until: When) -> range:
    """The ticks that it overlaps."""
    try:
        first_s = 0.0 if since is None else plan.offset_s(moment(since))
        last_s = plan.duration if until is None else plan.offset_s(moment(until))
    except ValueError as error:
        raise InputError(f"the window: {error}") from None
    if not 0.0 <= first_s < last_s <= plan.duration:
        raise InputError(
            "the window must begin before it ends, and lie within the plan's "
            f"{spelled(plan.duration)} from {plan.start:%Y-%m-%d %H:%M:%S}"
        )
    return range(int(first_s // TICK_S) + 1, math.ceil(last_s / TICK_S) + 1)


def _within(labels: list[Label], start: int, window: range) -> list[Label]:
    first, last = ends_of(start, window)
    return [label for label in labels if label.timestamp < last and label.timestamp + label.duration > first]
