"""Every pod that a service has had, and from when to when."""

import math
from dataclasses import fields
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.kube.pod_views import Pod, founded_s, pods_at
from incident_env.kube.quantities import MIB
from incident_env.world.names import hash_of, pod_names
from incident_env.world.scene import Scene
from incident_env.world.system import Component

STILL_THERE = 2**30  # as a last tick

_FRAME_FIELDS = attrgetter(*(field.name for field in fields(GroupFrame)))


class Life(NamedTuple):
    pod: Pod  # for its names; its state is that of some one tick
    first_tick: int
    last_tick: int
    cores: float
    memory_bytes: float


def _turnovers(scene: Scene, component: Component) -> list[int]:
    """The ticks after which pods came or went."""
    frames = array(scene.history.frames.groups)[: scene.tick + 1, component.groups]
    shapes = list(zip(frames["generation"].tolist(), frames["count"].tolist(), strict=True))
    return [tick for tick, (before, after) in enumerate(pairwise(shapes)) if before != after]


def lives_of(cluster: Cluster, component: Component, since_tick: int) -> list[Life]:
    scene, lives = cluster.scene, {}
    for turn, last_tick in enumerate([*_turnovers(scene, component), STILL_THERE]):
        limits = _limits(cluster, component, last_tick)
        for pod in pods_at(cluster, component, min(last_tick, scene.tick)):
            first_tick = _first_tick(pod)
            lives[pod.name, pod.created_s] = Life(pod, first_tick, last_tick, *limits)
            if turn == 0 and first_tick > since_tick:
                earlier, ended = _forerunner(cluster, pod), min(first_tick - 1, last_tick)
                lives[earlier.name, earlier.created_s] = Life(earlier, _first_tick(earlier), ended, *limits)
    return list(lives.values())


def _first_tick(pod: Pod) -> int:
    return math.floor(pod.created_s / TICK_S) + 1


def _limits(cluster: Cluster, component: Component, last_tick: int) -> tuple[float, float]:
    """Cores and bytes. A change of limits replaces the pods, so a pod has the same ones all its life."""
    services, index = array(cluster.scene.world.services), component.index

    def limit(field: Spec) -> float:
        edited_later = last_tick * TICK_S <= services["edited_s"].item(index, field)
        return float((cluster.first_specs if edited_later else services["spec"]).item(index, field))

    return limit(Spec.CPU_CORES), limit(Spec.MEMORY_MB) * MIB


def _forerunner(cluster: Cluster, pod: Pod) -> Pod:
    """The pod that one of the first took over from, at the release or config change that made it."""
    scene, component, revision = cluster.scene, pod.component, pod.frame.revision
    released = revision > 0 and pod.created_s == cluster.first_edited_s.item(component.index, Spec.REVISION)
    frame = GroupFrame(*_FRAME_FIELDS(pod.frame))  # `replace` is several times slower
    frame.generation, frame.revision = -1, revision - released
    template = hash_of(scene, component, 0 if released else -1, frame.revision)
    names = pod_names(scene, component, template, pod.group - component.groups.start, -1, frame.count)
    created_s = founded_s(cluster, component)
    return pod._replace(name=names[pod.ordinal], frame=frame, template=template, created_s=created_s)
