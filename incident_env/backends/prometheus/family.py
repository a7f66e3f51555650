"""A metric, and one reading of it: the chosen targets over the chosen ticks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.backends.prometheus.lives import Life
from incident_env.backends.prometheus.taps import read_services
from incident_env.backends.prometheus.targets import Scraper, Target
from incident_env.backends.prometheus.timeline import Timeline
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import Floats, Labels, Mask
from incident_env.catalog.vocabulary import Look
from incident_env.engine.jit import direct
from incident_env.engine.tables import array, grid
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.gauges import Gauges
from incident_env.world.system import Component

_read_services = direct(read_services)


def allows(matchers: Sequence[Matcher], labels: Labels) -> bool:
    """Whether some of a series' labels leave it a chance."""
    for matcher in matchers:  # a generator would cost more than all else here
        if matcher.name in labels and not matcher.accepts(labels[matcher.name]):
            return False
    return True


class Rows(NamedTuple):
    """A family's series. Their own labels have passed the matchers."""

    targets: list[Target]
    labels: list[Labels]  # on top of the target's
    values: Floats
    present: Mask


@dataclass
class Reading:
    """Its arrays have a row for each target, and the timeline's columns."""

    cluster: Cluster
    targets: list[Target]
    matchers: Sequence[Matcher]
    timeline: Timeline
    shown: slice  # the columns that were asked for; a counter needs more
    budget: Budget

    @cached_property
    def lives(self) -> list[Life]:
        return [target.life for target in self.targets if target.life]

    @cached_property
    def exists(self) -> Mask:
        spans, ticks = np.array([each[2:4] for each in self.targets]), self.timeline.ticks
        return (spans[:, :1] <= ticks) & (ticks <= spans[:, 1:])

    @cached_property
    def group(self) -> NDArray[Any]:
        """The frames of each pod's group."""
        return self.timeline.frames("groups", np.array([life.pod.group for life in self.lives]))

    @cached_property
    def service(self) -> NDArray[Any]:
        """The `Gauges` of each target's service."""
        timeline, indices = self.timeline, np.array([target.component.index for target in self.targets])
        gauges, services = grid(Gauges, len(indices), len(timeline.rows)), self.cluster.scene.world.services
        _read_services(services, timeline.now, timeline.past, timeline.rows, indices, gauges)
        return array(gauges)

    @cached_property
    def ready(self) -> Mask:
        """Of a whole service, whether any pod is."""
        ordinals = self.per_pod(lambda life: life.pod.ordinal) if self.lives else 0
        ready: Mask = (self.group if self.lives else self.service)["ready"] > ordinals
        return ready

    def per_pod(self, figure: Callable[[Life], float]) -> Floats:
        return np.array([figure(life) for life in self.lives], np.float64)[:, None]

    def per_service(self, figure: Callable[[Component], float]) -> Floats:
        return np.array([figure(target.component) for target in self.targets], np.float64)[:, None]


def _always(cluster: Cluster, component: Component) -> bool:
    return True


@dataclass(frozen=True)
class Family:
    name: str
    type: Literal["gauge", "counter", "histogram", "summary"]
    help: str
    read: Callable[[Reading], Rows]
    scraper: Scraper
    applies: Callable[[Cluster, Component], bool] = _always
    look: Look | None = Look.METRICS  # what seeing it amounts to; a setting is no evidence
    labels: Labels = field(default_factory=dict)


Figure = Callable[[Reading], Any]  # an array that broadcasts to the reading's


def is_ready(reading: Reading) -> Mask:
    return reading.ready


def cores(pods: Reading) -> Floats:
    return pods.per_pod(lambda life: life.cores)


def memory_bytes(pods: Reading) -> Floats:
    return pods.per_pod(lambda life: life.memory_bytes)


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


def of_kinds(*kinds: str) -> Callable[[Cluster, Component], bool]:
    return lambda cluster, component: component.spec.kind in kinds
