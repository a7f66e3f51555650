"""A metric, and one reading of it: the chosen targets over the chosen ticks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache.api import cached_property

from incident_env.backends.prometheus.dashboards import gauges_in
from incident_env.backends.prometheus.targets import Scraper, Target
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import Floats, Labels, Mask, Sources
from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Look
from incident_env.engine.history import USUAL
from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.kube.api.quantities import MIB
from incident_env.kube.cluster import Cluster
from incident_env.pacing import paced
from incident_env.telemetry.series import Source, samples_in
from incident_env.world.pods import Pod
from incident_env.world.scene import Scene, Stretch
from incident_env.world.system import Component

RECORD_SAMPLES = 3  # what a record with all the figures of one tick costs of a query's budget


def allows(matchers: Sequence[Matcher], labels: Labels) -> bool:
    """Whether some of a series' labels leave it a chance."""
    for matcher in matchers:  # a generator would cost more than all else here
        if matcher.name in labels and not matcher.accepts(labels[matcher.name]):
            return False
    return True


class About(NamedTuple):
    """What a series is about."""

    component: Component | None  # None for what belongs to no service
    look: Look | None


@lru_cache(maxsize=4096)
def source_of(component: Component | None, look: Look | None) -> Sources:
    return frozenset({About(component, look)})


class Rows(NamedTuple):
    """A family's series. Their own labels have passed the matchers."""

    targets: list[Target]
    labels: list[Labels]  # on top of the target's
    values: Floats
    present: Mask


@dataclass
class Reading:
    """Its arrays have a row for each target. Column 0 holds what is usual, and each of the others a tick."""

    cluster: Cluster
    targets: list[Target]
    matchers: Sequence[Matcher]
    asked: range  # of ticks
    needed: range  # A counter needs more of them.
    budget: Budget

    @property
    def scene(self) -> Scene:
        return self.cluster.scene

    @cached_property
    def ticks(self) -> NDArray[np.int64]:
        """For each column. That of column 0 is only the one before the next."""
        return np.arange(self.needed.start - 1, self.needed.stop)

    def column(self, tick: int) -> int:
        return tick - self.needed.start + 1

    @property
    def shown(self) -> slice:
        """The columns that were asked for."""
        return slice(self.column(self.asked.start), self.column(self.asked.stop))

    @cached_property
    def _stretches(self) -> list[Stretch]:
        return [
            *self.scene.stretches(USUAL, USUAL),
            *paced(self.scene.stretches(self.needed[0], self.needed[-1])),
        ]

    def _joined(self, read: Callable[[Stretch], NDArray[Any]]) -> NDArray[Any]:
        """From arrays with a row for each tick of a stretch."""
        parts = list(map(read, paced(self._stretches)))
        # NumPy joins records field by field, which is many times slower than joining their bytes.
        return (
            np.frombuffer(b"".join([part.tobytes() for part in parts]), parts[0].dtype)
            .reshape(len(self.ticks), parts[0].shape[1])
            .T
        )

    def frames(self, kind: str, field: str, indices: Any = slice(None)) -> NDArray[Any]:
        """One field of the frames of "groups", "operations" or "calls", with a row for each index."""
        return self._joined(lambda stretch: stretch.rows(kind)[field][:, indices])

    def samples_of(self, operations: Iterable[tuple[Pod, int]]) -> NDArray[Any]:
        """A row of `Sample` for each pod and operation."""
        sources = table_of(Source, [(pod.component.index, pod.slot, index) for pod, index in operations])
        return self._joined(lambda stretch: samples_in(self.scene, stretch, sources))

    @cached_property
    def pods(self) -> list[Pod]:
        return [target.pod for target in self.targets if target.pod]

    @cached_property
    def exists(self) -> Mask:
        spans = np.array([each[2:4] for each in self.targets])
        return (spans[:, :1] <= self.ticks) & (self.ticks <= spans[:, 1:])

    @cached_property
    def samples(self) -> NDArray[Any]:
        """Of each pod, over all its operations."""
        self.budget.spend(len(self.pods), RECORD_SAMPLES * len(self.ticks))
        return self.samples_of((pod, NONE) for pod in self.pods)

    def group(self, field: str) -> NDArray[Any]:
        """One field of the frames of the group that each pod is in."""
        return np.take_along_axis(self.frames("groups", field), self.samples["group"], axis=0)

    def share_in(self, condition: Condition) -> NDArray[Any]:
        """Of each group's requests, with a row for each group of the system."""
        shares = self._joined(lambda stretch: stretch.rows("groups")["shares"][..., condition])
        return np.where(self.frames("groups", "conditions") >> condition & 1, shares, 0.0)

    def by_service(self, reduce: np.ufunc, of_groups: NDArray[Any]) -> Floats:
        """From a row for each group of the system."""
        rows = [reduce.reduce(of_groups[self.scene.groups(each.component)]) for each in self.targets]
        return np.array(rows, np.float64)

    @cached_property
    def service(self) -> NDArray[Any]:
        """The `Gauges` of each target's service."""
        self.budget.spend(len(self.targets), RECORD_SAMPLES * len(self.ticks))
        indices = np.array([target.component.index for target in self.targets], np.int64)
        return self._joined(lambda stretch: gauges_in(self.scene, stretch, indices))

    @cached_property
    def ready(self) -> Mask:
        """Of a whole service, whether any pod is."""
        ready: Mask = (self.samples if self.pods else self.service)["ready"] > 0
        return ready

    def per_pod(self, figure: Callable[[Pod], float]) -> Floats:
        return np.array([figure(pod) for pod in self.pods], np.float64)[:, None]

    def per_service(self, figure: Callable[[Component], float]) -> Floats:
        return np.array([figure(target.component) for target in self.targets], np.float64)[:, None]


