"""The visits of one step: those of a shell command, or the requests of one real client's command."""

from collections.abc import Iterator

from incident_env.catalog.actions import ALL, LOOKS
from incident_env.episode.cluster_grader import ClusterGrader
from incident_env.episode.evidence import keep_what_is_shown
from incident_env.episode.grader import Grade
from incident_env.episode.transition import Gist
from incident_env.episode.writes_as_moves import Writes
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit
from incident_env.raw.steps import RawStep
from incident_env.rules.ledger import Event
from incident_env.rules.moves import Move, Verb
from incident_env.rules.step import MERGED
from incident_env.rules.table import WAIT_S
from incident_env.shell.bash.screen import MAX_CALLS


class AssistedRound:
    """Each visit finds the world as earlier ones left it, a remedy's time later if one made a change."""

    most_calls = MAX_CALLS
    longest_wait_s = float(WAIT_S)

    def __init__(self, grader: ClusterGrader) -> None:
        self._grader, self._cluster = grader, grader.cluster
        self._writes: Writes | None = None  # of the latest visit, while their time has not passed
        self._visits: list[Visit] = []
        self._names = list(self._cluster.scene.system.components)
        self.logged: set[int] | None = set()
        self.gist = Gist([], [])
        self.changes = 0  # the calls that have changed something
        self.made: list[Move] = []  # the changes that it has been graded for

    @property
    def visits(self) -> int:
        return len(self._visits)

    @property
    def has_changed(self) -> bool:
        return bool(self._writes or self._cluster.disturbances)

    def visit(self) -> Visit:
        self.catch_up()
        self._visits.append(Visit(self._cluster, self))
        return self._visits[-1]

    def now_unix_s(self) -> float:
        self.catch_up()
        return self._cluster.scene.start_unix_s + self._cluster.now_s

    def sleep(self, seconds: float) -> None:
        """However long it is asked for, it is one `wait`."""
        self.visit()
        self._grader.play([Move(Verb.WAIT.value)], last=False)

    def waiting(self, timeout_s: float) -> Iterator[None]:
        if self.has_changed and self.catch_up():
            yield
        self._grader.play([Move(Verb.WAIT.value)], last=False)
        yield

    def pause(self, ticks: int) -> None:
        """Let time pass that is no move. If changes have been made, it is their time."""
        if not self.catch_up():
            self._grader.let_pass(ticks)

    def note_change(self, kind: Kind, old: Object | None, new: Object | None) -> None:
        self._writes = self._writes or Writes(self._cluster, self._grader.snapshot())
        self._writes.note(kind, old, new)

    def note_output(self, visit: Visit, printed: str, shown: str) -> None:
        keep_what_is_shown(visit, printed, shown)

    def catch_up(self) -> bool:
        """Grade the changes that have been made, and let their time pass. Gives whether there were any."""
        if not self.has_changed:
            return False
        writes, self._writes = self._writes or Writes(self._cluster, self._grader.snapshot()), None
        moves = self._grader.play_made(writes)
        self.made += moves
        self.changes += 1
        for move, event in zip(moves, self._grader.events.tolist(), strict=False):
            if event != MERGED:
                self.gist.remedies.append((self._names[move.service], Event(event)))
        return True

    def close(self, *, failed: bool = False, reworded: bool = True) -> Grade:
        """Looks count last, since the agent chose this step's changes before it saw them."""
        self.catch_up()
        looks = [move for visit in self._visits for move in self._looks_of(visit)]
        return self._grader.play(looks + [Move(Verb.INVALID.value)] * failed, reworded=reworded)

    def _looks_of(self, visit: Visit) -> list[Move]:
        looks = []
        for kind, services in visit.account.looks.items():
            if services:
                verb = Verb.LOOK if len(services) == 1 else Verb.GLANCE
                looks += [Move(verb.value, service, kind.value) for service in sorted(services)]
                target = self._names[min(services)] if len(services) == 1 else ALL
                self.gist.looks.append((target, LOOKS[kind]))
        return looks


class RawRound(RawStep):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self.gist = Gist([], [])

    def close(self, *, failed: bool = False, reworded: bool = True) -> Grade:
        self.end()
        return 0.0, (Event.RELIEF if self.changes else Event.INVALID if failed else Event.NO_SIGNAL).value


Round = AssistedRound | RawRound
