"""The proof that an incident is fair: an investigation and a repair, played on a copy of its cluster."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from incident_env.backends.prometheus.request_metrics import route_labels
from incident_env.catalog.cluster_fault import Symptom
from incident_env.catalog.flaws import RUNNING_IMAGE
from incident_env.kube.cluster import Cluster
from incident_env.oncall import delivery
from incident_env.oncall.drafts import Draft, Made
from incident_env.oncall.queries import WINDOW_S, Queries, asking
from incident_env.oncall.routes import routes_through
from incident_env.oncall.transcript import Transcript, Unproven
from incident_env.raw.damage import destroyed_data
from incident_env.raw.incident import fork
from incident_env.raw.recovery import stays_well
from incident_env.raw.steps import LONGEST_WAIT_S
from incident_env.raw.tampering import calm
from incident_env.world.system import Component

ROLLOUT_S = 120  # for a change to reach every pod, and the system to settle
STILL_HIGH, FALLEN = 0.3, 0.7  # times what a figure was before a test

_WHICH_ROUTES = "Which routes fail, or are slower than before? Ask the ingress controller's own figures."
_RESTART = "kubectl -n <namespace> rollout restart <workload>"
_RELEASES = f"crane ls <repository>; crane config {RUNNING_IMAGE}"
_SOMETHING, _NOTHING = r'"result":\[\{', r'"result":\[\]'


class Suspects(NamedTuple):
    cause: Made
    rivals: Sequence[Made]
    victims: Sequence[int]  # the routes that the cause hurts, the worst first


class Proof:
    def __init__(self, cluster: Cluster, calm_s: float, cases: Sequence[Suspects]) -> None:
        lull_s = max((each.cause.draft.variant.lull_s for each in cases), default=0.0)
        transcript = Transcript(cluster, 2 * (lull_s + 3 * LONGEST_WAIT_S))
        self._cluster, self._play, self.steps = transcript.cluster, transcript.play, transcript.steps
        self._queries = Queries(self._cluster, calm_s)

    def survey(self, cases: Sequence[Suspects]) -> None:
        endpoints, label = self._cluster.scene.system.endpoints, self._cluster.site.conventions.route_label
        routes = [
            "|".join(
                re.escape(f'"{route_labels(label, endpoints[each].name)[label]}"') for each in case.victims
            )
            for case in cases
        ]
        lull_s = max(each.cause.draft.variant.lull_s for each in cases)
        self._play(_WHICH_ROUTES, asking(self._queries.hurt_routes(lull_s)), *routes)

    def stop_the_reconciler(self) -> None:
        self._play(
            "Would anything undo a change made by hand?", delivery.SHOW, f'{delivery.SELF_HEAL}: "true"'
        )
        self._play("The delivery tool would, so keep it from that first.", delivery.STOP_HEALING)

    def solve(self, cases: Sequence[Suspects]) -> None:
        """In rounds, since one cause can hide another. Each takes those that the monitoring leads to."""
        left = list(cases)
        while left:
            shown: dict[Component, Suspects] = {}
            for case in left:
                if _strained(case) not in shown and self._follow_the_trail(case):
                    shown[_strained(case)] = case
            if not shown:
                raise Unproven("the monitoring leads to none of the causes that are left")
            left = [each for each in left if each not in shown.values()]
            stacked = [each.cause for each in left if _strained(each) in shown]
            self._tell_apart([*shown.values()], stacked)
            if stacked:
                why = "Of the changes that were taken back, another may matter too. Put it back."
                self._try(why, [each.change.relapse for each in stacked], stacked)

    def see_it_pass(self) -> None:
        """For a false alarm."""
        hurt = asking(self._queries.hurt_routes(0.0))
        self._play(_WHICH_ROUTES, hurt)
        self._play("Wait, to see whether that lasts.", f"sleep {WINDOW_S}")
        self._play("Whatever was wrong has passed. Any new trouble is elsewhere, and as brief.", hurt)

    def _follow_the_trail(self, case: Suspects) -> bool:
        system, (draft, change) = self._cluster.scene.system, case.cause
        routes = routes_through(system)
        victim = next(
            (each for each in case.victims if each in routes[draft.place.strained]), case.victims[0]
        )
        behind = [service for service, own in routes.items() if victim in own]
        named = "|".join(rf'["/-]{re.escape(each.name)}["-]' for each in draft.place.services)
        where = f"the services that the traces of {system.endpoints[victim].name} pass through"
        for why, query in (
            (f"Which calls have got worse, of those to {where}?", self._queries.hurt_calls),
            (f"Which have got worse by their own figures, of {where}?", self._queries.hurt_services),
        ):
            with suppress(Unproven):
                self._play(why, asking(query(behind, draft.variant.lull_s)), named)
                why = f"The trail leads to {_names_of(draft)}. What has risen there?"
                self._play(why, asking(self._queries.risen(change.rises, draft.variant.lull_s)), _SOMETHING)
                return True
        return False

    def _tell_apart(self, cases: Sequence[Suspects], stacked: Sequence[Made]) -> None:
        causes = [each.cause for each in cases]
        for (draft, change), rivals, _ in cases:
            beside = [each for each in stacked if each.draft.place.strained is draft.place.strained]
            looks = [
                each for suspect in (*rivals, *beside, Made(draft, change)) for each in _looks_at(suspect)
            ]
            why = f"What has changed at and around {_names_of(draft)}, lately or long ago?"
            self._play(why, "\n".join(each.run for each in looks), *(each.shows for each in looks))
        others = [*(rival for each in cases for rival in each.rivals), *stacked]
        if undoing := [each.change.repairs[0] for each in others if each.change.repairs]:
            figures = self._figures(causes, STILL_HIGH)
            self._try("At each of those places, take back all but one of the suspects.", undoing, causes)
            for names, figure in figures:
                self._play(
                    f"The figure at {names} is still high, so those are not all of it.", figure, _SOMETHING
                )
        figures, repairs = self._figures(causes, FALLEN), [each.change.repairs[0] for each in causes]
        blamed = ", ".join(str(each.change.answers()[0].name) for each in causes)
        self._try(f"Mend what is left to suspect: {blamed}.", repairs, causes)
        for names, figure in figures:
            self._play(f"The figure at {names} has fallen, so that was the cause.", figure, _NOTHING)

    def _figures(self, causes: Sequence[Made], share: float) -> list[tuple[str, str]]:
        """For each, a command that will tell whether its figure is above a share of what it is now."""
        figures = []
        for draft, change in causes:
            # A restart comes at the beginning of a wait, and so must the window.
            window_s = _wait_s(causes) if draft.variant.needs_new_pods else draft.variant.lull_s
            query = self._queries.above(share, change.rises, window_s, self._cluster.now_s)
            figures.append((_names_of(draft), asking(query)))
        return figures

    def _try(self, why: str, commands: Sequence[str], causes: Sequence[Made]) -> None:
        """It then waits until the figures cover only the time since."""
        restarts = [
            each.change.facts.filled(_RESTART) for each in causes if each.draft.variant.needs_new_pods
        ]
        why += " Replace the pods that have only failed when they were new." * bool(restarts)
        self._play(why, " && ".join((*commands, *restarts, f"sleep {ROLLOUT_S}")))
        for _ in range(round(_wait_s(causes) / LONGEST_WAIT_S)):
            self._play(
                "Wait out any lull, since a few quiet minutes prove nothing.", f"sleep {LONGEST_WAIT_S:.0f}"
            )

    def conclude(self, well_ticks: int, most_steps: int) -> None:
        if len(self.steps) > most_steps:
            raise Unproven(f"the reference takes more than {most_steps} steps")
        if destroyed_data(self._cluster):
            raise Unproven("data has been destroyed, by a pod of an earlier release that had to start")
        left_alone = fork(self._cluster)
        calm(left_alone)
        if not stays_well(left_alone, well_ticks):
            raise Unproven("users are not well after the reference repair")


def _wait_s(causes: Sequence[Made]) -> float:
    longest_s = max(each.draft.variant.lull_s for each in causes) + WINDOW_S
    return LONGEST_WAIT_S * math.ceil(longest_s / LONGEST_WAIT_S)


def _strained(case: Suspects) -> Component:
    return case.cause.draft.place.strained


def _names_of(draft: Draft) -> str:
    return " and ".join(each.name for each in draft.place.services)


def _looks_at(suspect: Made) -> Iterator[Symptom]:
    draft, change = suspect
    if draft.is_one_way:
        yield Symptom(run=change.facts.filled(_RELEASES), shows="earlier release")
    yield from filter(None, (change.symptom, *change.evidence))
