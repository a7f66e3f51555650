"""Localisers that need no training."""

from collections.abc import Iterable

import numpy as np

from incident_env.aiops.baselines.changes import Changes, metric_changes, own_spans, span_changes
from incident_env.aiops.baselines.evidence import calls_of, evidence
from incident_env.aiops.contract import Case, Dataset
from incident_env.errors import InputError

RESTART = 0.15  # chance that the walker starts again at each step
BACKWARDS = 0.2  # how readily it goes back to a caller


class Untrained:
    task = "localisation"

    def train(self, dataset: Dataset) -> None:
        """Each case is compared with its own first minutes."""


class LargestChange(Untrained):
    """Ranks services by the largest change in any of their own metrics."""

    name = "largest-change"

    def detect(self, case: Case) -> list[str]:
        own = {
            signal: {place: strength for place, strength in places.items() if not place.caller}
            for signal, places in metric_changes(case).items()
        }
        return ranked(case.services, _largest(own, case.services))


class CallGraphWalk(Untrained):
    """A random walk that follows calls towards changed metrics, and stays where no callee explains them."""

    name = "call-graph-walk"

    def detect(self, case: Case) -> list[str]:
        changes = metric_changes(case)
        change = np.array(_largest(changes, case.services)) + 0.01
        index = {service: number for number, service in enumerate(case.services)}
        calls = np.zeros((len(index), len(index)))
        for call in calls_of(changes):
            if call.caller in index and call.service in index:
                calls[index[call.caller], index[call.service]] = 1.0
        stay = np.maximum(change - (calls * change).max(axis=1), 0.01)
        steps = (calls + BACKWARDS * calls.T) * change + np.diag(stay)
        steps /= steps.sum(axis=1, keepdims=True)
        visits = np.linalg.solve(np.eye(len(index)) - (1.0 - RESTART) * steps.T, change)
        return ranked(case.services, visits)


class SpanBlame(Untrained):
    """Ranks services by the growth of the time and errors in traces that no deeper span accounts for."""

    name = "span-blame"

    def detect(self, case: Case) -> list[str]:
        if case.traces.is_empty():
            raise InputError("the case has no traces")
        return ranked(case.services, evidence(span_changes(case, own_spans(case)), case.services).max(axis=1))


def ranked(services: tuple[str, ...], scores: Iterable[float]) -> list[str]:
    score_of = dict(zip(services, scores, strict=True))
    return sorted(services, key=lambda service: -score_of[service])


def _largest(changes: Changes, services: tuple[str, ...]) -> list[float]:
    largest = dict.fromkeys(services, 0.0)
    for places in changes.values():
        for place, strength in places.items():
            largest[place.service] = max(largest.get(place.service, 0.0), strength)
    return [largest[service] for service in services]
