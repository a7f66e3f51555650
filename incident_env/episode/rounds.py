"""The visits of one step: those of a shell command, or the requests of one real client's command."""

from collections.abc import Sequence

from incident_env.engine.jit import direct
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.rules.moves import LOOK_TICKS, REMEDY_TICKS, WAIT_TICKS, Look, Move, change
from incident_env.world.scene import Scene

_change = direct(change)


class Referee:
    """Makes a round's moves. This one grades nothing."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def edit(self, changes: Sequence[Move]) -> None:
        for move in changes:
            _change(self.scene.world, move)
        self.scene.advance(REMEDY_TICKS)

    def wait(self) -> None:
        self.scene.advance(WAIT_TICKS)

    def look(self, kind: Look, services: Sequence[int]) -> None:
        """It takes no time of its own."""


class Round:
    """Each visit finds the world as those before it have left it."""

    def __init__(self, cluster: Cluster, referee: Referee) -> None:
        self._cluster, self._referee = cluster, referee
        self._began_tick = cluster.scene.tick
        self._readers: list[Visit] = []
        self._current: Visit | None = None
        self.logged: set[int] = set()

    def visit(self) -> Visit:
        self._settle()
        self._current = Visit(self._cluster, self.logged)
        return self._current

    def close(self) -> None:
        """Looks count last, since the agent chose this step's changes before it saw them."""
        self._settle()
        if self._cluster.scene.tick == self._began_tick:
            self._cluster.scene.advance(LOOK_TICKS)
        for visit in self._readers:
            for kind, services in visit.looks.items():
                if services:
                    self._referee.look(kind, sorted(services))

    def _settle(self) -> None:
        visit, self._current = self._current, None
        if visit is None:
            return
        if visit.changes:  # whatever it read was only to find what to change
            self._referee.edit(visit.changes)
        else:
            self._readers.append(visit)
        if visit.waits:
            self._referee.wait()
