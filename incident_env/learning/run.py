"""A run in its folder: its trials, one after another, from wherever they have got to."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import JsonValue, TypeAdapter

from incident_env.catalog.loader import open_catalog
from incident_env.engine.jit import announce_first_compile
from incident_env.errors import InputError, ProviderOutage
from incident_env.evaluation.costs.prices import Prices
from incident_env.files import write_whole
from incident_env.learning.call_log import CallLog, OutOfMoney
from incident_env.learning.events import Event, Reviewed
from incident_env.learning.journal import Journal
from incident_env.learning.report import RunReport, Stop, TrialReport, trial_report, usage_of
from incident_env.learning.roles.frozen_model import FrozenModel
from incident_env.learning.settings import LearningSettings, digest
from incident_env.learning.skill_files import learnt_in, write_library
from incident_env.learning.teams import team_of
from incident_env.learning.trial import Trial
from incident_env.operations.ground import Ground
from incident_env.version import WORLD_VERSION

Watcher = Callable[[int, Event], None]  # of a trial's number and an event of it

_ELSEWHERE = "choose another --out, and give this one as --knowledge to start from its skills"


class _Identity(FrozenModel):
    settings: dict[str, JsonValue]


def learn(
    settings: LearningSettings, folder: Path, prices: Prices, watch: Watcher = lambda *_: None
) -> RunReport:
    """A run that is stopped by its budget, a provider or the user is reported as far as it has come."""
    announce_first_compile()
    ground = Ground.named(open_catalog(settings.catalog), settings.topology, settings.seed, settings.service)
    reports: list[TrialReport] = []
    stop = None
    with _claimed(folder, settings, ground):
        call_log = CallLog(folder / "calls.jsonl", prices, settings.max_cost)
        team = team_of(settings.models, call_log)
        for number in range(1, settings.trials + 1):
            home = folder / f"trial-{number}"
            knowledge = folder if number == 1 else home  # so that `--knowledge` takes what `--out` did
            trial, events = Trial(settings, ground, team, number, home / "journal.jsonl"), []
            try:
                for event in trial.play(partial(call_log.turn_to, number)):
                    events.append(event)
                    watch(number, event)
                    if isinstance(event, Reviewed) and event is trial.events[-1]:
                        write_library(trial.library, knowledge)
            except (OutOfMoney, ProviderOutage, KeyboardInterrupt) as cause:
                stop = Stop.of(cause)
            write_library(trial.library, knowledge)
            calls = [call for call in call_log.calls if call.trial == number]
            reports.append(trial_report(settings, number, events, calls, knowledge))
            if stop:
                break
        report = RunReport(
            topology=ground.topology.name,
            services=[ground.service, ground.gateway],
            roles=settings.players(),
            observe_only=settings.observe_only,
            spare_steps=settings.spare_steps,
            trials=reports,
            usage=usage_of(call_log.calls),
            usage_by_role={
                role: usage_of([c for c in call_log.calls if c.role == role]) for role in settings.models
            },
            stopped=stop,
        )
        write_whole(folder / "report.json", json.dumps(report.model_dump(), indent=1) + "\n")
    return report


@contextmanager
def _claimed(folder: Path, settings: LearningSettings, ground: Ground) -> Iterator[None]:
    """For this process alone, and for a run with these settings alone."""
    identity = settings.identity() | {
        "world_version": WORLD_VERSION,
        "site": digest(ground.topology.model_dump(exclude_defaults=True)),
    }
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder}: not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "run.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another `learn` is running in {folder}") from None
    with lock:
        journal = Journal(folder / "run.json", TypeAdapter(_Identity))
        if not journal.lines:
            if learnt_in(folder):
                raise InputError(f"{folder} holds the skills of another run: {_ELSEWHERE}")
            journal.append(_Identity(settings=identity))
        if differing := [
            name for name, value in identity.items() if journal.lines[0].settings.get(name) != value
        ]:
            raise InputError(f"{folder} holds a run that differs in {differing[0]}: {_ELSEWHERE}")
        yield
