"""Two runs set against each other on the incidents that both have played."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, NamedTuple

from incident_env.errors import InputError
from incident_env.evaluation.statistics.intervals import Moments, bounded_mean, unbounded_mean
from incident_env.evaluation.statistics.outcomes import (
    GROUPINGS,
    Outcome,
    grouped,
    groupings_json,
    trial_mean,
)
from incident_env.evaluation.statistics.recorded_runs import RecordedRun
from incident_env.evaluation.statistics.sample_size import incidents_to_show

_TIE = 1e-9  # means of equal scores may differ by rounding


class _Pair(NamedTuple):
    """Each run's trials of one incident."""

    a: list[Outcome]
    b: list[Outcome]

    @property
    def most_telling(self) -> Outcome:
        """A server may have withheld the causes from one run and not from the other."""
        return max(
            self.a[0], self.b[0], key=lambda outcome: (len(outcome.mechanisms), bool(outcome.topology))
        )


class Contrast:
    """A minus B, incident by incident. A win is an incident on which A scores higher."""

    def __init__(self, pairs: Sequence[_Pair]) -> None:
        gaps = _differences(pairs, "score")
        self.mean_score_a = fmean(fmean(trial.score for trial in pair.a) for pair in pairs)
        self.mean_score_b = fmean(fmean(trial.score for trial in pair.b) for pair in pairs)
        self.score = bounded_mean(gaps, lowest=-1)
        self.incidents_needed = incidents_to_show(Moments.of(gaps))  # None if no run could show so little
        self.wins = sum(gap > _TIE for gap in gaps)
        self.ties = sum(abs(gap) <= _TIE for gap in gaps)
        self.losses = sum(gap < -_TIE for gap in gaps)
        self.others = {"success": bounded_mean(_differences(pairs, "success"), lowest=-1)}
        for name in ("steps", "time_to_recover_s", "user_harm"):
            self.others[name] = unbounded_mean(_differences(pairs, name), lowest=-math.inf)

    def as_json(self) -> dict[str, object]:
        return {
            "incidents": self.score.incidents,
            "mean_score_a": self.mean_score_a,
            "mean_score_b": self.mean_score_b,
            "mean_difference": self.score.mean,
            "ci95": self.score.ci95,
            "incidents_needed": self.incidents_needed,
            "wins": self.wins,
            "ties": self.ties,
            "losses": self.losses,
            "differences": {name: asdict(estimate) for name, estimate in self.others.items()},
        }


class Comparison:
    def __init__(self, a: RecordedRun, b: RecordedRun) -> None:
        if a is b:
            raise InputError(f"both names are the run {a.run_id}")
        if a.world_version != b.world_version:
            raise InputError(f"not comparable: world_version {a.world_version} against {b.world_version}")
        pairs = [
            _Pair(list(a.incidents[incident].values()), list(b.incidents[incident].values()))
            for incident in sorted(a.incidents.keys() & b.incidents.keys())
        ]
        if not pairs:
            raise InputError(f"the runs share no incident: {_why_apart(a, b)}")
        labelled = [(pair.most_telling, pair) for pair in pairs]
        self.a, self.b, self.overall = a, b, Contrast(pairs)
        self.by = {
            by: {name: Contrast(group) for name, group in grouped(labelled, by).items()} for by in GROUPINGS
        }

    def unshared(self, run: RecordedRun) -> int:
        return len(run.incidents) - self.overall.score.incidents

    def as_json(self) -> dict[str, Any]:
        return {
            "a": self.a.as_json() | {"unshared_incidents": self.unshared(self.a)},
            "b": self.b.as_json() | {"unshared_incidents": self.unshared(self.b)},
            **self.overall.as_json(),
            **groupings_json(self.by),
        }


def _differences(pairs: Sequence[_Pair], measure: str) -> list[float]:
    means = ((trial_mean(pair.a, measure), trial_mean(pair.b, measure)) for pair in pairs)
    return [a - b for a, b in means if a is not None and b is not None]


def _why_apart(a: RecordedRun, b: RecordedRun) -> str:
    for run in (a, b):
        if not run.incidents:
            return f"a fallback played in every episode of {run.run_id}"
    others = {(incident.task_id, incident.seed): incident for incident in b.incidents}
    for incident in a.incidents:
        if other := others.get((incident.task_id, incident.seed)):
            here, there = json.loads(incident.conditions), json.loads(other.conditions)
            differing = sorted(name for name in here | there if here.get(name) != there.get(name))
            return f"they differ in {', '.join(differing) or 'their briefings, so a catalogue was edited'}"
    return "they have no task and seed in common"
