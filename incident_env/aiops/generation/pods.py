"""A run's pods as the columns of arrays, and their figures in one stretch of ticks."""

from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.monitor import Monitor
from incident_env.aiops.generation.run import Run
from incident_env.aiops.plans.monitoring import Instruments
from incident_env.engine.frames import GroupFrame
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import Vector, table_of
from incident_env.telemetry.series import Source, samples_in
from incident_env.world.names import node_name_of
from incident_env.world.pods import pods_since
from incident_env.world.scene import Stretch

Ints = NDArray[np.int64]


class Roster:
    """Every slot that may have a pod, service by service. A dataset names a pod after its slot."""

    def __init__(self, run: Run, first_tick: int, instruments: Instruments) -> None:
        scene = self.scene = run.scene
        self.components = scene.system.by_index
        self.of = [range(*ends) for ends in pairwise(accumulate(run.most_pods, initial=0))]  # each service's
        self.slots = [(service, slot) for service, most in enumerate(run.most_pods) for slot in range(most)]
        self.service = np.array([service for service, _ in self.slots])
        self.names = pl.Series([f"{self.components[service].name}-{slot}" for service, slot in self.slots])
        self.service_names = pl.Series([each.name for each in self.components]).gather(self.service)
        self.monitor = Monitor(instruments, [self.components[service] for service, _ in self.slots])
        # A handler is one pod's part in one operation.
        self.handlers = [
            (pod, each.index) for each in scene.system.endpoints for pod in self.of[each.component.index]
        ]
        sources = [(*slot, NONE) for slot in self.slots]
        self.sources = table_of(Source, sources + [(*self.slots[pod], each) for pod, each in self.handlers])
        # Frames tell neither of the pods from before the scene, nor of a cordon that a new pod passed over.
        since_s = (first_tick - 1) * TICK_S
        self.known = [
            pod
            for each in self.components
            for pod in pods_since(scene, each, since_s)
            if pod.deleted_s < np.inf or pod.created_s > 0.0
        ]
        self._firsts = np.array([pods.start for pods in self.of])

    def __len__(self) -> int:
        return len(self.slots)

    def pod(self, services: NDArray[Any], slots: NDArray[Any]) -> Ints:
        pods: Ints = self._firsts[services] + slots
        return pods

    def summed(self, values: NDArray[Any]) -> Vector:
        """From a column for each pod to one for each service."""
        sums: Vector = np.add.reduceat(values, self._firsts, axis=1, dtype=np.float64)
        return sums


class Pods:
    """The pods in one stretch. Arrays have a row for each tick and a column for each pod, or each handler."""

    def __init__(self, roster: Roster, stretch: Stretch) -> None:
        self.roster, self.stretch = roster, stretch
        self.ends_s = np.arange(stretch.ticks.start, stretch.ticks.stop) * int(TICK_S)
        self.samples, self.handlers = np.hsplit(
            samples_in(roster.scene, stretch, roster.sources), [len(roster)]
        )
        self.exists: NDArray[np.bool_] = self.samples["group"] != NONE
        self.ready: NDArray[np.bool_] = self.samples["ready"]
        self.share: Vector = self.samples["share"].astype(np.float64)  # of its service's requests

    def blurred(self, name: str, values: Vector, size: float = 1.0) -> Vector:
        return self.roster.monitor.blurred(name, values, self.ends_s, size)

    def field(self, name: str) -> Vector:
        """Of each pod's group."""
        values = np.take_along_axis(self.stretch.rows("groups")[name], self.samples["group"], axis=1)
        return values.astype(np.float64)

    @cached_property
    def lives(self) -> tuple[Ints, pl.DataFrame]:
        """A slot's next pod may run elsewhere. For each cell, its row in a table of `pod` and `node`."""
        roster, groups = self.roster, self.stretch.rows("groups")
        turns = np.dstack([self.exists, self.field("generation"), self.field("node")])
        new = np.vstack([np.ones(len(roster), bool), (turns[1:] != turns[:-1]).any(axis=2)])
        lives = np.maximum.accumulate(new * (new.cumsum().reshape(new.shape) - 1), axis=0)
        places = []
        for row, pod in np.argwhere(new).tolist():
            (service, slot), frame = roster.slots[pod], groups.item(row, self.samples["group"][row, pod])
            places.append(
                (pod, node_name_of(roster.scene, roster.components[service], GroupFrame(*frame), slot))
            )
        for known in roster.known:
            pod = roster.of[known.component.index][known.slot]
            lives[(known.created_s < self.ends_s) & (self.ends_s <= known.deleted_s), pod] = len(places)
            places.append((pod, known.node))
        return lives, pl.DataFrame(places, ["pod", "node"], orient="row")


def ratio(above: NDArray[Any], below: NDArray[Any]) -> Vector:
    """0 where `below` is."""
    quotient: Vector = np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
    return quotient


def totals(values: NDArray[Any], bins: Ints | list[int], count: int) -> Vector:
    """Add each column to its bin."""
    cells = np.arange(len(values))[:, None] * count + np.asarray(bins, np.int64)
    sums = np.bincount(cells.ravel(), values.ravel(), len(values) * count)
    return sums.reshape(len(values), count).astype(np.float64, copy=False)
