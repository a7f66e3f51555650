"""A world that is about to be recorded, whether a plan drives it or an incident."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from incident_env.aiops.generation.noise import Ints
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.world.scene import Scene


class Label(NamedTuple):
    """An entry of the ground truth."""

    timestamp: int
    service: str
    cmdb_id: str
    failure_type: str
    duration: int


class Run(NamedTuple):
    """Step `n`, from 1, is the tick that ends `n` ticks after `start`."""

    scene: Scene
    start: int  # in Unix seconds
    steps: int
    prepare: Callable[[int], None]  # what is done to the world before a step
    most_pods: Ints  # that each group may come to have


def most_pods(scene: Scene, doubled: set[int]) -> Ints:
    """New pods join a service's first group. The services in `doubled` may be scaled to twice their size."""
    services, most = array(scene.world.services), array(scene.world.groups)["count"].astype(np.int64)
    for index, (spec, first) in enumerate(zip(services["spec"], services["first_group"], strict=True)):
        most[first] = max(most[first], spec[Spec.AUTOSCALE_MAX], 2 * spec[Spec.REPLICAS] * (index in doubled))
    return most
