"""The incidents of a raw task: a fault among harmless changes, in any of its systems.

A draw is kept only if a rehearsal shows that it hurts users, lasts, and can be mended.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

from incident_env.catalog.cluster_fault import ClusterFault, Target, Variant
from incident_env.catalog.loader import Catalog
from incident_env.catalog.task import Annex
from incident_env.engine.jit import announce_first_compile
from incident_env.errors import InputError, check_name
from incident_env.incidents.placement import Setting, simulate
from incident_env.incidents.sites import GENERATED_SYSTEMS, Address
from incident_env.kube import loop
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.site.founding import found
from incident_env.raw.answers import Cause
from incident_env.raw.changes import Change
from incident_env.raw.facts import NoPlace
from incident_env.raw.incident import RawIncident, Twins, fork, hurt_ticks
from incident_env.raw.places import Place, RawSite, raw_site_at
from incident_env.raw.rehearsal import is_worth_setting
from incident_env.shell.inside.containers import run_in_container
from incident_env.world.draws import Draws, Lottery, key_of
from incident_env.world.driver import Driver
from incident_env.world.scene import Sight

TRIES_PER_VARIANT, MAX_TRIES = 6, 60
LOOKS_FOR_A_SITE = 200  # that has a place for a variant. These cost little beside a try.
FRESH_SYSTEMS = 0.5  # share of a test split's generated systems that train never shows
HURT_TICKS = (4, 8)  # before the page
LATEST_TICK = 60
ABRUPT_SHARE = 0.5  # of harmless rollouts, which stop the old pods first


@dataclass(frozen=True, eq=False)
class Choice:
    fault: ClusterFault
    name: str
    variant: Variant

    def __str__(self) -> str:
        return f"{self.fault.name}.{self.name}"

    @property
    def target(self) -> Target:
        return self.variant.target or self.fault.target


class RawScenario:
    sight = Sight(by_route=False)

    def __init__(
        self, catalog: Catalog, task_id: str, split: str, topology: str | None, faults: tuple[str, ...]
    ) -> None:
        """`topology` and `faults` narrow the recipe. One variant of a fault is named as FAULT.VARIANT."""
        announce_first_compile()
        self._catalog, self.task, self._test = catalog, catalog.task(task_id), split == "test"
        assert self.task.raw
        self._recipe = recipe = self.task.raw
        if faults and not recipe.faults:
            raise InputError(f"task '{task_id}' has no incident, so it takes no faults")
        self._weights = weights = dict.fromkeys(faults, 1.0) or recipe.faults or {}
        self._variants = {name: [*self._choices(name)] for name in weights}
        self._faults = Lottery(weights) if weights else None
        named = [name for name in recipe.topologies if self._test or name not in recipe.held_out_topologies]
        self._named = [Address(catalog.topology(name).name) for name in ([topology] if topology else named)]
        self._generated = 0.0 if topology else recipe.generated_share
        self._where = f" on '{topology}'" if topology else ""
        self._setting = Setting(self.sight, quirks=recipe.quirks, scripted=False)
        if topology or faults:  # A narrowing that cannot be is refused now, and not in the middle of a run.
            self.start(0)

    @property
    def variants(self) -> list[str]:
        """Those that it draws from, each as FAULT.VARIANT."""
        return [str(each) for choices in self._variants.values() for each in choices]

    def start(self, key: int) -> RawIncident:
        draws = Draws(key)
        if not self._faults:
            address, _ = self._address(draws)
            cluster = (healthy := partial(self._healthy, address, key, 1.0))()
            loop.advance(cluster, 1)
            return RawIncident(cluster, Twins(fork(cluster), healthy), address.name)
        trouble = "it has no place there"
        for attempt in range(MAX_TRIES):
            if attempt % TRIES_PER_VARIANT == 0:
                choice = draws.choice(self._variants[self._faults.draw(draws)])
            if not (where := self._where_it_fits(choice, draws)):
                continue
            try:
                if incident := self._try(choice, *where, draws, key_of(key, attempt)):
                    return incident
                trouble = "it does not go on hurting users, or its first repair does not mend it"
            except (NoPlace, ApiError) as error:
                trouble = str(error)
        raise InputError(f"task '{self.task.id}' cannot set {choice}{self._where}: {trouble}")

    def _choices(self, name: str) -> Iterator[Choice]:
        """A variant that is asked for by name is never held out."""
        known = self._catalog.files()["Kubernetes fault"]
        stem, _, only = (name, "", "") if name in known else name.rpartition(".")
        fault = self._catalog.cluster_fault(
            check_name("Kubernetes fault", stem or name, known, f"task '{self.task.id}'")
        )
        if fault.harmless:
            raise InputError(f"'{fault.name}' is a harmless change, and cannot be the cause of an incident")
        shown = [each for each, variant in fault.variants.items() if self._test or not variant.held_out]
        for each in (
            [check_name("variant", only, fault.variants, fault.name)] if only else shown or fault.variants
        ):
            yield Choice(fault, each, fault.variants[each])

    def _address(self, draws: Draws) -> tuple[Address, bool]:
        """With whether the train split never shows it."""
        recipe = self._recipe
        if draws.share() >= self._generated:
            address = draws.choice(self._named)
            return address, self._test and address.name in recipe.held_out_topologies
        number, (smallest, largest) = int(draws.share() * GENERATED_SYSTEMS), recipe.generated_sizes
        fresh = draws.share() < FRESH_SYSTEMS and self._test
        annex: Annex | None = "kafka" if number % 4 == 0 else None
        size = smallest + number % (largest - smallest + 1)
        return Address("generated", number + fresh * GENERATED_SYSTEMS, size, annex), fresh

    def _where_it_fits(self, choice: Choice, draws: Draws) -> tuple[Address, bool, Place] | None:
        for _ in range(LOOKS_FOR_A_SITE if self._generated or len(self._named) > 1 else 1):
            address, is_new = self._address(draws)
            if places := raw_site_at(self._catalog, address).places(choice.target):
                return address, is_new, draws.choice(places)
        return None

    def _healthy(self, address: Address, key: int, traffic: float) -> Cluster:
        simulation = simulate(raw_site_at(self._catalog, address).system, [], [], key, traffic, self._setting)
        return found(Driver(simulation), run_in_container, production=True)

    def _try(
        self, choice: Choice, address: Address, is_new: bool, place: Place, draws: Draws, key: int
    ) -> RawIncident | None:
        healthy = partial(self._healthy, address, key, draws.between(*self.task.traffic))
        cluster, site = healthy(), raw_site_at(self._catalog, address)
        harmless = self._harmless(draws)
        before = int(draws.share() * (len(harmless) + 1))
        taken: set[object] = {place.service, place.peer}
        for each in harmless[:before]:
            _make_harmless(cluster, site, each, taken, draws)
        loop.advance(cluster, 1)
        change = Change(cluster, choice.variant, place, draws)
        change.make()
        taken |= change.services
        for each in harmless[before:]:
            _make_harmless(cluster, site, each, taken, draws)
        wanted = round(draws.between(*HURT_TICKS))
        while hurt_ticks(cluster) < wanted:
            if cluster.scene.tick > LATEST_TICK:
                return None
            loop.advance(cluster, 1)
            wanted -= wanted > 2 and 0 < hurt_ticks(cluster) < 2 and cluster.scene.tick > LATEST_TICK / 3
        if not is_worth_setting(cluster, change.repairs[0]):
            return None
        causes = (Cause(place.service.name, choice.fault.name, change.answers()),)
        variant, unseen = str(choice), is_new or choice.variant.held_out
        twins = Twins(fork(cluster), healthy)
        return RawIncident(
            cluster, twins, address.name, causes, change.repairs, change.symptom, variant, unseen
        )

    def _harmless(self, draws: Draws) -> list[Choice]:
        recipe, (fewest, most) = self._recipe, self._recipe.changes_each
        count = fewest + int(draws.share() * (most - fewest + 1))
        names = [Lottery(recipe.changes).draw(draws) for _ in range(count)] if recipe.changes else []
        if recipe.nuisances:
            names.insert(int(draws.share() * len(names) / 2), Lottery(recipe.nuisances).draw(draws))
        faults = map(self._catalog.cluster_fault, names)
        return [Choice(fault, *draws.choice(list(fault.variants.items()))) for fault in faults]


def _make_harmless(cluster: Cluster, site: RawSite, choice: Choice, taken: set[object], draws: Draws) -> None:
    """At a service that nothing else has touched. One that the cluster refuses is left out."""
    loop.advance(cluster, 1)
    if places := [each for each in site.places(choice.target) if taken.isdisjoint(each.services)]:
        place = draws.choice(places)
        taken.add(place.service)
        variant = _abrupt(choice.variant) if draws.share() < ABRUPT_SHARE else choice.variant
        with suppress(NoPlace, ApiError):
            Change(cluster, variant, place, draws).make()


def _abrupt(variant: Variant) -> Variant:
    """Many faults go out so, and would stand out if nothing else did. Users feel it for a moment."""
    steps = [each.model_copy(update={"redeploy": not each.workload}) for each in variant.steps]
    return variant.model_copy(update={"steps": steps})


raw_scenario_of = lru_cache(maxsize=64)(RawScenario)
