"""The faults of a plan that act through a node, and so reach other services' pods."""

from incident_env.aiops.plans.behaviors import INJECTED
from incident_env.aiops.plans.schedule import Injection
from incident_env.aiops.plans.targets import Target
from incident_env.catalog.mechanism import Seat
from incident_env.engine.nodes import node_of
from incident_env.engine.state import NONE, World
from incident_env.engine.tables import array


def is_of_a_node(injection: Injection) -> bool:
    """A chaos tool reaches no further than a pod's container, and a whole service is on nearly every node."""
    lone = injection.target.pod is not None and injection.behavior not in INJECTED
    return lone and set(injection.effect.form.seats) == {Seat.NODE}


def is_a_neighbours(injection: Injection) -> bool:
    peer = injection.effect.form.peer
    return bool(peer and peer.side == "neighbour")


def place_pods(world: World, injections: list[Injection]) -> None:
    """Tell the engine where each pod runs, with a pod of each noisy neighbour's peer beside it.

    It is settled before the plan begins, so that no move gives a fault away.
    """
    groups = array(world.groups)
    for group in groups:
        if group["count"]:
            service, node, slot = group[["service", "node", "first_slot"]].item()
            group["node"] = node_of(world.clock, service, node, slot, 0)
    kept: set[int] = set()  # groups that an earlier fault needs where they are
    for injection in filter(is_a_neighbours, injections):
        assert injection.effect.place.peer
        own, theirs = _groups(world, injection.target), _groups(world, Target(injection.effect.place.peer))
        near = [each for each in theirs if groups["node"][each] in groups["node"][own]]
        if not near and (near := [each for each in theirs if each not in kept]):
            groups["node"][near[0]] = groups["node"][own[0]]
        kept.update(own, near[:1])


def nodes_of(world: World, target: Target) -> list[int]:
    return sorted(set(array(world.groups)["node"][_groups(world, target)].tolist()) - {NONE})


def _groups(world: World, target: Target) -> list[int]:
    first = array(world.services)["first_group"].item(target.service.index)
    slots = range(target.service.spec.replicas) if target.pod is None else [target.pod]
    return [first + slot for slot in slots]
