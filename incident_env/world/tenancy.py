"""What a cluster tells a scene that no frame has room for: each slot's pods, and whom they dialled."""

import math
from typing import NamedTuple, Self

from incident_env.world.system import Component


class Pod(NamedTuple):
    """What stays the same all through a pod's life. Times are on the scene's clock."""

    name: str
    component: Component
    slot: int
    template: str  # the hash of its replica set
    revision: int
    node: str
    cores: float  # its limits
    memory_mb: float
    created_s: float
    deleted_s: float = math.inf
    address: str = ""  # if a cluster has given it one


class Dialled(NamedTuple):
    """From some time on, where a pod's calls to a peer go, and what they are told if they fail on the way."""

    since_s: float
    host: str = ""  # none, once they arrive again
    port: int = 0
    reply: str = ""


class Tenancy:
    def __init__(self, since_tick: int) -> None:
        self.since_tick = since_tick  # the last one that the engine has played alone
        self.moves: dict[int, int] = {}  # by service, how often a pod has come or gone
        self._tenants: dict[int, dict[int, tuple[Pod, ...]]] = {}  # by service and slot, oldest first
        self._dialled: dict[tuple[int, int, int], tuple[Dialled, ...]] = {}  # by service, slot and peer

    def __deepcopy__(self, memo: object) -> Self:
        twin = type(self)(self.since_tick)
        twin._tenants = {service: slots.copy() for service, slots in self._tenants.items()}
        twin._dialled, twin.moves = self._dialled.copy(), self.moves.copy()
        return twin

    def move_in(self, pod: Pod) -> None:
        slots = self._tenants.setdefault(pod.component.index, {})
        slots[pod.slot] = (*slots.get(pod.slot, ()), pod)
        self.moves[pod.component.index] = self.moves.get(pod.component.index, 0) + 1

    def move_out(self, service: int, slot: int, at_s: float) -> None:
        *earlier, pod = self._tenants[service][slot]
        self._tenants[service][slot] = (*earlier, pod._replace(deleted_s=at_s))
        self.moves[service] += 1

    def at(self, component: Component, slot: int, at_s: float) -> Pod | None:
        """The pod that a frame of that time shows in a slot."""
        for pod in reversed(self._tenants.get(component.index, {}).get(slot, ())):
            if pod.created_s < at_s:
                return pod if at_s <= pod.deleted_s else None
        return None

    def every(self, component: Component) -> list[Pod]:
        return [pod for pods in self._tenants.get(component.index, {}).values() for pod in pods]

    def dial(self, service: int, slot: int, peer: int, dialled: Dialled) -> None:
        earlier = self._dialled.get((service, slot, peer), ())
        if earlier[-1][1:] != dialled[1:] if earlier else dialled.host:
            self._dialled[service, slot, peer] = (*earlier, dialled)

    def dialled(self, component: Component, slot: int, peer: int, at_s: float) -> Dialled | None:
        for each in reversed(self._dialled.get((component.index, slot, peer), ())):
            if each.since_s <= at_s:
                return each if each.host else None
        return None
