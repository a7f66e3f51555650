"""From a plan or a suite to a folder."""

import math
import os
import warnings
from datetime import datetime
from pathlib import Path
from typing import Any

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
from incident_env.aiops.generation.on_cluster import run_on_cluster
from incident_env.aiops.generation.recorder import Progress, ends_of, record
from incident_env.aiops.generation.run import Label, replay
from incident_env.aiops.plans import Plan, PlanWarning, Schedule, load_plan
from incident_env.aiops.plans.behaviors import forms_of
from incident_env.aiops.plans.times import moment, spelled
from incident_env.catalog.loader import open_catalog
from incident_env.engine.jit import announce_first_compile
from incident_env.engine.state import TICK_S
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import incident_of
from incident_env.errors import InputError

MAX_SITES = 1000

Place = str | os.PathLike[str]
When = str | float | datetime | None


def generate_dataset(
    plan: Plan | Place,
    out: Place,
    *,
    layout: str = "csv",
    since: When = None,
    until: When = None,
    trace_rate: float | None = None,
    log_rate: float | None = None,
    logs: bool = True,
    catalog: Place | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Manifest:
    """Simulate a plan, given as itself, its file or its name, and write the window's telemetry to `out`.

    A rate that is not given is that of the plan's monitoring, or else the default.
    """
    own = Path(catalog) if catalog else None
    plan = plan if isinstance(plan, Plan) else load_plan(plan, catalog=own)
    window, schedule = _window(plan, since, until), Schedule(plan, own)
    options = _options(schedule, layout=layout, trace_rate=trace_rate, log_rate=log_rate, logs=logs)
    if len(window) * TICK_S < 3 * schedule.instruments.scrape_s > 3 * TICK_S:
        raise InputError("the window must be at least three times as long as monitoring.scrape_interval")
    behaviors = sorted({each.behavior for each in schedule.injections if not each.change})
    identity = identity_of(
        plan.model_dump(mode="json", exclude={"name"}),
        options,
        [window.start, window.stop],
        schedule.topology,
        [component.runtime for component in schedule.system.components.values()],
        [forms_of(schedule.catalog, behavior) for behavior in behaviors],
        *(each.change.variant for each in schedule.injections if each.change),
    )
    about = {"identity": identity, "name": plan.name, "seed": plan.seed, "plan": plan.fields()}
    labels = _within(injector.labels_of(schedule), int(plan.start.timestamp()), window)
    if options.layout == "rcaeval" and not labels:
        raise InputError("RCAEval's layout is a folder for each fault, and there is no fault in the window")
    with building(Path(out), force=force) as folder:
        announce_first_compile()
        run = (run_on_cluster if schedule.site else injector.run_of)(schedule, window[-1])
        return record(folder, run, labels, window, options, about, progress, schedule.instruments)


def generate_sites(
    plan: Plan,
    sites: int,
    out: Path,
    *,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> SuiteManifest:
    """A dataset in `out/cases` for each of several seeds, from the plan's own on. Each draws its own site."""
    if not 1 <= sites <= MAX_SITES:
        raise InputError(f"the number of sites must be from 1 to {MAX_SITES}")
    cases: dict[str, Manifest] = {}
    with building(out, force=force) as folder:
        for seed in range(plan.seed, plan.seed + sites):
            name = f"cases/site-{seed}"
            cases[name] = generate_dataset(plan.edited(seed=seed), folder / name, **options)
            if progress:
                progress(len(cases), sites)
        identity = identity_of([each.identity for each in cases.values()])
        manifest = SuiteManifest(identity=identity, name=plan.name, layout=cases[name].layout, cases=[*cases])
        manifest.write(folder)
    return manifest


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


def _options(schedule: Schedule, **given: object) -> Options:
    instruments, rates = schedule.instruments, {}
    if instruments.sampled_requests:
        requests = 60.0 * schedule.traffic * sum(each.spec.rate for each in schedule.system.sources)
        share = min(float(f"{instruments.sampled_requests / requests:.3g}"), 1.0)
        rates = {"trace_rate": share, "log_rate": share}
    options = Options.parse(**rates | {name: value for name, value in given.items() if value is not None})
    if options.layout == "rcaeval" and (
        instruments.scrape_s > TICK_S or instruments.noise or not instruments.call_metrics
    ):
        message = "RCAEval's layout has metrics of its own, so it leaves out the plan's monitoring of metrics"
        warnings.warn(message, PlanWarning, stacklevel=1)
    return options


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
