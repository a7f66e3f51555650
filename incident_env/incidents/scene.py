"""A running world with its names and its history: all that telemetry may read."""

from incident_env.engine.history import History
from incident_env.engine.state import TICK_S, World
from incident_env.engine.tables import array
from incident_env.engine.tick import advance, settle
from incident_env.incidents.system import System

_FIRST_TICKS = 64  # of history: enough for a short episode
_YEAR_S = 365 * 86_400
_EARLIEST_START = 1_767_225_600  # 2026-01-01, in Unix time


class Scene:
    def __init__(self, system: System, world: World) -> None:
        """Settle a new world. Its faults start later, and frame 0 shows what is usual."""
        self.system = system
        self.world = world
        self.history = History(world, _FIRST_TICKS)
        self.key: int = array(world.clock)["key"].item()
        self.start_unix_s = _EARLIEST_START + self.key % _YEAR_S
        settle(world, system.objectives.latency_factor, self.history.frames)

    @property
    def tick(self) -> int:
        tick: int = array(self.world.clock)["tick"].item()
        return tick

    @property
    def now_s(self) -> float:
        return self.tick * TICK_S

    @property
    def hurt_ticks(self) -> int:
        """For how many ticks in a row users' objectives have been missed."""
        ticks: int = array(self.world.clock)["hurt_ticks"].item()
        return ticks

    def advance(self, ticks: int) -> None:
        self.history.reserve(self.tick + ticks)
        advance(self.world, ticks, self.history.frames)
