"""What goes on around an incident and has no part in it: other teams' changes, and trouble that passes."""

from collections.abc import Mapping, Sequence

from incident_env.catalog.loader import Catalog
from incident_env.catalog.task import RawRecipe
from incident_env.oncall.causes import DrawnCause
from incident_env.oncall.drafts import Draft
from incident_env.oncall.lookalikes import bystander
from incident_env.oncall.routes import routes_through
from incident_env.oncall.staging import CALM_S, PAGE_S, Stage
from incident_env.raw.places import Place, RawSite
from incident_env.raw.scenario import Choice
from incident_env.world.draws import Draws, Lottery
from incident_env.world.system import Component

LOOKALIKE_SHARE = 0.5  # of the recent changes
BETWEEN_DISTURBANCES_S = (120.0, 420.0)
DISTURBED_UNTIL_S = PAGE_S + 7200.0


class Surroundings:
    def __init__(
        self, stage: Stage, site: RawSite, catalog: Catalog, causes: Sequence[DrawnCause], draws: Draws
    ) -> None:
        self._stage, self._site, self._catalog, self._draws = stage, site, catalog, draws
        self._guilty = {service for each in causes for service in each.draft.place.services}
        self._victims = {operation for each in causes for operation in each.harm}
        self.changed: list[Component] = []  # lately

    def add_changes(self, recipe: RawRecipe, lookalikes: Mapping[Choice, float]) -> None:
        assert recipe.hardness
        draws, choices = self._draws, {str(each): each for each in lookalikes}
        lottery = Lottery({name: lookalikes[each] for name, each in choices.items()})
        for _ in range(round(recipe.hardness.history * len(self._site.system.components))):
            if place := self._place(choice := choices[lottery.draw(draws)], self._guilty):
                self._stage.add_innocent(bystander(choice, place, draws, is_old=True), 0.0)
        for turn in range(round(draws.between(*recipe.changes_each))):
            names = recipe.nuisances if not turn else recipe.changes
            is_plain = names and (not turn or draws.share() >= LOOKALIKE_SHARE)
            choice = self._harmless(names) if names and is_plain else choices[lottery.draw(draws)]
            if place := self._place(choice, self._guilty | self._stage.touched):
                plain = Draft.drawn(choice.fault, choice.variant, place, draws)
                draft = plain if is_plain else bystander(choice, place, draws, is_old=False)
                self._stage.add_innocent(draft, draws.between(CALM_S, PAGE_S - 120.0))
                self.changed.append(place.service)

    def add_disturbances(self, recipe: RawRecipe) -> list[int]:
        """Each is at a service of its own. Gives a route that each of those before the page has troubled.

        After the page none is on a route that a cause hurts, where it would spoil a test.
        """
        assert recipe.hardness
        draws, routes, troubled = self._draws, routes_through(self._site.system), []
        taken, at_s = set(self._guilty), CALM_S
        while (at_s := at_s + draws.between(*BETWEEN_DISTURBANCES_S)) < DISTURBED_UNTIL_S:
            choice, is_past = self._harmless(recipe.hardness.disturbances), at_s < PAGE_S - 300.0
            barred = {each for each, own in routes.items() if not is_past and own & self._victims}
            if place := self._place(choice, taken | barred):
                taken.add(place.service)
                Draft.drawn(choice.fault, choice.variant, place, draws).on(self._stage.cluster, at_s).make()
                troubled += sorted(routes[place.service])[:1] * is_past
        return troubled

    def _harmless(self, names: Mapping[str, float]) -> Choice:
        fault = self._catalog.cluster_fault(Lottery(names).draw(self._draws))
        return Choice(fault, *self._draws.choice(list(fault.variants.items())))

    def _place(self, choice: Choice, taken: set[Component]) -> Place | None:
        places = [each for each in self._site.places(choice.target) if each.service not in taken]
        return self._draws.choice(places) if places else None
