"""A pod's life on its node, from which its status is written when someone asks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Literal, NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.engine.state import NONE
from incident_env.kube.api.objects import Key, Object
from incident_env.kube.state.needs import Needs
from incident_env.kube.state.software import Exit, Process, Tampering
from incident_env.kube.state.tracks import Track, extended
from incident_env.world.system import Component

Phase = Literal["Pending", "Running", "Succeeded", "Failed"]

UNTOUCHED = Tampering()

_OVER = ("Succeeded", "Failed")


class Line(NamedTuple):
    """Something that a process has logged, and that the physics knows nothing of."""

    at_s: float
    text: str | Condition
    leveled: bool = False  # whether the text begins with a level, to be put as its runtime puts lines
    until_s: float = 0.0  # It is repeated until then, if that is later.


class Past(NamedTuple):
    """A container that has ended."""

    started_s: float
    exit: Exit
    lines: tuple[Line, ...] = ()


class ProbeRun(NamedTuple):
    passing: bool
    streak: int = 0  # of results that say otherwise
    tried_s: float = -math.inf
    due_s: float = math.inf


@dataclass(slots=True, eq=False)
class ContainerRun:
    spec: Object
    part: Literal["init", "sidecar", "app"]
    process: Process | None = None
    started_s: float = 0.0
    waiting: tuple[str, str] = "ContainerCreating", ""  # a reason and a message, while it has no process
    ended: Past | None = None  # if it is not going to be started again
    last: Past | None = None
    earlier: tuple[Past, ...] = ()  # before the last, of which only Loki has the logs
    restarts: int = 0
    backoff_s: float = 0.0
    retry_s: float = -math.inf
    listening: bool = False
    started: bool = False  # as its startup probe has it
    ready: bool = False
    probes: Mapping[str, ProbeRun] = field(default_factory=dict)
    lines: tuple[Line, ...] = ()
    first_volumes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # the pod's, when it started
    written: Mapping[str, str] = field(default_factory=dict)  # the files that commands have left in it

    @property
    def name(self) -> str:
        name: str = self.spec["name"]
        return name


class Glimpse(NamedTuple):
    """A pod's state, as kube-state-metrics reports it."""

    phase: Phase
    ready: bool
    address: str
    # Once a kubelet has taken it, for each container: its name, whether it is no init container, whether it
    # is ready, its restarts, why it waits, why it has ended for good, and why it last ended.
    containers: tuple[tuple[str, bool, bool, int, str, str, str], ...]
    pod: Object


@dataclass(slots=True, eq=False)
class PodRun:
    key: Key
    pod: Object  # as it is stored
    created_s: float
    needs: Needs
    containers: list[ContainerRun]  # in the order in which they start
    priority: int
    node: str = ""  # as its spec has it
    version: int = 0
    phase: Phase = "Pending"
    reason: str = ""  # why it has failed as a whole, or why it has no node
    message: str = ""
    nominated: str = ""  # the node on which room is being made for it
    scheduled_s: float | None = None
    accepted_s: float | None = None  # by its kubelet
    initialized_s: float | None = None
    address: str = ""  # once it has a sandbox
    volumes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # their files
    ready: bool = False
    ready_since_s: float = 0.0  # or not ready since
    deleted_s: float = math.inf  # when its deletion was asked for
    gone_s: float = math.inf
    component: Component | None = None  # whose slot it has
    slot: int = NONE
    slow: bool = False
    tampering: Tampering = UNTOUCHED
    track: Track[Glimpse] = ()
    announced: tuple[Phase, bool] | None = None  # its phase and readiness, as controllers last heard them
    shown: Object | None = None  # with its status, until the next change

    def copy(self) -> "PodRun":
        twin = PodRun(*_POD_FIELDS(self))
        twin.containers = [ContainerRun(*_CONTAINER_FIELDS(each)) for each in self.containers]
        return twin

    @property
    def is_over(self) -> bool:
        return self.phase in _OVER

    @property
    def is_active(self) -> bool:
        """Whether its owner counts it."""
        return self.deleted_s == math.inf and self.phase not in _OVER

    @property
    def application(self) -> ContainerRun | None:
        """The container whose process has the pod's slot."""
        for each in self.containers:
            if (process := each.process) and (application := process.application) and not process.exit:
                return each if application.component is self.component else None
        return None

    def note(self, tick: int) -> None:
        """Add its state to its track, as that of a scrape."""
        containers = [
            (
                each.spec["name"],
                each.part == "app",
                each.ready,
                each.restarts,
                "" if each.process or each.ended else each.waiting[0],
                each.ended.exit.reason if each.ended else "",
                each.last.exit.reason if each.last else "",
            )
            for each in (() if self.accepted_s is None else self.containers)
        ]
        seen = self.phase, self.ready, self.address, tuple(containers), self.pod
        if not self.track or seen != self.track[-1][1]:
            self.track = extended(self.track, tick, Glimpse(*seen))


# `copy.copy` is slow over slots, and a cluster is copied for every rehearsal.
_POD_FIELDS = attrgetter(*(each.name for each in fields(PodRun)))
_CONTAINER_FIELDS = attrgetter(*(each.name for each in fields(ContainerRun)))


def containers_of(spec: Object) -> list[ContainerRun]:
    runs = [ContainerRun(each, "app") for each in spec["containers"]]
    if first := spec.get("initContainers"):
        runs[:0] = [
            ContainerRun(each, "sidecar" if each.get("restartPolicy") == "Always" else "init")
            for each in first
        ]
        for run in runs:
            run.waiting = "PodInitializing", ""
    return runs
