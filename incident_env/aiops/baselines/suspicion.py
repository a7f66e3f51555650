"""All that the ranker weighs against each service: its evidence, its paths, and those of its neighbours."""

import numpy as np

from incident_env.aiops.baselines.changes import Changes, Place
from incident_env.aiops.baselines.detector import Matrix
from incident_env.aiops.baselines.evidence import KINDS, evidence, on_links

Calls = list[tuple[str, str]]  # each caller with each of its callees

FADING = 0.8  # of a sign, for each further call that lies between two services
FARTHEST = 4  # calls

_OWN = ("missing_lines", "new_lines", "skipped_spans", "new_spans", "slow_spans")
# Counts and means by the minute swing widely where requests are few, so shares take the place of these.
_BY_THE_MINUTE = ("own lines", "span time", "time between spans")


def suspicion(changes: Changes, services: tuple[str, ...], calls: Calls) -> dict[str, Matrix]:
    """A column for each kind, with a row for each service. No kind names a service."""
    callees = np.zeros((len(services), len(services)))
    index = {service: number for number, service in enumerate(services)}
    for caller, callee in calls:
        if caller in index and callee in index and caller != callee:
            callees[index[caller], index[callee]] = 1.0

    def own(signal: str) -> Matrix:
        return np.array([changes.get(signal, {}).get(Place(each), 0.0) for each in services])

    def of_links(signal: str) -> Matrix:
        return np.array([on_links(changes.get(signal, {}), each) for each in services])

    rows = evidence(changes | {"lines": changes.get("new_lines", {})}, services)
    columns = {kind: column for kind, column in zip(KINDS, rows.T, strict=True) if kind not in _BY_THE_MINUTE}
    columns["cpu taken"] = own("cpu_taken")
    columns["slow links"] = of_links("slow_spans")
    signs = {signal.replace("_", " "): own(signal) for signal in _OWN}
    off_path = np.max([signs[name] for name in signs if name != "slow spans"], axis=0)
    failing = np.max(
        [columns[name] for name in ("cpu taken", "pods lost", "slow links", "span errors")], axis=0
    )
    # A callee's trouble sends its callers off their paths too, so the deepest such service is the suspect.
    unexplained = 1.0 / (1.0 + _beyond(np.maximum(off_path, failing), callees) ** 2)
    columns |= signs | {f"{name}, unexplained": sign * unexplained for name, sign in signs.items()}
    columns["callers follow"] = np.minimum(off_path, _beyond(off_path, callees.T)) * unexplained
    return columns


def _beyond(sign: Matrix, steps: Matrix) -> Matrix:
    """For each service, the strongest sign among the others that its steps lead to."""
    weights = reach = steps
    for distance in range(1, FARTHEST):
        reach = np.minimum(reach @ steps, 1.0)
        weights = np.maximum(weights, FADING**distance * reach)
    return np.asarray((weights * (1.0 - np.eye(len(sign))) * sign).max(axis=1))
