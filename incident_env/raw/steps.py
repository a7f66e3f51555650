"""How time passes in one step of a raw task."""

import math
from collections.abc import Iterator

from incident_env.engine.state import TICK_S
from incident_env.kube import loop
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.rules.moves import LOOK_TICKS

MAX_CALLS = 200  # of kubectl, curl, ssh and sleep in one command
LONGEST_WAIT_S = 300.0  # for all of one command's waiting together


class RawStep:
    """Its calls take no time, unless they wait. The step itself takes a little at its end."""

    most_calls = MAX_CALLS
    longest_wait_s = LONGEST_WAIT_S
    logged: set[int] | None = None

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._deadline_s = cluster, cluster.now_s + LONGEST_WAIT_S
        self.visits = self.changes = 0
        self.has_changed = False  # since time last passed

    def visit(self) -> Visit:
        self.visits += 1
        return Visit(self._cluster, self)

    def now_unix_s(self) -> float:
        return self._cluster.scene.start_unix_s + self._cluster.now_s

    def sleep(self, seconds: float) -> None:
        for _ in self.waiting(seconds):
            pass

    def waiting(self, timeout_s: float) -> Iterator[None]:
        for _ in range(math.ceil(min(timeout_s, self._deadline_s - self._cluster.now_s) / TICK_S)):
            loop.advance(self._cluster, 1)
            self.has_changed = False
            yield

    def pause(self, ticks: int) -> None:
        """Let time pass, however much has already."""
        loop.advance(self._cluster, ticks)
        self.has_changed = False

    def catch_up(self) -> None:
        self.sleep(TICK_S)
        self.has_changed = False

    def note_change(self, kind: Kind, old: Object | None, new: Object | None) -> None:
        self.changes, self.has_changed = self.changes + 1, True

    def note_output(self, visit: Visit, printed: str, shown: str) -> None:
        """No look is counted."""

    def end(self) -> None:
        loop.advance(self._cluster, LOOK_TICKS)
