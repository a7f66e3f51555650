"""The incidents of a task that has a recipe: any of its faults, anywhere in any of its topologies.

A draw is kept only if a rehearsal shows that it hurts users, lasts, and can be mended. A fault type gets
several tries at a place, so that one which often fails its rehearsal is hardly rarer for that.
"""

from collections.abc import Mapping

from incident_env.catalog.loader import Catalog
from incident_env.catalog.task import DrawnDecoy, FurtherCause, Recipe, Task
from incident_env.errors import InputError, check_name
from incident_env.incidents.answer import FALSE_ALARM, Incident, truth_of
from incident_env.incidents.change_notes import ChangeNotes
from incident_env.incidents.draft import Brief, Draft
from incident_env.incidents.placement import Setting
from incident_env.incidents.sites import GENERATED_SYSTEMS, Address, site_at
from incident_env.world.draws import Draws, Lottery, key_of
from incident_env.world.scene import Sight

TRIES_PER_TYPE = 6
MAX_TRIES = 600
FRESH_SYSTEMS = 0.5  # share of a test split's generated systems that train never shows

_NEEDED_KIND = {"kafka": "broker", "cicd": "pipeline"}


class GeneratedScenario:
    def __init__(
        self,
        catalog: Catalog,
        task: Task,
        recipe: Recipe,
        split: str,
        topology: str | None,
        faults: tuple[str, ...],
    ) -> None:
        """`topology` and `faults` narrow the recipe. A topology that is asked for is never held out.

        `faults` may also name the user's own fault types, which the recipe need not list.
        """
        self._catalog, self._recipe, self._test = catalog, recipe, split == "test"
        known = dict.fromkeys(catalog.own("fault type"), 1.0) | recipe.faults
        for name in faults:
            check_name("fault type", name, known, f"task '{task.id}'")
        _check_needs(catalog, task, faults or tuple(recipe.faults), topology)
        self.task, self._where = _listing(task, faults), f" on '{topology}'" if topology else ""

        def allowed(weights: Mapping[str, float]) -> dict[str, float]:
            return {name: weight for name, weight in weights.items() if name in faults or not faults}

        first = allowed(known if faults else recipe.faults)
        self._fault_types = Lottery(first)
        self._further = [
            (further, Lottery(weights))
            for further in recipe.further_causes
            if (weights := allowed(further.faults or first))
        ]
        self._false_alarms = 0.0 if faults else recipe.false_alarms
        self._generated = 0.0 if topology else recipe.generated_share
        named = [name for name in recipe.topologies if self._test or name not in recipe.held_out.topologies]
        self._named = [Address(catalog.topology(name).name) for name in ([topology] if topology else named)]
        forms = [form for name in (*recipe.faults, *faults) for form in catalog.mechanism(name).forms]
        lulls = recipe.intermittent > 0 or any(form.comes_and_goes == "always" for form in forms)
        decoys = [(decoy, Lottery(decoy.faults or recipe.faults)) for decoy in recipe.decoys]
        barred = {} if self._test else recipe.held_out.faults
        drawn: list[DrawnDecoy | FurtherCause] = [*recipe.decoys, *recipe.further_causes]
        others = [name for each in drawn for name in each.faults or ()]
        notes = ChangeNotes([*map(catalog.mechanism, dict.fromkeys((*recipe.faults, *faults, *others)))])
        sights = (
            Sight(False, lulls, recipe.gaps, new_words, tuple(task.service_alerts), notes.texts)
            for new_words in (False, True)
        )
        settings = (Setting(sight, notes, recipe.quirks, scripted=False) for sight in sights)
        self._briefs = [Brief(recipe, task.traffic, barred, decoys, setting) for setting in settings]
        if topology or faults:  # a narrowing that cannot be is refused now, and not in the middle of a run
            self.start(0)

    def start(self, key: int) -> Incident:
        draws = Draws(key)
        false_alarm = draws.share() < self._false_alarms
        further = [each for each in self._further if draws.share() < each[0].chance and not false_alarm]
        new_words = draws.share() < self._recipe.held_out.wordings and self._test
        brief = self._briefs[new_words]
        for attempt in range(MAX_TRIES):
            # A narrowed task may have no place for what is only sometimes there.
            if attempt == MAX_TRIES // 2:
                false_alarm = self._false_alarms == 1
                further = [each for each in self._further if each[0].chance == 1]
            if attempt % TRIES_PER_TYPE == 0:
                fault_type = self._fault_types.draw(draws)
            address, new_site = self._address(draws)
            draft = Draft(brief, site_at(self._catalog, address), draws, key_of(key, attempt))
            if not (draft.begin(fault_type) and all(draft.add(*each) for each in further)):
                continue
            causes = [] if false_alarm else draft.causes
            truth = truth_of(causes, self.task.family.fault_types) if causes else FALSE_ALARM
            if paged := draft.real(truth) if causes else draft.false_alarm():
                held_out = self._recipe.held_out.faults
                new_pair = any(held_out.get(cause.shape.fault_type) == cause.seat for cause in causes)
                return Incident(paged, truth, causes, address.name, new_site or new_words or new_pair)
        wanted = "hide a further cause" if further else "hurt users and be mended"
        raise InputError(f"in task '{self.task.id}'{self._where}, none of these fault types can {wanted}")

    def _address(self, draws: Draws) -> tuple[Address, bool]:
        """With whether the train split never shows it."""
        recipe = self._recipe
        if self._named and draws.share() >= self._generated:
            address = draws.choice(self._named)
            return address, self._test and address.name in recipe.held_out.topologies
        number, (smallest, largest) = int(draws.share() * GENERATED_SYSTEMS), recipe.generated_sizes
        fresh = draws.share() < FRESH_SYSTEMS and self._test
        size = smallest + number % (largest - smallest + 1)
        return Address("generated", number + fresh * GENERATED_SYSTEMS, size, recipe.annex), fresh


def _check_needs(catalog: Catalog, task: Task, faults: tuple[str, ...], topology: str | None) -> None:
    for name in faults:
        if remedy := catalog.mechanism(name).lacking(task.actions):
            raise InputError(f"task '{task.id}' does not allow {remedy}, which {name} may need")
    if topology and task.recipe and task.recipe.annex:
        kind = _NEEDED_KIND[task.recipe.annex]
        if all(service.kind != kind for service in catalog.topology(topology).services.values()):
            raise InputError(f"task '{task.id}' needs a topology with a {kind}, and '{topology}' has none")


def _listing(task: Task, faults: tuple[str, ...]) -> Task:
    """The task, with a briefing that lists these fault types too."""
    if set(faults) <= set(task.family.fault_types):
        return task
    family = task.family.model_copy(update={"fault_types": sorted({*task.family.fault_types, *faults})})
    return task.model_copy(update={"family": family})
