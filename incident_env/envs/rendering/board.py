"""What an agent has seen and done so far, as a frame shows it."""

from dataclasses import dataclass, field

from incident_env.episode.records import Result
from incident_env.world.system import System

# A reading is trouble beyond these. They are the usual objectives, since a system's own are not observed.
ERRORS_ABOVE = 0.02
TIMES_SLOWER = 3.0


@dataclass(slots=True)
class Tile:
    """One service. Its reading is the latest, however old."""

    alerting: bool = False
    looks: list[str] = field(default_factory=list)
    reading: str = ""
    unwell: bool | None = None  # None until a look has said
    remedies: int = 0
    cause: str = ""  # its fault types, once the episode is over

    @property
    def touched(self) -> bool:
        return bool(self.alerting or self.looks or self.reading or self.remedies or self.cause)

    @property
    def doings(self) -> str:
        remedies = [f"{self.remedies} {'remedy' if self.remedies == 1 else 'remedies'}"] * bool(self.remedies)
        return ", ".join([*remedies, *self.looks])


@dataclass(slots=True)
class Board:
    tiles: dict[str, Tile]
    alerts: list[str]
    max_steps: int
    # The calls known so far, by caller and callee: whether they were in trouble, or None if not measured.
    calls: dict[tuple[str, str], bool | None] = field(default_factory=dict)
    step: int = 0
    action: str = ""
    reply: str = ""
    verdict: str = ""

    @property
    def title(self) -> str:
        return f"Step {self.step} of {self.max_steps}"

    def mapped(self) -> list[str]:
        """The services that something is known of."""
        linked = {name for call in self.calls for name in call}
        return [name for name, tile in self.tiles.items() if tile.touched or name in linked]

    def reveal(self, result: Result, system: System) -> None:
        """The one way in for what the agent has not seen, which takes a finished episode's result."""
        for caller in system.components.values():
            self.tiles.setdefault(caller.name, Tile())  # A raw task's briefing names none.
            for callee in caller.dependencies:
                self.calls.setdefault((caller.name, callee.name), None)
        for cause in result.causes:
            tile = self.tiles[cause.service]
            tile.cause = ", ".join(filter(None, (tile.cause, cause.fault_type)))
        causes = "; ".join(cause.in_words() for cause in result.causes)
        recovery = "recovered" if result.recovered else "not recovered"
        self.verdict = f"Score {result.score:.2f}, {recovery}. Cause: {causes or 'none, a false alarm'}"
