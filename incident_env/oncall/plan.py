"""Which kinds of hardness an incident is to have, as its dials and its split decide."""

from collections.abc import Iterable, Mapping, Sequence

from incident_env.catalog.hardness import OF_A_CAUSE, OF_AN_INCIDENT, Dial, Hardness
from incident_env.oncall.disguises import TIMED
from incident_env.world.draws import Draws

MOST_CAUSES = 4
IDLE_PEAKS = 0.3  # share of the incidents with no latent cause in which the traffic peaks too
# A variant has these or not. The generator can add the other kinds to many variants.
SHAPES: tuple[Hardness, ...] = ("pair", "metastable", "partial")

Kinds = frozenset[Hardness]
Combination = tuple[Hardness, Hardness]


class Plan:
    """No incident of the train split has a held-out combination, and every one of the test split has one."""

    def __init__(
        self, dials: Mapping[Dial, float], held_out: Sequence[Combination], draws: Draws, *, test: bool
    ) -> None:
        def happens(dial: Dial) -> bool:
            return draws.share() < dials.get(dial, 0.0)

        self._dials, self._held_out, self._test = dials, [*map(frozenset, held_out)], test
        own: set[Hardness] = {kind for kind in OF_AN_INCIDENT if kind != "overlap" and happens(kind)}
        count = 0 if "false_alarm" in own else 1 + sum(happens("overlap") for _ in range(MOST_CAUSES - 1))
        self.wanted = [
            _compatible({kind for kind in OF_A_CAUSE if happens(kind)}, draws) for _ in range(count)
        ]
        self.wanted[:1] = [each - {"stacked"} for each in self.wanted[:1]]  # It would have nothing under it.
        self.has_hint = happens("hint")
        fitting = [each for each in self._held_out if ("false_alarm" in each) == (not count)]
        if test and fitting:
            forced = draws.choice(fitting)
            own |= forced.intersection(OF_AN_INCIDENT)
            self.wanted[:1] = [forced.intersection(OF_A_CAUSE)] * bool(count)
        self.has_peak = draws.share() < IDLE_PEAKS or any("latent" in each for each in self.wanted)
        for combination in () if test else held_out:
            if own.issuperset(combination):
                own.remove(combination[1])
        self.kinds: Kinds = frozenset(own)

    def allows(self, kinds: Iterable[Hardness]) -> bool:
        """Whether a cause may have these, beside what the incident has so far."""
        together = self.kinds.union(kinds)
        return all(self._dials.get(kind) for kind in kinds) and (
            self._test or not self._is_held_out(together)
        )

    def add(self, *kinds: Hardness) -> None:
        self.kinds = self.kinds.union(kinds)

    def is_of_its_split(self) -> bool:
        return self._is_held_out(self.kinds) == (self._test and bool(self._held_out))

    def _is_held_out(self, kinds: Kinds) -> bool:
        return any(each <= kinds for each in self._held_out)


def _compatible(kinds: set[Hardness], draws: Draws) -> Kinds:
    for exclusive in (SHAPES, TIMED):
        if drawn := [each for each in exclusive if each in kinds]:
            kinds = kinds.difference(drawn) | {draws.choice(drawn)}
    return frozenset(kinds)
