"""A scene, with what operators have written into it that the physics has no place for."""

from dataclasses import dataclass, replace
from typing import Any, Self

from incident_env.engine.tables import array
from incident_env.world.packaging import Packaging, packaging_of
from incident_env.world.scene import Scene

Object = dict[str, Any]  # as JSON has it. None is changed in place, so they may share their parts
Key = tuple[str, str]  # a namespace and a name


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


class Cluster:
    """It lasts as long as its scene, and is copied with it. Its memory begins when it is made."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        services = array(scene.wiring.services)
        self.first_specs, self.first_edited_s = services["spec"].copy(), services["edited_s"].copy()
        self.writes = 0
        self.observe_only = False  # whether its user's role lacks every verb that writes
        # By a service's index.
        self.rollouts: dict[int, Rollouts] = {}
        self.undeployed = {each.index for each in scene.system.unstarted}  # those that have no deployment
        self.autoscalers: dict[int, tuple[str, float]] = {}  # the name, and when it was made
        # By a resource's plural.
        self.created: dict[str, dict[Key, float]] = {}  # when each object that the world lacks was made
        self.edits: dict[str, dict[Key, Object]] = {}  # merge patches over what the world shows

    @property
    def site(self) -> Packaging:
        return packaging_of(self.scene.system)
