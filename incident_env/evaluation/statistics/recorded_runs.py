"""The runs that trajectory files hold, incident by incident. Nothing here simulates."""

import json
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

from incident_env.episode.records import Record
from incident_env.episode.trajectories import no_records_in, numbered_records
from incident_env.errors import InputError, errors_in, unknown_name
from incident_env.evaluation.statistics.outcomes import Outcome


class Incident(NamedTuple):
    """What two episodes have in common if they posed the same problem."""

    task_id: str
    seed: int
    conditions: str  # the split and the arguments, the salt's hash among them, as JSON
    briefing_crc: int  # a record names its catalogue only by path, and the files there may have been edited

    @classmethod
    def of(cls, record: Record) -> Self:
        # An argument that is unset is the same as one that a record is too old to have.
        given = {name: value for name, value in record.arguments.items() if value is not None}
        given.pop("interface", None)  # which changes how the problem may be worked, and not what it is
        conditions = sys.intern(json.dumps(given | {"split": record.split}, sort_keys=True))
        briefing_crc = zlib.crc32(record.briefing.partition("\nActions:")[0].encode(errors="replace"))
        return cls(sys.intern(record.task_id), record.seed, conditions, briefing_crc)


@dataclass
class RecordedRun:
    run_id: str
    world_version: int
    agent: str
    interface: str
    incidents: dict[Incident, dict[int, Outcome]] = field(default_factory=dict)  # each by trial
    fallback_trials: set[tuple[Incident, int]] = field(default_factory=set)  # which are not the agent's own

    def add(self, record: Record) -> None:
        """As in `eval`, the first record of a trial is the one that counts.

        On a server's private test set it is the agent's first attempt, or the worst of several at once.
        """
        incident = Incident.of(record)
        attempt = getattr(record, "attempt", None)
        if record.used_fallback:
            self.fallback_trials.add((incident, record.trial))
        elif isinstance(attempt, dict):
            if not attempt.get("repeat"):
                trials, outcome = self.incidents.setdefault(incident, {}), Outcome.of(record)
                trials[record.trial] = min(
                    trials.get(record.trial, outcome), outcome, key=attrgetter("score")
                )
        else:
            self.agent = record.agent
            self.incidents.setdefault(incident, {}).setdefault(record.trial, Outcome.of(record))

    def as_json(self) -> dict[str, Any]:
        scores = [fmean(trial.score for trial in trials.values()) for trials in self.incidents.values()]
        return {
            "run_id": self.run_id,
            "agent": self.agent,
            "interface": self.interface,
            "world_version": self.world_version,
            "tasks": list({incident.task_id: None for incident in self.incidents}),
            "incidents": len(self.incidents),
            "episodes": sum(map(len, self.incidents.values())),
            "fallback_episodes": len(self.fallback_trials),
            "mean_score": fmean(scores) if scores else None,
        }


Runs = dict[tuple[str, int], RecordedRun]  # by id and world_version


def add_to_its_run(runs: Runs, record: Record) -> None:
    if not 0 <= record.final_score <= 1:
        raise InputError("final_score must be from 0 to 1")
    key = (record.run_id, record.world_version)
    interface = str(record.arguments.get("interface", "json"))
    runs.setdefault(key, RecordedRun(*key, record.agent, interface)).add(record)


def read_runs(files: Sequence[Path], on_record: Callable[[], None]) -> list[RecordedRun]:
    runs: Runs = {}
    for file in files:
        for line, record in numbered_records(file):
            with errors_in(f"{file}, line {line}"):
                add_to_its_run(runs, record)
            on_record()
    if not runs:
        raise InputError(no_records_in(files))
    return list(runs.values())


def find_run(runs: Sequence[RecordedRun], name: str) -> RecordedRun:
    """By its id, else by its agent, else by the start of its id."""
    name = name.strip()
    found = (
        [run for run in runs if run.run_id == name]
        or [run for run in runs if run.agent == name]
        or [run for run in runs if name and run.run_id.startswith(name.lower())]
    )
    if not found:
        known = dict.fromkeys(known for run in runs for known in (run.run_id, run.agent))
        raise InputError(unknown_name("run", name, known))
    if len(found) > 1:
        choices = ", ".join(
            f"{run.run_id} ({run.interface}, world_version {run.world_version})" for run in found[:10]
        )
        raise InputError(f"'{name}' fits {len(found)} runs, which are never pooled: {choices}")
    return found[0]
