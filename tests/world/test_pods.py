"""Pods have their own state, on nodes that several services share."""

import copy
from collections import defaultdict

import pytest

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.telemetry.alerts import alerts
from incident_env.views.metrics import dashboard
from incident_env.world.pods import pods_at, pods_since
from tests.fixtures.worlds import incidents_of, logged, make

PAIR = {
    "front": {"operations": {"get": {"rate": 40, "calls": ["back"]}}},
    "back": {"replicas": 4, "operations": {"get": {"cpu_ms": 5}}},
}


def delete(simulation, component, slot):
    make(simulation, Move(Verb.CHANGE.value, component.index, Spec.PROCESS.value, NEXT, slot))


def pods(scene, component):
    return [state.pod for state in pods_at(scene, component, scene.tick)]


def with_one_bad_pod(fault_type):
    found = [each for each in incidents_of("medium", 30, faults=(fault_type,)) if each.causes[0].shape.pods]
    assert len(found) >= 3
    return [copy.deepcopy(each) for each in found[:3]]


@pytest.mark.parametrize("slot", range(4))
def test_deleting_a_pod_replaces_that_pod_and_its_state_alone(rig, slot):
    world = rig(PAIR, ("back", {"memory_leak": 0.02}))
    back = world.system.components["back"]
    world.advance(40)
    before = pods(world.scene, back)
    delete(world, back, slot)
    after = pods_at(world.scene, back, world.tick)
    assert [old == new.pod for old, new in zip(before, after, strict=True)] == [n != slot for n in range(4)]
    fresh = after.pop(slot)
    assert all(other.frame.memory > fresh.frame.memory + 0.15 for other in after)
    ever = {pod.name: pod for pod in pods_since(world.scene, back, 0.0)}
    assert ever[before[slot].name].deleted_s == fresh.pod.created_s == 600


def test_splitting_a_pod_off_changes_nothing(rig):
    whole, split = (rig(PAIR, ("back", {"memory_leak": 0.02, "exception": 0.1})) for _ in range(2))
    for world in (whole, split):
        world.advance(20)
    split.isolate(split.system.components["back"].index, 1)
    for world in (whole, split):
        world.advance(20)
    one, other = (dashboard(world.scene, world.system.components["back"]) for world in (whole, split))
    assert one == other


@pytest.mark.parametrize("fault_type", ["cpu_spike", "thread_pool_exhausted"])
def test_one_bad_pod_stands_out_and_only_its_own_deletion_helps(fault_type):
    for incident in with_one_bad_pod(fault_type):
        simulation, scene = incident.simulation, incident.scene
        service = scene.system.components[incident.causes[0].service.name]
        bad, *good = pods(scene, service)
        metrics = dashboard(scene, service)
        (odd,) = metrics["odd_pods"]
        assert odd["pod"] == bad.name
        assert metrics["latency_p99_ms"] <= odd["latency_p99_ms"] + 0.1
        records = logged(scene, service, scene.tick - 2, scene.tick)
        assert set(records["slot"][records["condition"] == Condition.QUEUE_FULL].tolist()) <= {bad.slot}
        delete(simulation, service, good[-1].slot)
        simulation.advance(12)
        assert alerts(scene)
        delete(simulation, service, bad.slot)
        simulation.advance(12)
        assert not alerts(scene)


def test_services_share_nodes():
    for incident in incidents_of("medium", 40):
        tenants = defaultdict(set)
        for component in incident.scene.system.by_index:
            for pod in pods(incident.scene, component):
                tenants[pod.node].add(component.name)
        assert sum(len(names) > 1 for names in tenants.values()) >= 3


def test_a_lost_node_takes_down_every_pod_on_it_and_no_other():
    shared = 0
    for incident in incidents_of("medium", 30, faults=("pod_failure",)):
        scene = incident.scene
        lost = pods(scene, incident.causes[0].service)[0].node
        states = [
            each for component in scene.system.by_index for each in pods_at(scene, component, scene.tick)
        ]
        on_it = [each for each in states if each.pod.node == lost]
        assert not any(each.ready for each in on_it)
        shared += len({each.pod.component for each in on_it}) > 1
        decoys = set(array(incident.simulation.world.faults)["host"][1:].tolist())
        assert {
            each.pod.component.index for each in states if each.pod.node != lost and not each.ready
        } <= decoys
    assert shared >= 5
