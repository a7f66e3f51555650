"""The incidents of a raw task that has `hardness`. A draw is kept only if its proof holds."""

from collections.abc import Iterable
from functools import cache, lru_cache, partial

from incident_env.catalog.hardness import Dial
from incident_env.catalog.loader import Catalog
from incident_env.errors import InputError
from incident_env.kube.api.status import ApiError
from incident_env.oncall.composing import Composer, Material
from incident_env.oncall.plan import Plan
from incident_env.oncall.transcript import Unproven
from incident_env.raw.facts import NoPlace
from incident_env.raw.incident import RawIncident
from incident_env.raw.places import raw_site_at
from incident_env.raw.scenario import Choice, RawScenario
from incident_env.world.draws import Draws, key_of
from incident_env.world.scene import Sight

MAX_TRIES, TRIES_PER_PLAN = 60, 3


class HardScenario(RawScenario):
    sight = Sight(by_route=True)  # Its blind spots are single routes.

    def __init__(
        self,
        catalog: Catalog,
        task_id: str,
        split: str,
        topology: str | None,
        faults: tuple[str, ...],
        dials: tuple[tuple[Dial, float], ...] = (),
    ) -> None:
        """`dials` replace the recipe's own."""
        self._own_dials, self._is_narrowed = dict(dials), bool(faults)
        self._variants_of = cache(lambda name: [*self._choices(name)])
        super().__init__(catalog, task_id, split, topology, faults)

    def start(self, key: int) -> RawIncident:
        trouble: Exception | None = None
        for attempt in range(MAX_TRIES):
            try:
                return self._compose(key_of(key, "plan", attempt // TRIES_PER_PLAN), key_of(key, attempt))
            except (NoPlace, ApiError, Unproven) as error:
                trouble = error
        raise InputError(f"task '{self.task.id}' cannot set an incident{self._where}: {trouble}")

    def _compose(self, plan_key: int, key: int) -> RawIncident:
        """A plan gets several tries, or those that are easy to prove would be far the commonest."""
        hard, draws = self._recipe.hardness, Draws(key)
        assert hard
        held_out = () if self._is_narrowed else hard.held_out_together
        plan = Plan(hard.dials | self._own_dials, held_out, Draws(plan_key), test=self._test)
        address, is_new = self._address(draws)
        healthy = partial(self._healthy, address, key, draws.between(*self.task.traffic))
        material = Material(
            self._recipe,
            self._weighted(self._weights.items()),
            self._weighted(hard.lookalikes.items()),
            self._variants_of,
            self._catalog,
            self.task.max_steps,
        )
        composer = Composer(healthy, raw_site_at(self._catalog, address), material, plan, draws)
        incident = composer.compose()
        return incident._replace(topology=address.name, unseen=incident.unseen or is_new or self._test)

    def _weighted(self, weights: Iterable[tuple[str, float]]) -> dict[Choice, float]:
        """A fault's weight is shared among its variants."""
        own = ((self._variants_of(name), weight) for name, weight in weights)
        return {each: weight / len(choices) for choices, weight in own for each in choices}


hard_scenario_of = lru_cache(maxsize=64)(HardScenario)
