"""What the many moves of a command earn between them, as one step."""

from collections.abc import Sequence

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import direct
from incident_env.engine.tables import array
from incident_env.episode.actions import ALL
from incident_env.episode.meanings import MEANINGS
from incident_env.episode.rounds import Referee
from incident_env.episode.transition import Gist
from incident_env.rules import parts
from incident_env.rules.ledger import Event, Ledger
from incident_env.rules.moves import REMEDY_TICKS, Look, Move, Verb
from incident_env.rules.truth import Truth
from incident_env.world.scene import Scene

_make_change, _grade_change = direct(parts.make_change), direct(parts.grade_change)
_grade_sight, _grade_wait, _pay = direct(parts.grade_sight), direct(parts.grade_wait), direct(parts.pay)

# To edit any of these is to scale.
_CAPACITY = {
    *(Spec.REPLICAS, Spec.CPU_CORES, Spec.MEMORY_MB),
    *(Spec.AUTOSCALE_CPU, Spec.AUTOSCALE_MIN, Spec.AUTOSCALE_MAX),
}
# A step is known by the first of these that it holds.
_TELLING = (
    *(Event.WRONG_SERVICE, Event.CLEARED, Event.RELIEF, Event.NEEDLESS),
    *(Event.EVIDENCE, Event.WEAK_SIGNAL, Event.WAITED, Event.NO_SIGNAL, Event.REPEAT),
)
_LOOKS = {meaning.move.aspect: name for name, meaning in MEANINGS.items() if meaning.move.verb == Verb.LOOK}


class Tally(Referee):
    def __init__(self, scene: Scene, truth: Truth, ledger: Ledger) -> None:
        super().__init__(scene)
        self._truth, self._ledger = truth, ledger
        self._names = list(scene.system.components)
        self._remedies: list[tuple[float, Event]] = []
        self._others: list[tuple[float, Event]] = []
        self.gist = Gist([], [])
        array(ledger.sheet)["steps"] += 1

    def edit(self, changes: Sequence[Move]) -> None:
        """Each remedy is graded on its own, or one manifest could try them all for the price of one."""
        world = self.scene.world
        remedies: dict[tuple[int, int], tuple[Move, bool]] = {}
        for move in changes:
            field = Spec.REPLICAS.value if move.aspect in _CAPACITY else move.aspect
            _, relieved = remedies.get((move.service, field), (move, False))
            remedies[move.service, field] = move._replace(aspect=field), _make_change(world, move) or relieved
        self.scene.advance(REMEDY_TICKS)
        for move, relief in remedies.values():
            reward, event = _grade_change(world, self._truth, self._ledger, move, relief)
            self._remedies.append((reward, Event(event)))
            self.gist.remedies.append((self._names[move.service], Event(event)))

    def wait(self) -> None:
        super().wait()
        _grade_wait(self._ledger)
        self._others.append((0.0, Event.WAITED))

    def look(self, kind: Look, services: Sequence[int]) -> None:
        alone = len(services) == 1
        moves = [Move(Verb.LOOK.value, service, kind.value) for service in services]
        reward, event = max(
            _grade_sight(self.scene.world, self._truth, self._ledger, move, alone) for move in moves
        )
        self._others.append((reward, Event(event)))
        self.gist.looks.append((self._names[services[0]] if alone else ALL, _LOOKS[kind]))

    def total(self, *, failed: bool, said_before: bool) -> tuple[float, Event]:
        """Two commands of one kind can show different things, so only the same words are a repeat."""
        marks = self._remedies + [mark for mark in self._others if mark[1] is not Event.REPEAT]
        if not marks and said_before:
            marks = self._others[:1]
        events = {event for _, event in marks}
        idle = Event.INVALID if failed and not self._others else Event.NO_SIGNAL
        reward = _pay(self._ledger, sum((reward for reward, _ in marks), 0.0))
        return reward, next((event for event in _TELLING if event in events), idle)
