"""A scene, with what operators have written into it that the physics has no place for."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from incident_env.engine.tables import array
from incident_env.world.packaging import Packaging, packaging_of
from incident_env.world.scene import Scene

Object = dict[str, Any]  # as JSON has it. None is changed in place, so they may share their parts
Key = tuple[str, str]  # a namespace and a name

# Why a revision's pods cannot start, as their status.
NO_IMAGE, NO_CONFIG, NO_NODE = "ImagePullBackOff", "CreateContainerConfigError", "Pending"


@dataclass(slots=True)
class Revision:
    """One of a deployment's pod templates, which is to say a replica set."""

    number: int
    hash: str
    template: Object
    created_s: float
    rolled_s: float  # when it last became the newest
    cause: str = ""
    trouble: str = ""  # why its pods cannot start, if they cannot
    retried_s: tuple[float, ...] = ()  # when the pod that cannot start was deleted, and so made again

    def __deepcopy__(self, memo: object) -> Self:
        return replace(self)


@dataclass(slots=True)
class Rollouts:
    revisions: list[Revision]  # oldest first
    spec: list[float]  # the fields of the service's spec that pods start with, as these revisions know them
    reloaded_s: float | None = None  # when an edit of its config map last replaced its pods

    @property
    def running(self) -> Revision:
        return next(revision for revision in reversed(self.revisions) if not revision.trouble)

    @property
    def accepted(self) -> Revision:
        """The one that the spec stands for. Its pods may still be waiting for a node."""
        return next(revision for revision in reversed(self.revisions) if revision.trouble in ("", NO_NODE))


class Deletion(NamedTuple):
    at_s: float
    forced: bool = False


class Cluster:
    """It lasts as long as its scene, and is copied with it. Its memory begins when it is made."""

    def __init__(self, scene: Scene, advance: Callable[[int], None] | None = None) -> None:
        """`advance` lets ticks pass in the scene. Only a watch needs it."""
        self.scene, self._advance = scene, advance
        services = array(scene.wiring.services)
        self.first_specs, self.first_edited_s = services["spec"].copy(), services["edited_s"].copy()
        self.writes = 0
        self.observe_only = False  # whether its user's role lacks every verb that writes
        # By a service's index.
        self.rollouts: dict[int, Rollouts] = {}
        self.undeployed = {each.index for each in scene.system.unstarted}  # those that have no deployment
        self.autoscalers: dict[int, tuple[str, float]] = {}  # the name, and when it was made
        # By a pod's name: deletions that a lost node's kubelet has never confirmed.
        self.unconfirmed: dict[str, Deletion] = {}
        # By a resource's plural.
        self.created: dict[str, dict[Key, float]] = {}  # when each object that the world lacks was made
        self.edits: dict[str, dict[Key, Object]] = {}  # merge patches over what the world shows

    @property
    def site(self) -> Packaging:
        return packaging_of(self.scene.system)

    def later(self, ticks: int) -> Self:
        """A copy, in which some ticks have passed."""
        twin = deepcopy(self)
        assert twin._advance, "a cluster that is watched belongs to a sandbox"
        twin._advance(ticks)
        return twin
