"""The incidents of a task that has a recipe: any of its faults, anywhere in any of its topologies.

A draw is kept only if a rehearsal shows that it hurts users, lasts, and can be mended. A fault type gets
several tries at a place, so that one which often fails its rehearsal is hardly rarer for that.
"""

from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Form, Seat
from incident_env.catalog.task import Recipe, Task
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.jit import direct
from incident_env.engine.state import NONE, World
from incident_env.engine.tables import array, duplicate, table
from incident_env.errors import InputError, unknown_name
from incident_env.incidents.draws import Draws, key_of
from incident_env.incidents.generator import generate_topology
from incident_env.incidents.placement import Incident, Placement, page, place, set_scene
from incident_env.incidents.reach import Reach, reach_of
from incident_env.incidents.rehearsal import is_worth_setting
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component, System
from incident_env.rules.ledger import ANY_TYPE
from incident_env.rules.truth import Cause

GENERATED_SYSTEMS = 256  # for each split; the two have none in common
LATEST_PAGE_S = 900.0
TRIES_PER_TYPE = 6
MAX_TRIES = 300

_is_worth_setting = direct(is_worth_setting)


class _Site(NamedTuple):
    """A named topology, or a generated one of some size."""

    name: str
    key: int = 0
    size: int = 0


class _Choice(NamedTuple):
    site: _Site
    fault_type: str
    service: str
    seat: Seat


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
        """`topology` and `faults` narrow the recipe. A topology that is asked for is never held out."""
        self.task = task
        self._catalog, self._recipe, self._split = catalog, recipe, split
        for name in faults:
            if name not in recipe.faults:
                raise InputError(f"task '{task.id}': {unknown_name('fault type', name, recipe.faults)}")
        self._fault_types = faults or recipe.faults
        self._false_alarms = 0.0 if faults else recipe.false_alarms
        self._generated = 0.0 if topology else recipe.generated_share
        named = [
            name for name in recipe.topologies if split == "test" or name not in recipe.held_out.topologies
        ]
        self._named = [_Site(catalog.topology(name).name) for name in ([topology] if topology else named)]

    def start(self, key: int) -> Incident:
        draws = Draws(key)
        false_alarm = draws.share() < self._false_alarms
        for attempt in range(MAX_TRIES):
            if attempt % TRIES_PER_TYPE == 0:
                fault_type = draws.choice(self._fault_types)
            choice = self._choose(draws, fault_type)
            scene = choice and self._try(choice, draws, key_of(key, attempt), false_alarm)
            if choice and scene:
                return self._incident(scene, choice, false_alarm)
        raise InputError(f"in task '{self.task.id}', none of these fault types hurts users and can be mended")

    def _choose(self, draws: Draws, fault_type: str) -> _Choice | None:
        site = self._site(draws)
        mechanism, held_out = self._catalog.mechanism(fault_type), self._recipe.held_out.faults
        places = [
            (component.name, seat)
            for component in _layout(self._catalog, site)[1].needed
            if (form := mechanism.form(component.spec.kind)) and _would_show(form, component)
            for seat in form.seats
            if self._split == "test" or seat != held_out.get(fault_type)
        ]
        return _Choice(site, fault_type, *draws.choice(places)) if places else None

    def _site(self, draws: Draws) -> _Site:
        if self._named and draws.share() >= self._generated:
            return draws.choice(self._named)
        number, (smallest, largest) = int(draws.share() * GENERATED_SYSTEMS), self._recipe.generated_sizes
        size = smallest + number % (largest - smallest + 1)
        return _Site("generated", key_of(self._split, number), size)

    def _try(self, choice: _Choice, draws: Draws, key: int, false_alarm: bool) -> Scene | None:
        canary = self._catalog.mechanism(choice.fault_type).canary
        system, reach = _layout(self._catalog, choice.site, (choice.service,) if canary else ())
        culprit = system.components[choice.service]
        group = culprit.groups.stop - 1 if canary else NONE
        placements = [
            _place(self._catalog, choice.fault_type, culprit.spec.kind, culprit.index, choice.seat, group)
        ]
        for decoy in self._recipe.decoys:
            bystanders = reach.dispensable if decoy.dispensable_only else list(system.components.values())
            if draws.share() < decoy.chance:
                placements += self._decoy(draws, draws.choice(decoy.faults), bystanders, culprit)
        scene = set_scene(system, placements, key, draws.between(*self.task.traffic))
        if not page(scene, draws, LATEST_PAGE_S):
            return None
        if false_alarm:  # it was real, and is over by the time that anyone looks
            array(scene.world.faults)["end_s"][0] = scene.now_s
        copy = World(*map(duplicate, scene.world))  # type: ignore[arg-type]
        return scene if _is_worth_setting(copy, false_alarm) else None

    def _decoy(
        self, draws: Draws, fault_type: str, among: list[Component], culprit: Component
    ) -> list[Placement]:
        mechanism = self._catalog.mechanism(fault_type)
        hosts = [each for each in among if each is not culprit and mechanism.form(each.spec.kind)]
        if not hosts:
            return []
        host = draws.choice(hosts)
        return [_place(self._catalog, fault_type, host.spec.kind, host.index)]

    def _incident(self, scene: Scene, choice: _Choice, false_alarm: bool) -> Incident:
        truth, held_out = table(Cause, 1), self._recipe.held_out
        service = scene.system.components[choice.service].index
        fault_type = self.task.family.fault_types.index(choice.fault_type)
        array(truth)[0] = (0, NONE, ANY_TYPE, False) if false_alarm else (0, service, fault_type, False)
        new_site = bool(choice.site.size) or choice.site.name in held_out.topologies
        new_pair = not false_alarm and held_out.faults.get(choice.fault_type) == choice.seat
        return Incident(scene, truth, choice.site.name, self._split == "test" and (new_site or new_pair))


def _would_show(form: Form, component: Component) -> bool:
    """A deadlock among readers alone would only be a wait for locks, and its label could be disputed."""
    return Lever.LOCK_ABORT not in form.levers or any(op.spec.writes for op in component.endpoints)


@lru_cache(maxsize=4 * GENERATED_SYSTEMS)
def _layout(catalog: Catalog, site: _Site, canaries: tuple[str, ...] = ()) -> tuple[System, Reach]:
    topology = generate_topology(site.key, site.size) if site.size else catalog.topology(site.name)
    system = System(catalog, topology, canaries)
    return system, reach_of(system)


@lru_cache(maxsize=4096)
def _place(
    catalog: Catalog, fault_type: str, kind: str, service: int, seat: Seat | None = None, group: int = NONE
) -> Placement:
    form = catalog.mechanism(fault_type).form(kind)
    assert form, "only services that it can strike are chosen"
    return place(form, service, seat, group)
