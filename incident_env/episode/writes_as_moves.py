"""A client's writes in an assisted task, read as the remedies that they amount to."""

from collections.abc import Iterator

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import NONE, World
from incident_env.engine.tables import array
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, dig
from incident_env.kube.cluster import Cluster
from incident_env.kube.desired import component_run_by, push_spec
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.world.system import Component

_STARTED_WITH = (Spec.REVISION, Spec.CONFIG, Spec.CPU_CORES, Spec.MEMORY_MB)


class Writes:
    def __init__(self, cluster: Cluster, before: World) -> None:
        """`before` is a copy of the world that none of them has reached."""
        self._cluster, self.before = cluster, before
        self._templates: dict[Component, tuple[Object, Object]] = {}  # each as it was, and as it is
        self._scalers: dict[Component, float] = {}  # the most pods that each now allows
        self._nodes = (
            {
                index: {cluster.runs[key].node for key in seats.values()}
                for index, seats in cluster.seats.items()
            }
            if self._has_closed_nodes()
            else {}
        )
        self._first_ousted = len(cluster.ousted)

    def note(self, kind: Kind, old: Object | None, new: Object | None) -> None:
        cluster, whole = self._cluster, new or old
        assert whole
        if kind is kinds.AUTOSCALER:
            component = cluster.scene.system.components.get(whole["spec"]["scaleTargetRef"]["name"])
            if component and dig(old, "spec") != dig(new, "spec"):
                self._scalers[component] = new["spec"]["maxReplicas"] if new else 0.0
        elif kind is kinds.DEPLOYMENT and old and new and (component := component_run_by(cluster, new)):
            self._templates[component] = (
                self._templates.get(component, (old["spec"]["template"],))[0],
                new["spec"]["template"],
            )

    def moves(self) -> list[Move]:
        cluster, ousted = self._cluster, dict[Component, list[tuple[int, str]]]()
        for component, slot, node in cluster.ousted[self._first_ousted :]:
            ousted.setdefault(component, []).append((slot, node))
            push_spec(cluster, component.index)  # Its new pods may read a ConfigMap that has been edited.
        was, now = (array(each)["spec"] for each in (self.before.services, cluster.scene.wiring.services))
        edited = (cluster.scene.system.by_index[index] for index in (was != now).any(axis=1).nonzero()[0])
        return [
            Move(Verb.CHANGE.value, component.index, *change)
            for component in sorted(
                {*edited, *ousted, *self._templates, *self._scalers}, key=lambda each: each.index
            )
            for change in self._changes(
                component,
                was[component.index].tolist(),
                now[component.index].tolist(),
                ousted.get(component, []),
            )
        ]

    def _changes(
        self, component: Component, was: list[float], now: list[float], ousted: list[tuple[int, str]]
    ) -> Iterator[tuple[int, float, int]]:
        """Each as a field, its value, and the slot of the one pod that it is about."""
        fields = [field for field in (*_STARTED_WITH, Spec.REPLICAS) if was[field] != now[field]]
        yield from ((field.value, now[field], NONE) for field in fields)
        if component in self._scalers:
            yield Spec.AUTOSCALE_MAX.value, self._scalers[component], NONE
        old, new = self._templates.get(component, ({}, {}))
        if old != new:
            leaves = any(map(self._is_closed, self._nodes.get(component.index, ())))
            if leaves or any(
                old["spec"].get(field) != new["spec"].get(field) for field in ("affinity", "nodeSelector")
            ):
                yield Spec.NODE.value, NEXT, NONE
            elif not set(fields) & set(_STARTED_WITH):
                yield Spec.PROCESS.value, NEXT, NONE
        elif not fields:
            elsewhere = float(max(machine.number for machine in self._cluster.machines.values()))
            for slot, node in ousted:
                yield (
                    (Spec.NODE.value, elsewhere, slot)
                    if self._is_closed(node)
                    else (Spec.PROCESS.value, NEXT, slot)
                )

    def _has_closed_nodes(self) -> bool:
        return any(
            self._is_closed(name) for name in self._cluster.machines if name != self._cluster.control_plane
        )

    def _is_closed(self, name: str) -> bool:
        """Whether a pod that leaves it will go elsewhere."""
        node = self._cluster.store.get(kinds.NODE, ("", name))
        return not node or bool(node["spec"].get("taints") or node["spec"].get("unschedulable"))
