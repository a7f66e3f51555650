"""The pods that the API lists: the world's own, and those that were asked for and cannot start."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from incident_env.kube.cluster import NO_CONFIG, NO_IMAGE, NO_NODE
from incident_env.kube.history import rollouts_of
from incident_env.kube.scheduling import is_lost, lost_nodes, open_node
from incident_env.kube.visit import Visit
from incident_env.world.names import pod_name
from incident_env.world.pods import Death, Pod, PodState, pods_at
from incident_env.world.system import Component

RUNNING, BACKING_OFF, LOST, TERMINATING = "Running", "CrashLoopBackOff", "Unknown", "Terminating"
SURGE_SLOT = 1023  # of the pod that a rollout adds first, and that the physics does not have


class ListedPod(NamedTuple):
    pod: Pod  # Its node is "" while it has none.
    status: str
    ready: bool = False
    restarts: int = 0
    started_s: float | None = None
    last_death: Death | None = None

    @property
    def is_pending(self) -> bool:
        return self.status in (NO_IMAGE, NO_CONFIG, NO_NODE)

    @property
    def is_unreachable(self) -> bool:
        return self.status in (LOST, TERMINATING)


def listed_pods(visit: Visit, component: Component) -> list[ListedPod]:
    states = pods_at(visit.scene, component, visit.tick)
    pods = [each for state in states for each in _listed(visit, state)]
    # Only a write or a lost node can hold a rollout up.
    if states and (visit.cluster.writes or any(is_lost(state.frame) for state in states)):
        pods += _surge(visit, states[-1].pod)
    return [each for each in pods if each.pod.name not in visit.deleted_pods]


def _listed(visit: Visit, state: PodState) -> Iterator[ListedPod]:
    pod, frame = state.pod, state.frame
    if not is_lost(frame):
        yield ListedPod(pod, BACKING_OFF if state.started_s is None else RUNNING, *state[2:])
    elif pod.created_s >= lost_nodes(visit).get(pod.node, math.inf):
        yield ListedPod(pod._replace(node=""), NO_NODE)
    elif (deletion := visit.cluster.unconfirmed.get(pod.name)) is None:
        yield ListedPod(pod, LOST, *state[2:])
    else:
        if not deletion.forced:
            yield ListedPod(pod._replace(deleted_s=deletion.at_s), TERMINATING, *state[2:])
        name = pod_name(visit.scene, pod.component, pod.template, pod.slot, frame.generation + 1)
        yield ListedPod(pod._replace(name=name, node="", created_s=deletion.at_s), NO_NODE)


def _surge(visit: Visit, sibling: Pod) -> Iterator[ListedPod]:
    newest = rollouts_of(visit, sibling.component).revisions[-1]
    if newest.trouble:
        generation = -newest.number - len(newest.retried_s)
        created_s = max((newest.rolled_s, *newest.retried_s))
        name = pod_name(visit.scene, sibling.component, newest.hash, SURGE_SLOT, generation)
        node = "" if newest.trouble == NO_NODE else open_node(visit, name, created_s)
        pod = sibling._replace(
            name=name, slot=SURGE_SLOT, template=newest.hash, node=node, created_s=created_s
        )
        yield ListedPod(pod, newest.trouble)
