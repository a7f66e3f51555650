"""One try at a generated incident in one system: its causes, then its decoys, then its rehearsal."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from incident_env.catalog.mechanism import Seat
from incident_env.catalog.task import DrawnDecoy, FurtherCause, Recipe
from incident_env.catalog.vocabulary import STOCK_LEVERS
from incident_env.engine.harm import cannot_ship
from incident_env.engine.history import USUAL
from incident_env.engine.tables import array
from incident_env.incidents.placement import Placement, Setting, page, simulate
from incident_env.incidents.rehearsal import is_worth_setting, passes_by_itself
from incident_env.incidents.sites import Opening, Site, shape_of
from incident_env.rules.truth import Truth
from incident_env.world.draws import Draws, Lottery
from incident_env.world.simulation import Simulation
from incident_env.world.system import Component

LATEST_PAGE_S = 600.0
PICKS = 8  # of a type for a decoy or a further cause, in search of one that has a place
MOST_BYSTANDERS = 2  # on a struck node
STARVED = 0.25  # share of its usual traffic


class Brief(NamedTuple):
    """What all drafts of a task have in common."""

    recipe: Recipe
    traffic: tuple[float, float]
    barred: Mapping[str, Seat]  # by fault type
    decoys: Sequence[tuple[DrawnDecoy, Lottery]]
    setting: Setting


class Draft:
    def __init__(self, brief: Brief, site: Site, draws: Draws, key: int) -> None:
        self.causes: list[Placement] = []
        self._brief, self._site, self._draws, self._key = brief, site, draws, key
        self._involved: set[Component | None] = set()
        self._traffic = draws.between(*brief.traffic)

    def begin(self, fault_type: str) -> bool:
        return self._place(fault_type, self._site.openings(fault_type).harmful, self.causes)

    def add(self, further: FurtherCause, fault_types: Lottery) -> bool:
        hosts = self._hosts(further.where)
        for _ in range(PICKS if hosts else 0):
            fault_type = fault_types.draw(self._draws)
            openings = [each for each in self._site.openings(fault_type).harmful if each.host in hosts]
            seat = Seat.REVISION if further.where == "blocked" else None
            if self._place(fault_type, openings, self.causes, seat):
                return True
        return False

    def real(self, truth: Truth) -> Simulation | None:
        paged = self._paged(self._decoys())
        return paged if paged and is_worth_setting(paged.world, self.causes, truth) else None

    def false_alarm(self) -> Simulation | None:
        """It was real, and is over by the time that anyone looks."""
        (cause,) = self.causes
        levers = array(cause.shape.ranges)["lever"].tolist()
        if cause.seat == Seat.STATE or any(lever in STOCK_LEVERS for lever in levers):
            return None
        if not (paged := self._paged(self._decoys())):
            return None
        array(paged.world.faults)["end_s"][: len(levers)] = paged.scene.now_s
        return paged if passes_by_itself(paged.world) else None

    def _hosts(self, where: str) -> Collection[Component]:
        """Where a further cause may show, given what the first does alone."""
        components = self._site.system.components.values()
        if where == "anywhere":
            return components
        if not (paged := self._paged([])):
            return ()
        scene = paged.scene
        if where == "blocked":
            return {each for each in components if cannot_ship(scene.wiring, each.index)}
        rates = array(scene.history.frames.groups)["rate"]
        now, usual = rates[scene.tick], rates[USUAL]
        groups = {each: scene.groups(each) for each in components}
        return {each for each, own in groups.items() if now[own].sum() < STARVED * usual[own].sum()}

    def _decoys(self) -> list[Placement]:
        placed: list[Placement] = []
        for decoy, fault_types in self._brief.decoys:
            for _ in range(PICKS if self._draws.share() < decoy.chance else 0):
                fault_type = fault_types.draw(self._draws)
                openings = self._site.openings(fault_type)
                allowed = openings.harmless if decoy.dispensable_only else openings.plain
                if self._place(fault_type, allowed, placed):
                    break
        return placed

    def _place(
        self, fault_type: str, openings: list[Opening], placed: list[Placement], only: Seat | None = None
    ) -> bool:
        """No service is involved in two faults, so each has one story."""
        if not openings:
            return False
        draws, recipe, catalog = self._draws, self._brief.recipe, self._site.catalog
        index, (service, peer, call), _ = draws.choice(openings)
        form = catalog.mechanism(fault_type).forms[index]
        barred = self._brief.barred.get(fault_type)
        seats = [seat for seat in form.seats if seat is not barred and (only is None or seat is only)]
        if not seats or service in self._involved or (peer and peer in self._involved):
            return False
        self._involved |= {service, peer}
        partial = draws.share() < recipe.partial
        flaps = draws.share() < recipe.intermittent and form.comes_and_goes == "may"
        shape = shape_of(catalog, fault_type, index, partial, flaps)
        placed.append(Placement(shape, service, draws.choice(seats), peer, call))
        return True

    def _paged(self, decoys: list[Placement]) -> Simulation | None:
        causes, decoys = [*map(self._with_bystanders, self.causes)], [*map(self._with_bystanders, decoys)]
        simulation = simulate(
            self._site.system, causes, decoys, self._key, self._traffic, self._brief.setting
        )
        return simulation if page(simulation, causes, self._draws, LATEST_PAGE_S) else None

    def _with_bystanders(self, placement: Placement) -> Placement:
        """They come last, from the services that no fault of their own involves."""
        if not placement.is_on_a_node:
            return placement
        free = [each for each in self._site.bystanders if each not in self._involved]
        count = int((MOST_BYSTANDERS + 1) * self._draws.share()) if free else 0
        chosen = list(dict.fromkeys(self._draws.choice(free) for _ in range(count)))
        self._involved.update(chosen)
        return placement._replace(bystanders=chosen)
