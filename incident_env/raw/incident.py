"""An incident of a raw task, with what its grader needs to know of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

from incident_env.catalog.cluster_fault import Symptom
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.raw.answers import Cause
from incident_env.world.driver import Driver

WELL_TICKS = 24  # in a row, for a recovery. What acts on a schedule has acted within them.


def driver_of(cluster: Cluster) -> Driver:
    assert isinstance(cluster.physics, Driver)
    return cluster.physics


def fork(cluster: Cluster) -> Cluster:
    """A copy to play ahead."""
    return cluster.on(driver_of(cluster).fork())


def hurt_ticks(cluster: Cluster) -> int:
    """For how many in a row users' objectives have been missed."""
    return int(array(cluster.scene.wiring.clock)["hurt_ticks"].item())


@dataclass(frozen=True)
class Twins:
    """Nothing ever changes these, so copies of an episode share them."""

    paged: Cluster  # as it was at the page
    healthy: Callable[[], Cluster]  # makes it as it was before anything was changed

    def __deepcopy__(self, memo: object) -> Self:
        return self


class ReferenceStep(NamedTuple):
    """One command of an investigation that finds and mends every cause."""

    why: str
    command: str
    evidence: str  # the part of its output that matters


class RawIncident(NamedTuple):
    cluster: Cluster
    twins: Twins
    topology: str
    causes: tuple[Cause, ...] = ()
    repairs: tuple[str, ...] = ()  # With several causes, one for each.
    symptom: Symptom | None = None
    variant: str = ""  # FAULT.VARIANT
    unseen: bool = False  # whether it has anything that the train split never shows
    hardness: tuple[str, ...] = ()
    report: str = ""  # by a person, in place of the alerts
    hint: str = ""
    reference: tuple[ReferenceStep, ...] = ()
    preparations: tuple[str, ...] = ()  # without which a repair would not last
    rolled: tuple[str, ...] = ()  # the services whose causes show only in new pods
    well_ticks: int = WELL_TICKS
