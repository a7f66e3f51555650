"""The proof that an incident is fair: an investigation and a repair, played on a copy of its cluster."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

from incident_env.backends.prometheus.request_metrics import route_labels
from incident_env.catalog.cluster_fault import Symptom
from incident_env.catalog.flaws import RUNNING_IMAGE
from incident_env.engine.state import TICK_S
from incident_env.kube.cluster import Cluster
from incident_env.oncall import delivery
from incident_env.oncall.drafts import Draft
from incident_env.oncall.queries import WINDOW_S, Queries, asking
from incident_env.oncall.routes import routes_through
from incident_env.raw.changes import Change
from incident_env.raw.incident import ReferenceStep, driver_of, fork
from incident_env.raw.recovery import stays_well
from incident_env.raw.steps import LONGEST_WAIT_S, RawStep
from incident_env.raw.tampering import calm
from incident_env.shell.session import Session

ROLLOUT_S = 120  # for a change to reach every pod, and the system to settle
EVIDENCE_CHARACTERS = 4000

_SLEEP = f"sleep {LONGEST_WAIT_S:.0f}; "
_RELEASES = f"crane ls <repository>; crane config {RUNNING_IMAGE}"
_SOMETHING, _NOTHING = r'"result":\[\{', r'"result":\[\]'


class Unproven(Exception):
    """A command of the reference has failed, or has not shown what it should."""


class Made(NamedTuple):
    draft: Draft
    change: Change


class Suspects(NamedTuple):
    cause: Made
    rivals: Sequence[Made]
    victims: Sequence[int]  # the routes that the cause hurts, the worst first


class Proof:
    def __init__(self, cluster: Cluster, calm_s: float, cases: Sequence[Suspects]) -> None:
        self._cluster, self._session = deepcopy(cluster), Session()
        self._queries = Queries(self._cluster, calm_s)
        waits_s = sum(2 * (each.cause.draft.variant.lull_s + 3 * LONGEST_WAIT_S) for each in cases)
        driver_of(self._cluster).simulation.history.reserve(int((cluster.now_s + waits_s) / TICK_S))
        self.steps: list[ReferenceStep] = []

    def survey(self, cases: Sequence[Suspects]) -> None:
        endpoints, label = self._cluster.scene.system.endpoints, self._cluster.site.conventions.route_label
        routes = [
            "|".join(
                re.escape(f'"{route_labels(label, endpoints[each].name)[label]}"') for each in case.victims
            )
            for case in cases
        ]
        lull_s = max(each.cause.draft.variant.lull_s for each in cases)
        why = "Which routes fail, or are slower than before? Ask the ingress controller's own figures."
        self._play(why, asking(self._queries.hurt_routes(lull_s)), *routes)

    def stop_the_reconciler(self) -> None:
        self._play(
            "Would anything undo a change made by hand?", delivery.SHOW, f'{delivery.SELF_HEAL}: "true"'
        )
        self._play("The delivery tool would, so keep it from that first.", delivery.STOP_HEALING)

    def solve(self, cases: Sequence[Suspects]) -> None:
        """One cause can hide another, so each is taken when the monitoring leads to it, the deepest first."""
        left = sorted(cases, key=_depth, reverse=True)
        while left:
            if not (case := next(filter(self._follow_the_trail, left), None)):
                raise Unproven("the monitoring leads to none of the causes that are left")
            left.remove(case)
            strained = case.cause.draft.place.strained
            stacked = [each.cause for each in left if each.cause.draft.place.strained is strained]
            self._settle(case, stacked)
            for draft, change in stacked:
                self._try(
                    "Another change that was taken back may matter too. Put it back.", [change.relapse], draft
                )
                self._play("Let it show.", _SLEEP.rstrip("; "))

    def see_it_pass(self) -> None:
        """For a false alarm."""
        hurt = asking(self._queries.hurt_routes(0.0))
        self._play(
            "Which routes fail, or are slower than before? Ask the ingress controller's own figures.", hurt
        )
        self._play("Wait, to see whether that lasts.", f"sleep {WINDOW_S}")
        self._play("Whatever was wrong has passed. Any new trouble is elsewhere, and as brief.", hurt)

    def _follow_the_trail(self, case: Suspects) -> bool:
        system, (draft, change) = self._cluster.scene.system, case.cause
        behind = [service for service, routes in routes_through(system).items() if case.victims[0] in routes]
        named = "|".join(rf'["/-]{re.escape(each.name)}["-]' for each in draft.place.services)
        where = f"the services that the traces of {system.endpoints[case.victims[0]].name} pass through"
        kept = len(self.steps)
        for why, query in (
            (f"Which calls have got worse, of those to {where}?", self._queries.hurt_calls),
            (f"Which have got worse by their own figures, of {where}?", self._queries.hurt_services),
        ):
            with suppress(Unproven):
                self._play(why, asking(query(behind, draft.variant.lull_s)), named)
                why = f"The trail leads to {_names_of(draft)}. What has risen there?"
                self._play(why, asking(self._queries.risen(change.rises, draft.variant.lull_s)), _SOMETHING)
                return True
            del self.steps[kept:]
        return False

    def _settle(self, case: Suspects, stacked: Sequence[Made]) -> None:
        draft, change = case.cause
        others = [*case.rivals, *stacked]
        looks = [each for suspect in (*others, case.cause) for each in _looks_at(suspect)]
        why = f"What has changed at and around {_names_of(draft)}, lately or long ago?"
        self._play(why, "\n".join(each.run for each in looks), *(each.shows for each in looks))
        figure = asking(self._queries.still_high(change.rises, draft.variant.lull_s, self._cluster.now_s))
        if undoing := [each.change.repairs[0] for each in others if each.change.repairs]:
            self._try("Test the other changes that could explain it, by taking them back.", undoing, draft)
            self._play(
                "None of them is the whole cause, since the figure is still high.",
                _SLEEP + figure,
                _SOMETHING,
            )
        self._try(f"Mend what is left to suspect: {change.answers()[0].name}.", change.repairs[:1], draft)
        self._play("That was the cause, since the figure has fallen.", _SLEEP + figure, _NOTHING)

    def _try(self, why: str, commands: Sequence[str], draft: Draft) -> None:
        """With the sleep before the next look, it waits until the figure covers only the time since."""
        self._play(
            why,
            " && ".join((*commands, f"sleep {LONGEST_WAIT_S if draft.variant.lull_s else ROLLOUT_S:.0f}")),
        )
        for _ in range(
            math.ceil((draft.variant.lull_s - LONGEST_WAIT_S) / LONGEST_WAIT_S) if draft.variant.lull_s else 0
        ):
            self._play("It has lulls, so a few quiet minutes prove nothing.", _SLEEP.rstrip("; "))

    def conclude(self, well_ticks: int, most_steps: int) -> None:
        if len(self.steps) > most_steps:
            raise Unproven(f"the reference takes more than {most_steps} steps")
        left_alone = fork(self._cluster)
        calm(left_alone)
        if not stays_well(left_alone, well_ticks):
            raise Unproven("users are not well after the reference repair")

    def _play(self, why: str, command: str, *patterns: str) -> None:
        step = RawStep(self._cluster)
        output = self._session.run(command, step)
        step.end()
        matches = [match for each in patterns if (match := re.search(each, output.stdout))]
        if len(matches) < len(patterns) or (output.status and not patterns):
            missing = [each for each in patterns if not re.search(each, output.stdout)]
            raise Unproven(
                f"the reference's step '{why}' did not show {missing or 'success'}: {output.stderr}"
            )
        self.steps.append(ReferenceStep(why, command, _excerpt(output.stdout, matches)))


def _depth(case: Suspects) -> int:
    """Operations are numbered with callers first."""
    return max(each.endpoints[0].index for each in case.cause.draft.place.services)


def _names_of(draft: Draft) -> str:
    return " and ".join(each.name for each in draft.place.services)


def _looks_at(suspect: Made) -> Iterator[Symptom]:
    draft, change = suspect
    if draft.is_one_way:
        yield Symptom(run=change.facts.filled(_RELEASES), shows="earlier release")
    yield from filter(None, (change.symptom, *change.evidence))


def _excerpt(text: str, matches: Sequence[re.Match[str]]) -> str:
    if len(text) <= EVIDENCE_CHARACTERS or not matches:
        return text[:EVIDENCE_CHARACTERS]
    reach = EVIDENCE_CHARACTERS // (2 * len(matches))
    return " [...] ".join(text[max(each.start() - reach, 0) : each.end() + reach] for each in matches)