def of_kinds(*kinds: str) -> Callable[[Cluster, Component], bool]:
    return lambda cluster, component: component.spec.kind in kinds


def but_kinds(*kinds: str) -> Callable[[Cluster, Component], bool]:
    return lambda cluster, component: component.spec.kind not in kinds


_ALL_KINDS = but_kinds()


@dataclass(frozen=True)
class Family:
    name: str
    type: Literal["gauge", "counter", "histogram", "summary"]
    help: str
    read: Callable[[Reading], Rows]
    scraper: Scraper
    applies: Callable[[Cluster, Component], bool] = _ALL_KINDS
    look: Look | None = Look.METRICS  # what seeing it amounts to; a setting is no evidence
    labels: Labels = field(default_factory=dict)


Figure = Callable[[Reading], Any]  # an array that broadcasts to the reading's


def is_ready(reading: Reading) -> Mask:
    return reading.ready


def cores(pods: Reading) -> Floats:
    """Frames keep limits in single precision, which would show."""
    return pods.per_pod(lambda pod: round(pod.cores, 6))


def memory_bytes(pods: Reading) -> Floats:
    return pods.per_pod(lambda pod: round(pod.memory_mb * MIB))


def of_spec(name: str) -> Figure:
    return lambda reading: reading.per_service(lambda component: getattr(component.spec, name))


def size_of(name: Literal["threads", "pool"]) -> Figure:
    """What each pod of a service is allowed, which its settings may have changed."""

    def figure(reading: Reading) -> Floats:
        cluster, sizes = reading.cluster, np.empty(reading.exists.shape)
        for row, target in zip(sizes, reading.targets, strict=True):
            row[:] = getattr(cluster.applications[target.component.index], name)
            for tick, both in cluster.sizes.get(target.component.index, ()):
                assert both
                row[max(reading.column(tick), 0) :] = both[name == "pool"]
        return np.floor(sizes)

    return figure


def of_service(name: str) -> Figure:
    return lambda services: services.service[name]


def gauge(figure: Figure, when: Figure = is_ready) -> Callable[[Reading], Rows]:
    def read(reading: Reading) -> Rows:
        present = (reading.exists & when(reading))[:, reading.shown]
        values = (np.zeros(reading.exists.shape) + figure(reading))[:, reading.shown]
        return Rows(reading.targets, [{}] * len(values), values, present)

    return read


def state(figure: Figure) -> Callable[[Reading], Rows]:
    """A gauge that something else reports, and so is there while its subject is down."""
    return gauge(figure, lambda reading: True)
