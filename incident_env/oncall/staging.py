"""The seventy minutes before the page: every change of an incident, guilty or not, each at its own time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import itemgetter

from incident_env.engine.state import TICK_S
from incident_env.kube import loop
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.oncall.drafts import Draft, Made
from incident_env.raw.changes import Change
from incident_env.raw.facts import NoPlace
from incident_env.raw.incident import driver_of
from incident_env.world.system import Component

CALM_S = 255.0  # Until then nothing happens.
PAGE_S = 4200.0


class Stage:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._written: set[tuple[object, str]] = set()
        self.touched: set[Component] = set()  # by a change that is not yet made
        self._changes: list[Change] = []
        self._cues: list[tuple[float, Callable[[], None]]] = []

    def add_cause(self, draft: Draft, onset_s: float) -> Made:
        """What it has of long ago is made now, and the rest at its time."""
        made = self._prepare(draft, onset_s)
        self._cues.append((onset_s, partial(made.change.make, "now")))
        return made

    def add_innocent(self, draft: Draft, at_s: float) -> Made | None:
        """One that has no place, or that would undo another change, is left out."""
        with suppress(NoPlace, ApiError):
            made = self._prepare(draft, 0.0)
            if not all(step.long_ago for step in draft.variant.steps):
                self.touched.add(draft.place.service)
                self._cues.append((at_s, partial(_make_if_possible, made)))
            return made
        return None

    def play(self) -> None:
        for change in self._changes:  # These come last, since pods read all that has been done before them.
            with suppress(NoPlace):
                change.make("unread")
        driver_of(self.cluster).simulation.history.reserve(int(PAGE_S / TICK_S))
        for at_s, make in sorted(self._cues, key=itemgetter(0)):
            self._advance_to(at_s)
            make()
        self._advance_to(PAGE_S)

    def _prepare(self, draft: Draft, onset_s: float) -> Made:
        change = draft.on(self.cluster, onset_s)
        if not self._written.isdisjoint(carriers := set(change.carriers())):
            raise NoPlace("another change writes the same")
        self._written |= carriers
        change.make("long ago")
        self._changes.append(change)
        return Made(draft, change)

    def _advance_to(self, at_s: float) -> None:
        loop.advance(self.cluster, int((at_s - self.cluster.now_s) // TICK_S))


def _make_if_possible(made: Made) -> None:
    with suppress(NoPlace, ApiError):
        made.change.make("now")
