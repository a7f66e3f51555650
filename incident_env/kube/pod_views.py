"""Pods, as views of replica groups at any tick of the history."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.world.names import mark, pod_names, template_hash
from incident_env.world.scene import Scene
from incident_env.world.system import Component

DAY_S = 86_400
CLUSTER_FOUNDED_S = -120.0 * DAY_S


class Pod(NamedTuple):
    """Its times are on the scene's clock, and so below 0 if they came before the history."""

    name: str
    component: Component
    group: int  # its row in the frames
    ordinal: int  # within that group
    frame: GroupFrame
    template: str  # the hash of its replica set
    node: str
    ready: bool
    created_s: float
    crashed_s: float | None  # when its container last died
    started_s: float  # when that container last started
    previous_start_s: float  # and when the one that died did

    @property
    def restarts(self) -> int:
        return 0 if self.crashed_s is None else self.frame.restarts

    @property
    def cpu_share(self) -> float:
        """Of its limit, as a dashboard has it."""
        return min(self.frame.cpu, THROTTLED_CPU) if self.ready else 0.0

    @property
    def memory_share(self) -> float:
        return self.frame.memory if self.ready else 0.0


def pods_at(cluster: Cluster, component: Component, tick: int) -> list[Pod]:
    scene = cluster.scene
    groups, frames = scene.history.groups(tick, component.groups), array(scene.history.frames.groups)
    node, pods = node_at(scene, component, tick), []
    for place, frame in enumerate(groups):
        group, template = component.groups.start + place, template_hash(scene, component, groups, place)
        born = frame.generation and int(
            frames["generation"][: tick + 1, group].searchsorted(frame.generation)
        )
        born_s = (born - 1) * TICK_S if born else first_rolled_s(cluster, component, frame.revision)
        counts = frames["count"][born : tick + 1, group].tolist()
        fewest = min(counts)
        crash = _last_crash(frames[born : tick + 1, group], born, component) if frame.restarts else None
        names = pod_names(scene, component, template, place, frame.generation, frame.count)
        for ordinal, name in enumerate(names):
            created_s = born_s if ordinal < fewest else (born + _last_without(counts, ordinal)) * TICK_S
            state = ordinal < frame.ready, created_s, *_times(crash, created_s)
            pods.append(Pod(name, component, group, ordinal, frame, template, node, *state))
    return pods


def _last_without(counts: list[int], ordinal: int) -> int:
    return next(place for place in reversed(range(len(counts))) if counts[place] <= ordinal)


def _last_crash(frames: NDArray[Any], first_tick: int, component: Component) -> tuple[float, float, float]:
    """When it was, when the container last started, and when the one that died did."""
    crash = int(frames["restarts"].searchsorted(frames["restarts"][-1]))
    comebacks = np.flatnonzero((frames["ready"][1:] > 0) & (frames["ready"][:-1] == 0)) + 1
    starts_s = [-math.inf, *((first_tick + comebacks) * TICK_S - component.spec.start_s).tolist()]
    crashed_s, previous_start_s = (first_tick + crash) * TICK_S, starts_s[int(comebacks.searchsorted(crash))]
    if frames["restarts"][-1] > 1 and not frames["ready"][crash - 1]:  # it died as it came up
        previous_start_s = crashed_s - component.spec.start_s
    return crashed_s, max(starts_s[-1], previous_start_s), previous_start_s


def _times(crash: tuple[float, float, float] | None, created_s: float) -> tuple[float | None, float, float]:
    """The last three fields of a pod. One that is younger than its group's last crash has had none."""
    if not crash or crash[0] <= created_s:
        return None, created_s, created_s
    return crash[0], max(crash[1], created_s), max(crash[2], created_s)


def first_rolled_s(cluster: Cluster, component: Component, revision: int) -> float:
    """When the pods that the history begins with were made: by the latest release or config change."""
    if revision < cluster.first_specs.item(component.index, Spec.REVISION):
        return founded_s(cluster, component)
    edited_s = cluster.first_edited_s.item
    return float(max(edited_s(component.index, Spec.REVISION), edited_s(component.index, Spec.CONFIG)))


def founded_s(cluster: Cluster, component: Component) -> float:
    """When its deployment was made, which is before any change that the change log knows."""
    return -float(31 * DAY_S + mark(cluster.scene.key, component.name) % (60 * DAY_S))


def node_at(scene: Scene, component: Component, tick: int) -> str:
    """A service has a node to itself, since a node's fault in the physics is one service's."""
    services = array(scene.world.services)
    moves = int(services["spec"].item(component.index, Spec.NODE))
    if moves and tick * TICK_S <= services["edited_s"].item(component.index, Spec.NODE):
        moves -= 1
    return _node_name(scene.key, component.index + moves * len(scene.system.components))


@lru_cache(maxsize=1024)
def _node_name(key: int, serial: int) -> str:
    number = (key + 7919 * serial) % (250 * 250)
    return f"ip-10-0-{number // 250}-{number % 250 + 2}"


def node_address(node: str) -> str:
    return node.removeprefix("ip-").replace("-", ".")


def pod_address(pod: Pod) -> str:
    index, place = pod.component.index, pod.group - pod.component.groups.start
    host = (37 * pod.frame.generation + pod.ordinal - place) % 250 + 2
    return f"10.{128 + index // 250 + 8 * (pod.ordinal // 250)}.{index % 250}.{host}"
