"""Where pods can start: nodes that are lost or cordoned, and services that are pinned to one.

A pinned service's pods come back to their node, or wait for it, until that node is cordoned.
"""

import math

import numpy as np

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.jit import direct
from incident_env.engine.nodes import node_of
from incident_env.engine.state import NONE, TICK_S, Exit
from incident_env.engine.tables import array
from incident_env.kube.api.status import Forbidden
from incident_env.kube.visit import Visit, once_a_visit
from incident_env.world.names import is_cordoned, node_name, node_name_of, node_names, trait
from incident_env.world.scene import Scene
from incident_env.world.system import Component

# The physics has no pod that waits for room, so some nodes must stay open.
CORDONS_IN_ANY_CLUSTER, NODES_PER_CORDON = 2, 4

_node_of = direct(node_of)


def is_lost(group: GroupFrame) -> bool:
    return group.last_exit == Exit.NODE_LOST and not group.ready and group.count > 0


def is_stranded(scene: Scene, component: Component, groups: list[GroupFrame]) -> bool:
    """Whether its new pods would wait for a node that is lost."""
    return any(map(is_lost, groups)) and bool(scene.service(component, "pinned"))


@once_a_visit
def lost_nodes(visit: Visit) -> dict[str, float]:
    """Since when each has not answered. One stays lost after its last pod has left."""
    frames = array(visit.scene.history.frames.groups)[: visit.tick + 1]
    nodes, ready = frames["node"], frames["ready"] > 0
    lost = (frames["last_exit"] == Exit.NODE_LOST) & ~ready & (frames["count"] > 0) & (nodes != NONE)
    since_s = {}
    for number in set(nodes[lost].tolist()):
        last_seen = max(np.flatnonzero((ready & (nodes == number)).any(axis=1)).tolist(), default=0)
        if len(silent := np.flatnonzero((lost & (nodes == number))[last_seen + 1 :].any(axis=1))):
            since_s[node_name(visit.scene.key, number)] = (last_seen + 1 + int(silent[0])) * TICK_S
    return since_s


def set_cordon(visit: Visit, node: str, *, closed: bool) -> None:
    scene, now_s = visit.scene, visit.now_s
    if closed == is_cordoned(scene, node, now_s):
        return
    if not closed:
        scene.cordons[node][-1] = scene.cordons[node][-1][0], now_s
        return
    most = max(CORDONS_IN_ANY_CLUSTER, len(node_names(scene)) // NODES_PER_CORDON)
    if sum(is_cordoned(scene, each, now_s) for each in scene.cordons) >= most:
        raise Forbidden(f"at most {most} nodes of this cluster may be cordoned at once")
    scene.cordons.setdefault(node, []).append((now_s, math.inf))


def open_node(visit: Visit, pod: str, at_s: float) -> str:
    """For a pod that the physics does not have: one that took new pods at a time."""
    scene, lost = visit.scene, lost_nodes(visit)
    names = sorted(node_names(scene))
    choices = [each for each in names if each not in lost and not is_cordoned(scene, each, at_s)] or names
    return choices[int(trait(scene, pod) * len(choices))]


def slots_to_move(visit: Visit, component: Component) -> list[int]:
    """Those of a pinned service whose next pods would come back to a node that is cordoned."""
    scene = visit.scene
    if not scene.cordons or not scene.service(component, "pinned"):
        return []
    return [
        slot
        for group in scene.group_frames(component, visit.tick)
        if is_cordoned(scene, node_name_of(scene, component, group, group.first_slot), visit.now_s)
        for slot in range(group.first_slot, group.first_slot + max(group.count, 1))
    ]


def next_node(visit: Visit, component: Component) -> int:
    """The one that a failover would take a pinned service to, so that its pods end up together."""
    turn = int(visit.spec(component)[Spec.NODE]) + 1
    return int(_node_of(visit.scene.wiring.clock, component.index, NONE, 0, turn))
