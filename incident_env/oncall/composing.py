"""Puts one hard incident together, from its plan to its proof."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from incident_env.catalog.loader import Catalog
from incident_env.catalog.task import RawRecipe
from incident_env.kube import loop
from incident_env.kube.cluster import Cluster
from incident_env.oncall import delivery, disguises, lookalikes
from incident_env.oncall.causes import CauseDrawer, DrawnCause
from incident_env.oncall.drafts import Draft
from incident_env.oncall.monitoring import blind
from incident_env.oncall.peak import bring_peak
from incident_env.oncall.plan import Plan
from incident_env.oncall.proof import Proof, Suspects
from incident_env.oncall.reports import report_of
from incident_env.oncall.staging import CALM_S, PAGE_S, Stage
from incident_env.oncall.surroundings import Surroundings
from incident_env.raw.answers import Cause
from incident_env.raw.facts import NoPlace
from incident_env.raw.incident import RawIncident, ReferenceStep, Twins, fork
from incident_env.raw.places import RawSite
from incident_env.raw.scenario import Choice
from incident_env.telemetry.alerts import alerts
from incident_env.world.draws import Draws
from incident_env.world.system import Component

PEAK_S = (CALM_S + 240.0, CALM_S + 720.0)
SHOWS_FOR_S = 540.0  # at least, before the page
RIVAL_LEAD_S = (20.0, 200.0)  # before the onset
RIVALS_EACH = 3
WELL_TICKS = 96  # in a row, for a recovery. The reconciler acts within them, and any lull ends.


class Material(NamedTuple):
    recipe: RawRecipe
    faults: Mapping[Choice, float]
    lookalikes: Mapping[Choice, float]
    variants_of: Callable[[str], Sequence[Choice]]  # a fault, in this split
    catalog: Catalog
    max_steps: int


class Composer:
    def __init__(
        self, healthy: Callable[[], Cluster], site: RawSite, material: Material, plan: Plan, draws: Draws
    ) -> None:
        self._healthy, self._site, self._material = healthy, site, material
        self._plan, self._draws = plan, draws
        self._cluster, self._peak_s = healthy(), draws.between(*PEAK_S)
        self._stage = Stage(self._cluster)

    def compose(self) -> RawIncident:
        cluster, plan, draws = self._cluster, self._plan, self._draws
        delivery.install_delivery(cluster, self_heal="reconciler" in plan.kinds)
        loop.advance(cluster, 1)
        causes = self._draw_causes()
        if plan.has_peak:
            bring_peak(cluster, self._peak_s)
        cases = self._set(causes)
        around = Surroundings(self._stage, self._site, self._material.catalog, causes, draws)
        around.add_changes(self._material.recipe, self._material.lookalikes)
        passed = around.add_disturbances(self._material.recipe) if "disturbance" in plan.kinds else []
        self._stage.play()
        delivery.deliver(cluster, PAGE_S + draws.between(0.0, delivery.EVERY_S))
        if "blind_spot" in plan.kinds:
            blind(cluster.scene, [[*each.harm] for each in causes], draws)
        if not (causes and alerts(cluster.scene)):
            plan.add("report")
        if not plan.is_of_its_split():
            raise NoPlace("no cause had a place for the kind of hardness that the split calls for")
        report = self._report([each.victims[0] for each in cases] or passed[-1:], around.changed)
        return self._incident(causes, cases)._replace(report=report * ("report" in plan.kinds))

    def _report(self, victims: Sequence[int], changed: Sequence[Component]) -> str:
        """With nobody hurt, it is about any route."""
        system, draws = self._cluster.scene.system, self._draws
        victim = system.endpoints[draws.choice(victims or [draws.choice(system.entries).index])]
        return report_of(victim, PAGE_S - self._peak_s, changed or [victim.component], draws)

    def _incident(self, causes: Sequence[DrawnCause], cases: Sequence[Suspects]) -> RawIncident:
        plan, made = self._plan, [each.cause for each in cases]
        twin = partial(_healthy_twin, self._healthy, self._peak_s if plan.has_peak else None)
        answers = tuple(
            Cause(draft.place.service.name, draft.fault.name, change.answers(), change.excused)
            for draft, change in made
        )
        return RawIncident(
            self._cluster,
            Twins(fork(self._cluster), twin),
            topology="",
            causes=answers,
            repairs=tuple(change.repairs[0] for _, change in made),
            variant=",".join(each.name for each in causes),
            unseen=any(each.held_out for each in causes),
            hardness=tuple(sorted(plan.kinds)),
            hint=", ".join(sorted({str(each.answers[0].name) for each in answers})) * plan.has_hint,
            reference=self._prove(cases),
            preparations=(delivery.STOP_HEALING,),
            rolled=tuple(draft.place.service.name for draft, _ in made if draft.variant.needs_new_pods),
            well_ticks=WELL_TICKS,
        )

    def _draw_causes(self) -> list[DrawnCause]:
        drawer = CauseDrawer(self._cluster, self._site, self._material.faults, self._plan, self._draws)
        for wanted in self._plan.wanted:
            drawer.add(wanted)
            if not drawer.causes:
                raise NoPlace("no fault both has a place and goes on hurting users")
        if len(drawer.causes) > 1:
            self._plan.add("overlap")
        return drawer.causes

    def _set(self, causes: Sequence[DrawnCause]) -> list[Suspects]:
        """The causes come first, so that it is a rival that gives way where two would write the same."""
        stage, draws, cases = self._stage, self._draws, []
        onsets_s = [self._peak_s if each.draft.at_peak else self._onset_s(each) for each in causes]
        made = [stage.add_cause(each.draft, at_s) for each, at_s in zip(causes, onsets_s, strict=True)]
        for cause, own, onset_s in zip(causes, made, onsets_s, strict=True):
            if cause.draft.variant.needs_new_pods:
                self._replace_pods(cause.draft)
            choices = [each for name in cause.draft.fault.rivals for each in self._material.variants_of(name)]
            drafts = lookalikes.rivals_of(cause, choices, self._site, draws)
            rivals = (stage.add_innocent(each, onset_s - draws.between(*RIVAL_LEAD_S)) for each in drafts)
            cases.append(Suspects(own, [*islice(filter(None, rivals), RIVALS_EACH)], cause.victims))
        return cases

    def _replace_pods(self, draft: Draft) -> None:
        """Three times, for reasons of no account."""
        at_s = PAGE_S
        for variant in (disguises.RESTART, disguises.EVICTION, disguises.RESTART):
            at_s -= self._draws.between(*disguises.LAST_REPLACED_S)
            self._stage.add_innocent(draft.then(variant), at_s)

    def _onset_s(self, cause: DrawnCause) -> float:
        """One that comes in spells has had three by the page."""
        latest_s = PAGE_S - max(SHOWS_FOR_S, 3.0 * cause.draft.variant.lull_s)
        return self._draws.between(self._peak_s, max(latest_s, self._peak_s))

    def _prove(self, cases: Sequence[Suspects]) -> tuple[ReferenceStep, ...]:
        proof = Proof(self._cluster, CALM_S, cases)
        if cases:
            proof.survey(cases)
        else:
            proof.see_it_pass()
        if cases and "reconciler" in self._plan.kinds:
            proof.stop_the_reconciler()
        proof.solve(cases)
        proof.conclude(WELL_TICKS, self._material.max_steps // 2 - 1)  # The declaration is one more.
        return tuple(proof.steps)


def _healthy_twin(healthy: Callable[[], Cluster], peak_s: float | None) -> Cluster:
    """With no change at all, under the same traffic."""
    cluster = healthy()
    if peak_s is not None:
        bring_peak(cluster, peak_s)
    return cluster
