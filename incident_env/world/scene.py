"""A running world with its names and its history: all that telemetry may read."""

from typing import NamedTuple

from incident_env.engine.history import History
from incident_env.engine.jit import direct
from incident_env.engine.state import TICK_S, World
from incident_env.engine.tables import array
from incident_env.engine.tick import advance, advance_until_hurt, settle
from incident_env.world.system import System

_FIRST_TICKS = 48  # of history: enough for a short episode
_YEAR_S = 365 * 86_400
_EARLIEST_START = 1_767_225_600  # 2026-01-01, in Unix time

_settle, _advance_until_hurt = direct(settle), direct(advance_until_hurt)


class Sight(NamedTuple):
    """How well a system is instrumented. None of this depends on what is wrong with it."""

    by_route: bool = True  # an alert names the operation, and not only the gateway
    peaks: bool = False  # in a lull, views also show the worst of the last minutes
    quirks: float = 0.0
    gaps: float = 0.0
    held_out_wordings: bool = False


FULL_SIGHT = Sight()


class Scene:
    def __init__(self, system: System, world: World, sight: Sight = FULL_SIGHT) -> None:
        """Settle a new world. Its faults start later, and frame 0 shows what is usual."""
        self.system, self.sight = system, sight
        self.world = world
        self.history = History(world, _FIRST_TICKS)
        self.key: int = array(world.clock)["key"].item()
        self.start_unix_s = _EARLIEST_START + self.key % _YEAR_S
        # Where an operator's tools have reused a replica set: its hash, by service, generation and revision.
        self.templates: dict[tuple[int, int, int], str] = {}
        _settle(world, self.history.frames)
        for each in system.unstarted:  # its quota is that of the pods that it is meant to have
            row = array(world.services)[each.index]
            row["usual_replicas"], row["usual_cores"] = each.spec.replicas, each.spec.replicas * each.spec.cpu

    @property
    def tick(self) -> int:
        tick: int = array(self.world.clock)["tick"].item()
        return tick

    @property
    def now_s(self) -> float:
        return self.tick * TICK_S

    def advance(self, ticks: int) -> None:
        self.history.reserve(self.tick + ticks)
        advance(self.world, ticks, self.history.frames)

    def advance_until_hurt(self, ticks: int, latest_s: float) -> bool:
        """Until users have been hurt for some ticks in a row. False if that has not come by `latest_s`."""
        while not _advance_until_hurt(self.world, ticks, self.history.frames):
            if self.now_s > latest_s:
                return False
            self.history.reserve(self.tick + 1)
        return True
