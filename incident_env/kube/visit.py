"""What one command amounts to."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar
from weakref import WeakKeyDictionary

from cachetools import cached

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import NONE
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.world.system import Component

MAX_LOGGED_SERVICES = 4  # in one step

# A kubectl command reads several resources on its way. It is about the last of these that it reads.
_GLANCES = (Look.HEALTH, Look.CHANGES, Look.METRICS, Look.LOGS, None)

_Found = TypeVar("_Found")


class Visit:
    """A command reads the world as it stands, and notes here what it saw and what it asked for.

    The world moves only afterwards, when the visit is played as one step.
    """

    def __init__(self, cluster: Cluster, logged: set[int] | None = None) -> None:
        self.cluster, self.scene = cluster, cluster.scene
        self.tick, self.now_s = self.scene.tick, self.scene.now_s
        self.looks: dict[Look, set[int]] = {}  # the services that each kind of look has shown
        self.logged = set() if logged is None else logged  # whose logs this step has read, as a look or not
        self.changes: list[Move] = []
        self.waits = False
        self.deleted_pods: set[str] = set()
        self._glance = 0  # a place in _GLANCES

    def look(self, kind: Look, components: Iterable[Component]) -> None:
        if shown := {component.index for component in components}:
            self.looks.setdefault(kind, set()).update(shown)

    def glance(self, kind: Look | None, components: Collection[Component] = ()) -> None:
        """A kubectl command is one kind of look, however many requests it makes. None is no look at all."""
        place = _GLANCES.index(kind)
        if place > self._glance and (components or kind is None):
            self._glance, self.looks = place, {}
        if place == self._glance and kind is not None:
            self.look(kind, components)

    def change(self, component: Component, field: Spec, value: float = NEXT, pod: int = NONE) -> None:
        """NEXT is for the fields that count their remedies. `pod` is the slot of the one pod to delete."""
        self.changes.append(Move(Verb.CHANGE.value, component.index, field.value, value, pod))

    def spec(self, component: Component) -> list[float]:
        """A service's spec as it will be, once the changes that were asked for are made."""
        spec: list[float] = array(self.scene.wiring.services)["spec"][component.index].tolist()
        for _, service, field, value, pod in self.changes:
            if service == component.index and pod == NONE:
                spec[field] = spec[field] + 1.0 if value == NEXT else value
        return spec

    def component(self, namespace: str, name: str) -> Component | None:
        return self.scene.system.components.get(name) if namespace == self.cluster.site.namespace else None

    def has_deployment(self, component: Component) -> bool:
        """One that was deleted is back once a JSON action gives its service pods."""
        return component.index not in self.cluster.undeployed or self.spec(component)[Spec.REPLICAS] > 0

    def wait(self) -> None:
        self.waits = True


def once_a_visit(find: Callable[[Visit], _Found]) -> Callable[[Visit], _Found]:
    """For what takes a pass over the whole system, and which no write changes before the visit is played."""
    return cached(WeakKeyDictionary(), key=lambda visit: visit)(find)
