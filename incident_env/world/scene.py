"""A system with its history: all that telemetry may read. No fault and no lever can be reached from it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from incident_env.catalog.conditions import OWN_CONDITIONS
from incident_env.engine.frames import CallFrame, Frames, GroupFrame, OperationFrame
from incident_env.engine.history import History
from incident_env.engine.state import TICK_S, Service, Wiring
from incident_env.engine.tables import Table, array, rows_of
from incident_env.world.past import BLOCK_TICKS, OLDEST_TICK, Past
from incident_env.world.system import Component, System
from incident_env.world.tenancy import Tenancy


class Sight(NamedTuple):
    """How well a system is instrumented. None of this depends on what is wrong with it."""

    by_route: bool = True  # an alert names the operation, and not only the gateway
    peaks: bool = False  # in a lull, views also show the worst of the last minutes
    gaps: float = 0.0
    held_out_wordings: bool = False
    service_alerts: tuple[str, ...] = ()  # the gauges that page on a service itself
    change_notes: tuple[str, ...] = ()  # all that the change log of any incident of the task may say
    # Entry points that raise no alert. The first have no objective, and those of the second always read 0.
    unwatched: frozenset[int] = frozenset()
    misread: frozenset[int] = frozenset()


FULL_SIGHT = Sight()


class Stretch(NamedTuple):
    """Ticks whose frames lie in one ring."""

    frames: Frames
    ticks: range

    def rows(self, kind: str) -> NDArray[Any]:
        """The frames of "groups", "operations" or "calls", with a row for each tick."""
        first = self.ticks.start % len(self.frames.groups)
        return array(getattr(self.frames, kind))[first : first + len(self.ticks)]


def groups_of(services: Table[Service], index: int) -> slice:
    rows = array(services)
    return slice(rows["first_group"].item(index), rows["end_group"].item(index))


class Scene:
    """Tick 0 holds what is usual. The ticks before it are the past, in which nothing was wrong."""

    def __init__(self, system: System, sight: Sight, wiring: Wiring, history: History, past: Past) -> None:
        self.system, self.sight, self.wiring, self.history, self.past = system, sight, wiring, history, past
        self._ticks = array(wiring.clock)["tick"]
        self.key: int = array(wiring.clock)["key"].item()
        self.start_unix_s = int(array(wiring.clock)["start_unix_s"].item())
        self.tenancy: Tenancy | None = None  # once a cluster decides which pods there are

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _ticks=array(state["wiring"].clock)["tick"])

    @property
    def tick(self) -> int:
        tick: int = self._ticks.item()
        return tick

    @property
    def now_s(self) -> float:
        return self.tick * TICK_S

    def service(self, component: Component, field: str, *place: int) -> Any:
        """One field of a service's row in the wiring."""
        return array(self.wiring.services)[field].item(component.index, *place)

    def groups(self, component: Component) -> slice:
        """Its columns in the frames. They move when a pod gets a group of its own."""
        return groups_of(self.wiring.services, component.index)

    def frames_at(self, tick: int) -> Frames:
        return self.history.frames if tick >= 0 else self.past.block(tick // BLOCK_TICKS)

    def stretches(self, first: int, last: int) -> Iterator[Stretch]:
        """Of the ticks from `first` to `last` that are retained and have happened."""
        first, last = max(first, OLDEST_TICK), min(last, self.tick)
        while first <= last:
            end = last + 1 if first >= 0 else min((first // BLOCK_TICKS + 1) * BLOCK_TICKS, last + 1)
            yield Stretch(self.frames_at(first), range(first, end))
            first = end

    def group_frames(self, component: Component, tick: int) -> list[GroupFrame]:
        groups = array(self.frames_at(tick).groups)
        rows = rows_of(groups[tick % len(groups), self.groups(component)])
        return [GroupFrame(*row[:-OWN_CONDITIONS], row[-OWN_CONDITIONS:]) for row in rows]  # type: ignore[call-arg]

    def operation(self, tick: int, index: int) -> OperationFrame:
        operations = array(self.frames_at(tick).operations)
        return OperationFrame(*next(rows_of(operations[tick % len(operations), index : index + 1])))

    def call(self, tick: int, index: int) -> CallFrame:
        calls = array(self.frames_at(tick).calls)
        return CallFrame(*next(rows_of(calls[tick % len(calls), index : index + 1])))
