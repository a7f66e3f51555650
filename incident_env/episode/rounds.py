"""The visits of one step: those of a shell command, or the requests of one real client's command."""

from incident_env.catalog.actions import ALL, LOOKS
from incident_env.episode.grader import Grade, Grader
from incident_env.episode.transition import Gist
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.rules.ledger import Event
from incident_env.rules.moves import Move, Verb
from incident_env.rules.step import MERGED


class Round:
    """Each visit finds the world as those before it have left it."""

    def __init__(self, cluster: Cluster, grader: Grader) -> None:
        self._cluster, self._grader = cluster, grader
        self._current: Visit | None = None
        self._readings: list[Visit] = []  # the visits that changed nothing
        self._names = list(cluster.scene.system.components)
        self.logged: set[int] = set()
        self.visits = 0
        self.gist = Gist([], [])

    def visit(self) -> Visit:
        self._settle()
        self._current, self.visits = Visit(self._cluster, self.logged), self.visits + 1
        return self._current

    def now_unix_s(self) -> float:
        """The time once the visits so far have been played."""
        self._settle()
        return self._cluster.scene.start_unix_s + self._cluster.scene.now_s

    def close(self, *, failed: bool = False, reworded: bool = True) -> Grade:
        """Looks count last, since the agent chose this step's changes before it saw them."""
        self._settle()
        looks = [move for visit in self._readings for move in self._looks_of(visit)]
        return self._grader.play(looks + [Move(Verb.INVALID.value)] * failed, reworded=reworded)

    def _settle(self) -> None:
        visit, self._current = self._current, None
        if visit is None:
            return
        if moves := visit.changes + [Move(Verb.WAIT.value)] * visit.waits:
            self._grader.play(moves, last=False)
            for move, event in zip(visit.changes, self._grader.events.tolist(), strict=False):
                if event != MERGED:
                    self.gist.remedies.append((self._names[move.service], Event(event)))
        if not visit.changes:  # Otherwise, whatever it read was only to find what to change.
            self._readings.append(visit)

    def _looks_of(self, visit: Visit) -> list[Move]:
        looks = []
        for kind, services in visit.looks.items():
            if services:
                verb = Verb.LOOK if len(services) == 1 else Verb.GLANCE
                looks += [Move(verb.value, service, kind.value) for service in sorted(services)]
                target = self._names[min(services)] if len(services) == 1 else ALL
                self.gist.looks.append((target, LOOKS[kind]))
        return looks
