"""One call of a client within an episode, with an account of what it has shown and changed."""

from collections.abc import Collection, Iterable, Iterator
from typing import Protocol

from incident_env.catalog.vocabulary import Look
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, dig, key_of, labels_of, name_of
from incident_env.kube.api.status import ApiError, not_found
from incident_env.kube.client import LogOptions, Output
from incident_env.kube.cluster import Cluster
from incident_env.kube.connection import Connection
from incident_env.kube.state.machines import KUBELET
from incident_env.world.scene import Scene
from incident_env.world.system import Component

MAX_LOGGED_SERVICES = 4  # in one step of an assisted task

# A kubectl command reads several resources on its way. It is about the last of these that it reads.
_GLANCES = (Look.HEALTH, Look.CHANGES, Look.METRICS, Look.LOGS, None)
_LOOKS = {
    **dict.fromkeys((kinds.POD, kinds.NODE, kinds.DEPLOYMENT, kinds.AUTOSCALER, kinds.EVENT), Look.HEALTH),
    **dict.fromkeys((kinds.ENDPOINTS, kinds.ENDPOINT_SLICE), Look.HEALTH),
    **dict.fromkeys((kinds.CONFIG_MAP, kinds.REPLICA_SET), Look.CHANGES),
    **dict.fromkeys((kinds.POD_METRICS, kinds.NODE_METRICS), Look.METRICS),
}


class Step(Protocol):
    """The step of an episode that a visit is part of."""

    logged: set[int] | None  # the services whose logs it has read, if looks are counted at all

    def note_change(self, kind: Kind, old: Object | None, new: Object | None) -> None: ...

    def waiting(self, timeout_s: float) -> Iterator[None]: ...


class Account:
    """What a visit has shown. Its dry and its impersonating copies share it."""

    def __init__(self) -> None:
        self.looks: dict[Look, set[int]] = {}  # the services that each kind of look has shown
        self.glance = 0  # a place in _GLANCES


class Visit(Connection):
    def __init__(self, cluster: Cluster, step: Step | None = None) -> None:
        """With no step, nothing is counted and no time passes."""
        super().__init__(cluster)
        self._step, self.account = step, Account()
        self.is_remote = False  # A real client cannot let time pass while it waits for a pod to go.

    @property
    def scene(self) -> Scene:
        return self.cluster.scene

    def look(self, kind: Look, components: Iterable[Component]) -> None:
        if shown := {component.index for component in components}:
            self.account.looks.setdefault(kind, set()).update(shown)

    def has_removed(self, namespace: str, name: str) -> bool:
        """Whether a pod has just been deleted in an assisted task, and will be gone by the step's end."""
        run = self.cluster.runs.get((namespace, name))
        if not (run and run.deleted_s == self.cluster.now_s and self._step and self._step.logged is not None):
            return False
        machine = self.cluster.machines.get(run.node)
        return bool(machine and machine.runs(KUBELET) and not run.pod["metadata"].get("finalizers"))

    def get(self, kind: Kind, namespace: str, name: str) -> Object:
        whole = super().get(kind, namespace, name)
        if kind is kinds.POD and self.is_remote and self.has_removed(namespace, name):
            raise not_found(kind.resource, name)
        return whole

    def log(self, namespace: str, name: str, options: LogOptions) -> str:
        run, logged = self.cluster.runs.get((namespace, name)), self._step.logged if self._step else None
        if run and run.component and logged is not None:
            if len(logged | {run.component.index}) > MAX_LOGGED_SERVICES:
                raise ApiError(
                    "BadRequest", f"one command may read the logs of at most {MAX_LOGGED_SERVICES} services"
                )
            logged.add(run.component.index)
            self._glance(Look.LOGS if options.tail else None, [run.component])
        return super().log(namespace, name, options)

    def note_logs(self, components: Collection[Component]) -> None:
        """Logs from Loki are evidence only while they are of no more services than kubectl may read."""
        logged, shown = self._step.logged if self._step else None, {each.index for each in components}
        if logged is not None and len(logged | shown) <= MAX_LOGGED_SERVICES:
            logged |= shown
            self.look(Look.LOGS, components)

    def execute(self, namespace: str, name: str, container: str, command: list[str], stdin: str) -> Output:
        """It is the look that its programs have taken, if they took one, and no look at the pod."""
        self.cluster.shown.clear()
        output = super().execute(namespace, name, container, command, stdin)
        if self.cluster.shown:
            self._glance(None)
        for kind, component in self.cluster.shown:
            self.look(kind, [component])
        return output

    def waiting(self, timeout_s: float) -> Iterator[None]:
        return self._step.waiting(timeout_s) if self._step and not self._dry else iter(())

    def _saw(self, kind: Kind, objects: list[Object]) -> None:
        if kind in _LOOKS and not self._dry and self._step and self._step.logged is not None:
            self._glance(_LOOKS[kind], [each for whole in objects for each in self._services_in(kind, whole)])

    def _changing(self, kind: Kind, old: Object | None, new: Object | None) -> None:
        self._glance(None)
        if self._step:
            self._step.note_change(kind, old, new)

    def _glance(self, kind: Look | None, components: Collection[Component] = ()) -> None:
        """A kubectl command is one kind of look, however many requests it makes. None is no look at all."""
        account, place = self.account, _GLANCES.index(kind)
        if place > account.glance and (components or kind is None):
            account.glance, account.looks = place, {}
        if place == account.glance and kind is not None:
            self.look(kind, components)

    def _services_in(self, kind: Kind, whole: Object) -> list[Component]:
        cluster, components = self.cluster, self.scene.system.components
        if not kind.namespaced:
            machine = cluster.machines.get(name_of(whole))
            return [own for key in machine.pods if (own := cluster.runs[key].component)] if machine else []
        if label := labels_of(whole).get(cluster.site.conventions.selector):
            return [components[label]] if label in components else []
        name = dig(whole, "involvedObject", "name") or name_of(whole)  # It begins with its service's.
        stems = (name[:end] for end in range(len(name), 0, -1) if name[end : end + 1] in ("", "-"))
        own = next((components[stem] for stem in stems if stem in components), None)
        return [own] if own and cluster.site.packages[own].namespace == key_of(whole)[0] else []
