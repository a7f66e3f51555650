"""Commands that are played on a copy of a cluster, each of which must show what it is said to."""

import re
from collections.abc import Sequence
from copy import deepcopy

from incident_env.engine.state import TICK_S
from incident_env.kube.cluster import Cluster
from incident_env.raw.incident import ReferenceStep, driver_of
from incident_env.raw.steps import RawStep
from incident_env.shell.session import Session

EVIDENCE_CHARACTERS = 4000


class Unproven(Exception):
    """A command of the reference has failed, or has not shown what it should."""


class Transcript:
    def __init__(self, cluster: Cluster, expected_s: float) -> None:
        """Making room for the time that it is expected to take spares the history from being copied."""
        self.cluster, self._session = deepcopy(cluster), Session()
        driver_of(self.cluster).simulation.history.reserve(int((cluster.now_s + expected_s) / TICK_S))
        self.steps: list[ReferenceStep] = []

    def play(self, why: str, command: str, *patterns: str) -> None:
        """Its output must hold each pattern. With none, it must succeed. It takes a step either way."""
        step = RawStep(self.cluster)
        output = self._session.run(command, step)
        step.end()
        matches = {each: re.search(each, output.stdout) for each in patterns}
        found = [match for each in patterns if (match := matches[each])]
        self.steps.append(ReferenceStep(why, command, _excerpt(output.stdout, found)))
        missing = [each for each, match in matches.items() if not match]
        if missing or (output.status and not patterns):
            raise Unproven(f"the step '{why}' did not show {missing or 'success'}: {output.stderr}")


def _excerpt(text: str, matches: Sequence[re.Match[str]]) -> str:
    if len(text) <= EVIDENCE_CHARACTERS or not matches:
        return text[:EVIDENCE_CHARACTERS]
    reach = EVIDENCE_CHARACTERS // (2 * len(matches))
    return " [...] ".join(text[max(each.start() - reach, 0) : each.end() + reach] for each in matches)
