"""The machine behind a Node: its daemons, its disk, its clock and the pods that it holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import NamedTuple

from incident_env.kube.api.objects import Key, Object
from incident_env.kube.state.needs import Amounts
from incident_env.kube.state.runs import UNTOUCHED
from incident_env.kube.state.software import Effect, Tampering

KUBELET, RUNTIME, TIME_SERVICE = "kubelet", "containerd", "chronyd"
SCHEDULER, CONTROLLER_MANAGER = "kube-scheduler", "kube-controller-manager"
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"


class Rules(NamedTuple):
    """The Services and their slices, as a node's proxy last saw them before it stopped."""

    services: Mapping[Key, Object]
    slices: Mapping[Key, list[Object]]


@dataclass(slots=True, eq=False)
class Machine:
    name: str
    number: int  # as the physics knows it
    address: str
    registration: Object  # the Node that its kubelet makes
    allocatable: Amounts
    units: Mapping[str, float | None]  # its daemons, each with the time at which it stopped, if it has
    files: Mapping[str, str]
    last_resort: bool = False  # The scheduler prefers any other.
    up: bool = True
    unit_changes: tuple[tuple[float, str, bool], ...] = ()  # when a daemon was started (True) or stopped
    silent_since_s: float | None = None  # when its kubelet last reported, if it no longer does
    clock_offset_s: float = 0.0
    large_files: Mapping[str, float] = field(default_factory=dict)  # each with its share of the disk
    least_free_disk: float = 0.1  # as its kubelet has read that
    pressures: Mapping[str, float] = field(default_factory=dict)  # the conditions that hold, and since when
    tampering: Tampering = UNTOUCHED
    has_had_hogs: bool = False  # among its pods
    # What the containers on it do to all of its pods, by a container's pod and name.
    burdens: Mapping[tuple[Key, str], tuple[Effect, ...]] = field(default_factory=dict)
    stale_rules: Rules | None = None  # while its proxy is down
    sticky: bool = False  # as its proxy's image is
    images: frozenset[str] = frozenset()
    addresses_given: int = 0
    pods: dict[Key, None] = field(default_factory=dict)  # those that are bound to it, and not over
    requested: dict[str, int] = field(default_factory=dict)

    def copy(self) -> "Machine":
        twin = Machine(*_FIELDS(self))
        twin.pods, twin.requested = self.pods.copy(), self.requested.copy()
        return twin

    def runs(self, unit: str) -> bool:
        return self.up and self.units.get(unit, 0.0) is None

    def hold(self, key: Key, requests: Amounts) -> None:
        self.pods[key] = None
        for name, size in requests.items():
            self.requested[name] = self.requested.get(name, 0) + size

    def release(self, key: Key, requests: Amounts) -> None:
        if self.pods.pop(key, True) is None:
            for name, size in requests.items():
                self.requested[name] -= size


_FIELDS = attrgetter(*(each.name for each in fields(Machine)))  # `copy.copy` is slow over slots.
