"""A client's writes in an assisted task, read as the remedies that they amount to."""

from collections.abc import Iterable, Iterator

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE, World
from incident_env.engine.tables import array
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, dig, key_of, name_of, namespace_of
from incident_env.kube.cluster import SYSTEM, Cluster, Disturbance
from incident_env.kube.desired import component_run_by, push_spec
from incident_env.kube.server.admission.defaults import UNREACHABLE
from incident_env.kube.site.controls import asked_for
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.world.system import Component

_STARTED_WITH = (Spec.REVISION, Spec.CONFIG, Spec.CPU_CORES, Spec.MEMORY_MB)
_PLATFORM = (*kinds.WORKLOADS, kinds.REPLICA_SET, kinds.POD, kinds.CONFIG_MAP, kinds.SERVICE)

_Change = tuple[int, float, int]  # a field, its value, and the slot of the one pod that it is about

_TUNING: _Change = (Spec.AUTOSCALE_CPU.value, 0.0, NONE)  # It is graded as scaling, and mends nothing.


class Writes:
    def __init__(self, cluster: Cluster, before: World) -> None:
        """`before` is a copy of the world that none of them has reached."""
        self._cluster, self.before = cluster, before
        self._templates: dict[Component, tuple[Object, Object]] = {}  # each as it was, and as it is
        self._scalers: dict[Component, float] = {}  # the most pods that each now allows
        self._rerouted: set[Component] = set()
        self.asked: dict[tuple[Component, Spec], float] = {}  # of the site, which has yet to carry it out
        self._nodes = {
            index: {cluster.runs[key].node for key in seats.values()}
            for index, seats in cluster.seats.items()
        }

    def note(self, kind: Kind, old: Object | None, new: Object | None) -> None:
        cluster, whole = self._cluster, new or old
        assert whole
        if asked := asked_for(cluster, kind, old, new):
            self.asked[asked[:2]] = asked[2]
        if kind is kinds.AUTOSCALER:
            component = cluster.scene.system.components.get(whole["spec"]["scaleTargetRef"]["name"])
            if component and dig(old, "spec") != dig(new, "spec"):
                self._scalers[component] = new["spec"]["maxReplicas"] if new else 0.0
        elif kind is kinds.DEPLOYMENT and old and new and (component := component_run_by(cluster, new)):
            (first, _), now = (
                self._templates.get(component, (old["spec"]["template"], {})),
                new["spec"]["template"],
            )
            self._templates[component] = first, now
        elif _body(old) != _body(new):
            self._rerouted.update(each for one in (old, new) if one for each in self._reached_by(kind, one))

    def moves(self, disturbances: Iterable[Disturbance]) -> list[Move]:
        cluster, disturbed = self._cluster, dict[Component, list[Disturbance]]()
        for each in disturbances:
            disturbed.setdefault(each.component, []).append(each)
        for component, own in disturbed.items():
            if any(each.field is Spec.PROCESS for each in own):
                push_spec(cluster, component.index)  # Its new processes may read a ConfigMap that was edited.
        was, now = (array(each)["spec"] for each in (self.before.services, cluster.scene.wiring.services))
        edited = (cluster.scene.system.by_index[index] for index in (was != now).any(axis=1).nonzero()[0])
        touched = {*edited, *disturbed, *self._templates, *self._scalers, *self._rerouted}
        touched |= {component for component, _ in self.asked}
        return [
            Move(Verb.CHANGE.value, component.index, *change)
            for component in sorted(touched, key=lambda each: each.index)
            for change in self._changes(
                component,
                was[component.index].tolist(),
                now[component.index].tolist(),
                disturbed.get(component, []),
            )
        ]

    def _changes(
        self, component: Component, was: list[float], now: list[float], disturbances: list[Disturbance]
    ) -> Iterator[_Change]:
        fields = [field for field in (*_STARTED_WITH, Spec.REPLICAS) if was[field] != now[field]]
        yield from ((field.value, now[field], NONE) for field in fields)
        yield from (
            (field.value, value, NONE) for (own, field), value in self.asked.items() if own is component
        )
        if component in self._scalers:
            yield Spec.AUTOSCALE_MAX.value, self._scalers[component], NONE
        if component in self._rerouted:
            yield Spec.SHED.value, NEXT, NONE
        for field in dict.fromkeys(each.field for each in disturbances if each.field is not Spec.PROCESS):
            yield _TUNING if field is None else (field.value, NEXT, NONE)
        old, new = self._templates.get(component, ({}, {}))
        if old != new:
            placed = any(old["spec"].get(key) != new["spec"].get(key) for key in ("affinity", "nodeSelector"))
            if placed or any(map(self._is_closed, self._nodes.get(component.index, ()))):
                yield Spec.NODE.value, NEXT, NONE
            elif not set(fields) & set(_STARTED_WITH):
                yield Spec.PROCESS.value, NEXT, NONE
        elif not fields:
            yield from (self._replacement(each) for each in disturbances if each.field is Spec.PROCESS)

    def _replacement(self, disturbance: Disturbance) -> _Change:
        if disturbance.node and self._is_closed(disturbance.node):
            elsewhere = max(machine.number for machine in self._cluster.machines.values())
            return Spec.NODE.value, float(elsewhere), disturbance.slot
        return Spec.PROCESS.value, NEXT, disturbance.slot

    def _reached_by(self, kind: Kind, whole: Object) -> list[Component]:
        """The services whose traffic an object decides. What the platform's objects decide is the entry's."""
        cluster, system = self._cluster, self._cluster.scene.system
        if kind is kinds.NETWORK_POLICY:
            pods = cluster.store.pods_selected(namespace_of(whole), whole["spec"].get("podSelector", {}))
            return [own for pod in pods if (own := cluster.runs[key_of(pod)].component)]
        if kind in _PLATFORM and namespace_of(whole) == SYSTEM:
            return [system.entries[0].component]
        if kind in (kinds.SERVICE, kinds.ENDPOINTS, kinds.ENDPOINT_SLICE):
            name = dig(whole, "metadata", "labels", "kubernetes.io/service-name") or name_of(whole)
            own = system.components.get(name if kind is kinds.ENDPOINT_SLICE else name_of(whole))
            return [own] if own and cluster.site.packages[own].namespace == namespace_of(whole) else []
        return []

    def _is_closed(self, name: str) -> bool:
        """Whether a pod that leaves it will go elsewhere, even one that keeps to it."""
        node = self._cluster.store.get(kinds.NODE, ("", name))
        taints = (each["key"] for each in dig(node, "spec", "taints", default=()))
        return (
            not node or bool(node["spec"].get("unschedulable")) or any(key != UNREACHABLE for key in taints)
        )


def _body(whole: Object | None) -> Object | None:
    return whole and {key: value for key, value in whole.items() if key not in ("metadata", "status")}
