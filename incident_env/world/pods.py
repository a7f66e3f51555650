"""Pods by name: those that a service has at a tick, and every one that it has had."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import CONDITIONS, Condition
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.pods import DIES_AFTER_S
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import array
from incident_env.engine.weather import DAY_S
from incident_env.world.names import hash_of, mark, node_name_of, pod_name, template_hash, trait
from incident_env.world.past import RETAINED_DAYS
from incident_env.world.scene import Scene
from incident_env.world.system import Component
from incident_env.world.tenancy import Pod as Pod
from incident_env.world.wear import OLDEST_CHANGE_S

CLUSTER_FOUNDED_S = -2.0 * OLDEST_CHANGE_S


class Death(NamedTuple):
    """The end of one of a pod's containers."""

    started_s: float
    died_s: float
    last_words: Condition


class PodState(NamedTuple):
    """A pod at one tick."""

    pod: Pod
    frame: GroupFrame  # of its group
    ready: bool
    restarts: int
    started_s: float | None  # of its present container, unless it is waiting to start one
    last_death: Death | None


def pods_at(scene: Scene, component: Component, tick: int) -> list[PodState]:
    """For a tick of the scene itself, from 0."""
    groups = scene.group_frames(component, tick)
    history = array(scene.history.frames.groups)[: tick + 1, scene.groups(component)]
    states = []
    if scene.tenancy and tick > scene.tenancy.since_tick:
        for frame in groups:
            if frame.count and (tenant := scene.tenancy.at(component, frame.first_slot, tick * TICK_S)):
                runs = _runs(
                    scene, tenant, frame, _frames_of(history, tenant.slot) if frame.restarts else None
                )
                states.append(PodState(tenant, frame, frame.ready > 0, *runs))
        return states
    for place, frame in enumerate(groups):
        template = template_hash(scene, component, groups, place)
        # Only scaling and crashes make it worth following a pod through the groups that have held it.
        eventful = frame.restarts or history["added"].any()
        for slot in range(frame.first_slot, frame.first_slot + frame.count):
            own = _frames_of(history, slot) if eventful else None
            created_s = frame.born_s if own is None else max(frame.born_s, _added_s(own, slot))
            name = pod_name(scene, component, template, slot, frame.generation)
            node = node_name_of(scene, component, frame, slot)
            pod = Pod(
                name, component, slot, template, frame.revision, node, frame.cores, frame.memory_mb, created_s
            )
            ready = slot - frame.first_slot < frame.ready
            states.append(PodState(pod, frame, ready, *_runs(scene, pod, frame, own)))
    return states


def name_in(scene: Scene, component: Component, groups: Sequence[GroupFrame], place: int, slot: int) -> str:
    """Of the pod that has a slot now, in one of its service's groups."""
    if tenant := tenant_now(scene, component, slot):
        return tenant.name
    template = template_hash(scene, component, groups, place)
    return pod_name(scene, component, template, slot, groups[place].generation)


def tenant_now(scene: Scene, component: Component, slot: int) -> Pod | None:
    return scene.tenancy.at(component, slot, scene.now_s) if scene.tenancy else None


def _added_s(own: NDArray[Any], slot: int) -> float:
    """When scaling last filled a slot."""
    ticks = np.flatnonzero(own["first_slot"] + own["count"] - own["added"] <= slot)
    return (int(ticks[-1]) - 1) * TICK_S if len(ticks) else -math.inf


def _frames_of(history: NDArray[Any], slot: int) -> NDArray[Any]:
    """At each tick, the frame of the group that held a slot, or of the last one before it."""
    holding = (history["first_slot"] <= slot) & (history["count"] > 0)
    columns = np.where(holding, np.arange(history.shape[1]), 0).max(axis=1)
    frames: NDArray[Any] = history[np.arange(len(history)), columns]
    return frames


