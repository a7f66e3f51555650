"""A change that has been drawn, and that comes out the same on a cluster and on any copy of it."""

import math
from typing import NamedTuple

from incident_env.catalog.cluster_fault import ClusterFault, Variant
from incident_env.kube.cluster import Cluster
from incident_env.raw.changes import Change
from incident_env.raw.places import Place
from incident_env.world.draws import Draws


class Draft(NamedTuple):
    fault: ClusterFault
    variant: Variant
    place: Place
    key: int
    at_peak: bool = False  # It lies dormant until the traffic peaks.

    @classmethod
    def drawn(cls, fault: ClusterFault, variant: Variant, place: Place, draws: Draws) -> "Draft":
        return cls(fault, variant, place, int(draws.share() * 2**53))

    @property
    def is_one_way(self) -> bool:
        return any(step.build and step.build.migrates for step in self.variant.steps)

    def then(self, variant: Variant) -> "Draft":
        """Something else, at the same place."""
        return self._replace(variant=variant, at_peak=False)

    def on(self, cluster: Cluster, onset_s: float = -math.inf) -> Change:
        return Change(cluster, self.variant, self.place, Draws(self.key), onset_s)


class Made(NamedTuple):
    draft: Draft
    change: Change  # on the incident's own cluster
