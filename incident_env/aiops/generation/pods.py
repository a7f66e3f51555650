"""A run's pods, and each one's part in what its service does."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.noise import Ints, Noise, centred
from incident_env.aiops.generation.recorder import Chunk
from incident_env.aiops.generation.run import Run
from incident_env.engine.history import USUAL
from incident_env.engine.tables import Vector, array
from incident_env.kube.pod_views import node_at

BALANCE_NOISE = 0.05  # standard deviation of a pod's share of the requests, as a part of it


class Roster:
    """Every pod that there may be, service by service. Those that only scaling would make come last."""

    def __init__(self, run: Run) -> None:
        self.scene, self.components = run.scene, [*run.scene.system.components.values()]
        counts = array(run.scene.history.frames.groups)["count"][USUAL].tolist()
        slots, names = list[tuple[int, int, int]](), []
        self.of: list[range] = []  # each service's
        for component in self.components:
            groups = range(component.groups.start, component.groups.stop)
            own = [(group, ordinal) for group in groups for ordinal in range(run.most_pods[group])]
            own.sort(key=lambda slot: slot[1] >= counts[slot[0]])
            self.of.append(range(len(slots), len(slots) + len(own)))
            slots += [(component.index, *slot) for slot in own]
            names += [f"{component.name}-{number}" for number in range(len(own))]
        self.service, self.group, self.ordinal = np.array(slots, np.int64).T
        self.at_start = self.ordinal < np.array(counts)[self.group]
        self.names = pl.Series(names)
        self.service_names = pl.Series([each.name for each in self.components]).gather(self.service)
        self.nodes = pl.Series([node_at(run.scene, each, USUAL) for each in self.components]).gather(
            self.service
        )
        self._by_slot = np.lexsort((self.ordinal, self.group))
        self._first_slots = np.cumsum(run.most_pods) - run.most_pods

    def __len__(self) -> int:
        return len(self.service)

    def pod(self, groups: NDArray[Any], ordinals: NDArray[Any]) -> Ints:
        pods: Ints = self._by_slot[self._first_slots[groups] + ordinals]
        return pods

    def spec(self, field: str) -> Vector:
        """Of each pod's service."""
        return np.array([getattr(self.components[each].spec, field) for each in self.service], np.float64)

    def summed(self, values: NDArray[Any]) -> Vector:
        """From a column for each pod to one for each service."""
        sums: Vector = np.add.reduceat(values, [pods.start for pods in self.of], axis=1, dtype=np.float64)
        return sums


class Pods:
    """The pods in one chunk. Arrays have a row for each step and a column for each pod."""

    def __init__(self, roster: Roster, chunk: Chunk) -> None:
        self.roster, self.chunk = roster, chunk
        self.exists: NDArray[np.bool_] = roster.ordinal < self.field("count")
        self.ready: NDArray[np.bool_] = roster.ordinal < self.field("ready")
        luck = centred(Noise(roster.scene.key, "balance").held(chunk.steps, len(roster)))
        weight = self.ready * (1.0 + BALANCE_NOISE * luck)
        self.share = ratio(weight, roster.summed(weight)[:, roster.service])  # of its service's requests
        self.load = self.share * roster.summed(self.ready)[:, roster.service]  # over that of an average pod
        firsts = [each.groups.start for each in roster.components]
        self.service_rate: Vector = np.add.reduceat(chunk.groups["rate"], firsts, axis=1, dtype=np.float64)
        self.extra_error = self._beyond_siblings(self.field("error"))
        self.extra_egress_s = self._beyond_siblings(chunk.wires["egress_s"][:, roster.group])
        callers = [link.caller.component.index for link in roster.scene.system.links]
        calls = ratio(totals(chunk.calls["rate"], callers, len(firsts)), self.service_rate)[:, roster.service]
        self.extra_s = self._beyond_siblings(self.field("latency_s")) + calls * self.extra_egress_s

    def field(self, name: str) -> Vector:
        """Of each pod's group."""
        values: Vector = self.chunk.groups[name][:, self.roster.group].astype(np.float64)
        return values

    def _beyond_siblings(self, values: Vector) -> Vector:
        beyond: Vector = values - self.roster.summed(values * self.share)[:, self.roster.service]
        return beyond


def shifted_s(mean_s: NDArray[Any], extra_s: Vector, usual_s: NDArray[Any]) -> Vector:
    """A pod's time, from its service's mean. A slow sibling does not make it faster than pods ever are."""
    latency_s: Vector = np.maximum(mean_s + extra_s, 0.5 * np.minimum(mean_s, usual_s))
    return latency_s


def ratio(above: NDArray[Any], below: NDArray[Any]) -> Vector:
    """0 where `below` is."""
    quotient: Vector = np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
    return quotient


def totals(values: NDArray[Any], bins: list[int], count: int) -> Vector:
    """Add each column to its bin."""
    sums = np.zeros((count, len(values)))
    np.add.at(sums, np.array(bins, np.int64), values.T.astype(np.float64))
    return sums.T
