"""What kube-state-metrics has seen of objects. A track never changes, so copies of a cluster share it."""

from typing import TypeVar

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Key, Object

KEPT_STATES = 1000  # of one object. Before the oldest of them it has no series.
KEPT_GONE = 500  # objects that have been deleted
TRACKED = frozenset(
    (*kinds.WORKLOADS, kinds.JOB, kinds.NODE, kinds.ENDPOINTS, kinds.QUOTA, kinds.CLAIM, kinds.AUTOSCALER)
)

_State = TypeVar("_State")

Track = tuple[tuple[int, _State | None], ...]  # each state from the first tick that shows it; None is gone


def extended(track: Track[_State], tick: int, state: _State | None) -> Track[_State]:
    """A scrape sees only the last of the states that came before it."""
    end = len(track)
    while end and track[end - 1][0] >= tick:
        end -= 1
    return (*track[end >= KEPT_STATES : end], (tick, state))


class Tracks:
    """Of all but pods, which carry their own."""

    def __init__(self) -> None:
        self.of: dict[Kind, dict[Key, Track[Object]]] = {kind: {} for kind in TRACKED}
        self._gone: dict[tuple[Kind, Key], None] = {}  # oldest first

    def copy(self) -> "Tracks":
        twin = Tracks()
        twin.of, twin._gone = {kind: tracks.copy() for kind, tracks in self.of.items()}, self._gone.copy()
        return twin

    def note(self, kind: Kind, key: Key, tick: int, whole: Object | None) -> None:
        tracks = self.of[kind]
        tracks[key] = extended(tracks.get(key, ()), tick, whole)
        if self._gone:
            self._gone.pop((kind, key), None)
        if whole is None:
            self._gone[kind, key] = None
            if len(self._gone) > KEPT_GONE:
                oldest = next(iter(self._gone))
                del self._gone[oldest], self.of[oldest[0]][oldest[1]]
