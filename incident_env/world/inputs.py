"""What a cluster sets in the physics, and what it hears back. Nothing here leads to a fault."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.state import NONE
from incident_env.world.scene import Scene
from incident_env.world.tenancy import Pod


class Pull(NamedTuple):
    """A lever that something in the cluster pulls."""

    lever: Lever
    size: float
    service: int
    slot: int = NONE  # or all of its pods
    since_s: float = 0.0
    ramp_s: float = 0.0
    call: int = NONE  # by which a client does this to the service
    until_s: float = math.inf


class Route(NamedTuple):
    """What becomes of one call on its way, over all of the caller's pods."""

    timeout_s: float
    retries: int
    lost: float = 0.0
    hung: float = 0.0
    lost_as: int = 0
    lost_by: int = 0


class Report(NamedTuple):
    """How the pod in a slot is, where that has changed in a tick."""

    service: int
    slot: int
    last_words: Condition | None  # if its process has died
    slow: bool
    node_down: bool


class Use(NamedTuple):
    cores: float
    memory_mb: float


class Physics(Protocol):
    """A slot is that of one pod of a service. Its process takes requests only while it is `running`."""

    @property
    def scene(self) -> Scene: ...

    def adopt(self, pod: Pod, node: int) -> None:
        """Say which pod it is that had a slot when the cluster took over."""

    def seat(self, pod: Pod, node: int) -> int:
        """Give a new pod a free slot."""

    def vacate(self, service: int, slot: int, at_s: float) -> None: ...

    def launch(self, service: int, slot: int, at_s: float, started: Mapping[Spec, float]) -> None:
        """A process starts, with these fields of the spec."""

    def set_running(self, service: int, slot: int, running: bool) -> None: ...

    def note_death(self, service: int, slot: int, last_words: Condition) -> None:
        """The cluster, and not the physics, has ended a process."""

    def set_patience(self, service: int, slot: int, timeout_s: float) -> None:
        """From how long a wait the pod is reported as slow."""

    def set_weights(self, service: int, weights: Mapping[int, float], unreached: float) -> None:
        """How the service's traffic is spread over its slots. With no weights it is spread evenly."""

    def set_route(self, call: int, route: Route) -> None: ...

    def set_sizes(self, service: int, threads: float, pool: float) -> None: ...

    def set_spec(self, service: int, field: Spec, value: float) -> None: ...

    def set_pulls(self, pulls: Sequence[Pull]) -> None:
        """All of them."""

    def use(self, service: int, slot: int) -> Use: ...

    def backlog(self, service: int) -> float: ...

    def drop_backlog(self, service: int) -> None: ...

    def tick(self) -> list[Report]: ...
