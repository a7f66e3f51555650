"""Draws an incident's causes: each in a layer of its own, and each enough to hurt users alone."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from incident_env.catalog.hardness import Hardness
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.oncall import disguises
from incident_env.oncall.drafts import Draft
from incident_env.oncall.plan import SHAPES, Kinds, Plan
from incident_env.oncall.rehearsal import Harm, harm_of, is_noticeable
from incident_env.raw.facts import NoPlace
from incident_env.raw.places import Place, RawSite
from incident_env.raw.scenario import Choice
from incident_env.raw.tampering import database_of
from incident_env.world.draws import Draws, Lottery
from incident_env.world.system import Component

TRIES, TRIES_PER_VARIANT = 18, 3  # for one cause


class DrawnCause(NamedTuple):
    name: str  # FAULT.VARIANT
    draft: Draft
    kinds: Kinds
    harm: Harm  # that it does alone
    held_out: bool

    @property
    def victims(self) -> list[int]:
        """The routes that it hurts, the worst first."""
        return sorted(self.harm, key=self.harm.__getitem__, reverse=True)


class CauseDrawer:
    def __init__(
        self, cluster: Cluster, site: RawSite, weights: Mapping[Choice, float], plan: Plan, draws: Draws
    ) -> None:
        self._cluster, self._site, self._weights, self._plan, self._draws = (
            cluster,
            site,
            weights,
            plan,
            draws,
        )
        self.causes: list[DrawnCause] = []

    def add(self, wanted: Kinds) -> None:
        """With as many of these kinds of hardness as one variant can have. It may find none that will do."""
        for attempt in range(TRIES):
            if attempt == TRIES // 2:  # What is hardest to place gives way.
                wanted -= {"stacked"}
            if attempt % TRIES_PER_VARIANT == 0 and not (choice := self._choose(wanted)):
                return
            assert choice
            with suppress(NoPlace, ApiError):
                cause = self._try(choice, self._kinds_of(choice, wanted))
                if is_noticeable(cause.harm):
                    self.causes.append(cause)
                    self._plan.add(*cause.kinds)
                    return

    def _choose(self, wanted: Kinds) -> Choice | None:
        layers = {each.draft.fault.group for each in self.causes}
        open_to = [
            each
            for each in self._weights
            if each.fault.group not in layers and self._plan.allows(each.variant.hardness)
        ]

        def misfit(choice: Choice) -> tuple[bool, ...]:
            kinds = self._kinds_of(choice, wanted)
            return *(
                (each in kinds) != (each in wanted) for each in ("stacked", *SHAPES)
            ), not kinds >= wanted

        misfits = [*map(misfit, open_to)]
        least = min(misfits, default=None)
        best = {str(each): each for each, own in zip(open_to, misfits, strict=True) if own == least}
        lottery = Lottery({name: self._weights[each] for name, each in best.items()})
        return best[lottery.draw(self._draws)] if best else None

    def _kinds_of(self, choice: Choice, wanted: Kinds) -> Kinds:
        """Those that a variant has of itself, and those of the wanted that the generator can give it."""
        possible: list[Hardness] = [*_can_be_given(choice)]
        possible += ["stacked"] if self._beneath(choice) else []
        added = (kind for kind in possible if kind in wanted and self._plan.allows([kind]))
        return frozenset([*choice.variant.hardness, *added])

    def _try(self, choice: Choice, kinds: Kinds) -> DrawnCause:
        variant, draws = choice.variant, self._draws
        added = kinds.difference(variant.hardness)
        trigger = draws.choice(variant.waits_for) if "latent" in added else None
        if trigger:
            variant = disguises.aged(variant, trigger)
        for kind in added.intersection(disguises.TIMED):
            variant = disguises.TIMED[kind](variant)
        if "hazard" in added:
            variant = disguises.one_way(variant)
        place = draws.choice(self._places(choice, added))
        draft = Draft.drawn(choice.fault, variant, place, draws)._replace(at_peak=trigger == "peak")
        return DrawnCause(
            str(choice),
            draft,
            kinds,
            harm_of(self._cluster, draft, at_peak=self._plan.has_peak),
            variant.held_out,
        )

    def _beneath(self, choice: Choice) -> list[Component]:
        """The services at which an earlier cause shows just as this one would."""
        alike = (each.draft for each in self.causes if choice.fault.name in each.draft.fault.rivals)
        return [each.place.strained for each in alike if each.variant.relapse and choice.variant.relapse]

    def _places(self, choice: Choice, added: Kinds) -> list[Place]:
        taken = {service for each in self.causes for service in each.draft.place.services}
        beneath = self._beneath(choice)
        places = [
            each
            for each in self._site.places(choice.target)
            if (each.strained in beneath if "stacked" in added else taken.isdisjoint(each.services))
            and ("hazard" not in added or database_of(each.service))
        ]
        if not places:
            raise NoPlace(f"{choice} has no place left")
        return places


def _can_be_given(choice: Choice) -> Iterator[Hardness]:
    if choice.variant.waits_for:
        yield "latent"
    if choice.fault.flaw and not choice.variant.lull_s:
        yield from disguises.TIMED
    if choice.fault.rivals:
        yield "rival"
        yield "hazard"  # A release of its own can be one-way, or else a rival's.
