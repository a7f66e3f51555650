"""A localiser that learns what each kind of evidence is worth."""

from typing import NamedTuple

import numpy as np

from incident_env.aiops.baselines.changes import Changes, own_spans
from incident_env.aiops.baselines.detector import Matrix
from incident_env.aiops.baselines.evidence import changes_in
from incident_env.aiops.baselines.localisers import ranked
from incident_env.aiops.baselines.paths import path_changes
from incident_env.aiops.baselines.suspicion import Calls, suspicion
from incident_env.aiops.baselines.templates import Templates
from incident_env.aiops.contract import Case, Dataset

PRIOR = 1.0  # how firmly each weight is held to 1, in cases' worth of loss
# Many tracers record no statuses, and that looks the same as a case in which nothing fails.
_OF_STATUSES = ("span_errors", "call_errors")


class Findings(NamedTuple):
    """What a case shows."""

    changes: Changes
    services: tuple[str, ...]
    calls: Calls

    def rows(self, signals: frozenset[str]) -> Matrix:
        seen = {name: places for name, places in self.changes.items() if name in signals}
        return np.column_stack([*suspicion(seen, self.services, self.calls).values()])


def findings_of(case: Case) -> Findings:
    tables = own_spans(case), Templates().label(case, learn=True)
    changes = changes_in(case, *tables) | path_changes(case, *tables)
    shown = {name: each for name, each in changes.items() if name not in _OF_STATUSES or any(each.values())}
    return Findings(shown, case.services, sorted(case.calls.select("caller", "callee").unique().rows()))


class EvidenceRanker:
    """Weighs evidence from metrics, calls, logs and traces as past cases taught it: a conditional logit.

    The weights for a case are fitted with the signals that it lacks hidden from the training cases too.
    """

    name = "evidence-ranker"
    task = "localisation"

    def train(self, dataset: Dataset) -> None:
        labelled = (case for case in dataset.cases if case.faults and case.faults[0].service in case.services)
        self.learn([(findings_of(case), case.faults[0].service) for case in labelled])

    def detect(self, case: Case) -> list[str]:
        return self.rank(findings_of(case))

    def learn(self, lessons: list[tuple[Findings, str]]) -> None:
        """Each is what a case showed, and its cause."""
        self._lessons, self._weights = lessons, dict[frozenset[str], Matrix]()

    def rank(self, findings: Findings) -> list[str]:
        signals = frozenset(findings.changes)
        return ranked(findings.services, findings.rows(signals) @ self.weights(signals))

    def weights(self, signals: frozenset[str]) -> Matrix:
        if signals not in self._weights:
            seen = [(each.rows(signals), each.services.index(cause)) for each, cause in self._lessons]
            self._weights[signals] = _fit(seen, len(suspicion({}, ("",), [])))
        return self._weights[signals]


def _fit(cases: list[tuple[Matrix, int]], kinds: int) -> Matrix:
    """No weight is negative: a sign of trouble never clears a service."""
    from scipy.optimize import minimize

    if not cases:
        return np.ones(kinds)
    rows, sizes = np.concatenate([each for each, _ in cases]), [len(each) for each, _ in cases]
    firsts = np.cumsum([0, *sizes[:-1]])
    of_causes = rows[firsts + [cause for _, cause in cases]].sum(axis=0)

    def loss_and_gradient(weights: Matrix) -> tuple[float, Matrix]:
        scores = rows @ weights
        totals = np.logaddexp.reduceat(scores, firsts)
        chances = np.exp(scores - np.repeat(totals, sizes))
        loss = totals.sum() - of_causes @ weights + PRIOR * np.sum((weights - 1.0) ** 2)
        return float(loss), chances @ rows - of_causes + 2.0 * PRIOR * (weights - 1.0)

    return np.asarray(minimize(loss_and_gradient, np.ones(kinds), jac=True, bounds=[(0.0, None)] * kinds).x)