def _runs(
    scene: Scene, pod: Pod, frame: GroupFrame, own: NDArray[Any] | None
) -> tuple[int, float | None, Death | None]:
    """The last three fields of a pod's state."""
    restarts = frame.old_restarts if pod.slot == 0 else 0
    death = _old_death(scene, pod) if restarts else None
    started_s: float | None = death.died_s + 1.0 if death else pod.created_s
    eventful = () if own is None else np.flatnonzero((own["died_with"] != NONE) | (own["launched_s"] > 0.0))
    for tick in map(int, eventful):
        began_s, (died_with, launched_s) = (tick - 1) * TICK_S, own[["died_with", "launched_s"]].item(tick)  # type: ignore[index]
        if began_s < max(pod.created_s, 0.0):
            continue
        if died_with != NONE:
            since_s = pod.created_s if started_s is None else started_s
            death = Death(since_s, began_s + DIES_AFTER_S, CONDITIONS[died_with])
            restarts, started_s = restarts + 1, None
        if launched_s and started_s is None:
            started_s = began_s + launched_s
    return restarts, started_s, death


def _old_death(scene: Scene, pod: Pod) -> Death:
    """The latest of the restarts that came before anything that is retained."""
    latest_s = -RETAINED_DAYS * DAY_S
    died_s = latest_s + (pod.created_s - latest_s) * trait(scene, "restart", pod.component.name) / 2
    started_s = pod.created_s + (died_s - pod.created_s) * trait(scene, "run", pod.component.name)
    return Death(round(started_s), round(died_s), Condition.OUT_OF_MEMORY)


def pods_since(scene: Scene, component: Component, since_s: float) -> list[Pod]:
    """Every pod that a service has had from a time on, each with the time at which it was deleted."""
    last = scene.tenancy.since_tick if scene.tenancy else scene.tick
    frames = array(scene.history.frames.groups)[: last + 1, scene.groups(component)]
    shapes = list(zip(frames["generation"].tolist(), frames["count"].tolist(), strict=True))
    turnovers = [tick for tick, (before, after) in enumerate(pairwise(shapes)) if before != after]
    pods: dict[tuple[str, float], Pod] = {}
    for tick in (*turnovers, last):
        deleted_s = math.inf if tick == last else tick * TICK_S
        for pod, *_ in pods_at(scene, component, tick):
            pods[pod.name, pod.created_s] = pod._replace(deleted_s=deleted_s)
    first = pods_at(scene, component, USUAL)
    if scene.tenancy:
        gone = {key: pod for key, pod in pods.items() if pod.deleted_s < math.inf}
        pods = gone | {(pod.name, pod.created_s): pod for pod in scene.tenancy.every(component)}
    earlier = [each for pod, frame, *_ in first for each in _forerunners(scene, pod, frame)]
    return [pod for pod in (*earlier, *pods.values()) if pod.deleted_s > since_s]


def _forerunners(scene: Scene, pod: Pod, frame: GroupFrame) -> Iterator[Pod]:
    """The pods that had a slot before the latest release, and before the latest config change."""
    component, edited_s = (
        pod.component,
        array(scene.past.services())["edited_s"][pod.component.index].tolist(),
    )
    made_s = sorted(at_s for at_s in (edited_s[Spec.REVISION], edited_s[Spec.CONFIG]) if at_s < pod.created_s)
    for back, created_s in enumerate([*reversed(made_s), founded_s(scene, component)], 1):
        revision = pod.revision - (pod.created_s == edited_s[Spec.REVISION])
        # The replica set that a rollback of the latest release returns to is this one.
        template = hash_of(scene, component, 0 if back == 1 and revision < pod.revision else -back, revision)
        name = pod_name(scene, component, template, pod.slot, -back)
        node = node_name_of(scene, component, frame, pod.slot, -back)
        pod = pod._replace(name=name, template=template, revision=revision, node=node)
        pod = pod._replace(created_s=created_s, deleted_s=pod.created_s)
        yield pod


def pod_address(pod: Pod) -> str:
    """It changes when a pod is replaced, as a rule, and no two pods of a service have the same at once."""
    if pod.address:
        return pod.address
    serial = (4099 * pod.slot + pod.component.index) * 16 + crc32(pod.name.encode()) % 16
    address = 7919 * serial % (128 * 62_500)
    return f"10.{128 + address // 62_500}.{address // 250 % 250}.{address % 250 + 2}"


def node_address(node: str) -> str:
    return node.removeprefix("ip-").replace("-", ".")


def founded_s(scene: Scene, component: Component) -> float:
    """When its deployment was made, which is before any change that the change log knows."""
    return -OLDEST_CHANGE_S - DAY_S - mark(scene.key, component.name) % (60 * DAY_S)
