"""Behaviour that nothing in the engine scripts."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import Exit
from incident_env.engine.tables import array
from tests.fixtures.worlds import Rig


def pair(back=None, rate=60, **call):
    front = {
        "threads": 10_000,
        "operations": {"op": {"rate": rate, "cpu_ms": 0.1, "calls": [{"to": "back"} | call]}},
    }
    return {"front": front, "back": {"operations": {"op": {"cpu_ms": 10}}} | (back or {})}


def edit(world, service, field, value):
    edit_spec(world.world, world.system.components[service].index, field.value, float(value))


SLOW_MINUTE = ("back", {"cpu_work": 3}, 0, 60)


def test_a_retry_storm_outlives_its_trigger_until_retries_are_cut(rig):
    world = rig(pair(timeout_ms=500, retries=2), SLOW_MINUTE)
    assert world.group("front").error == 0
    world.advance(4 * 30)
    assert not array(world.world.groups)["levers"].any()
    assert world.group("front").error > 0.9
    assert world.group("back").rate > 2.5 * 60

    array(world.world.calls)["retries"] = 0
    world.advance(4 * 5)
    assert world.group("front").error == approx(0, abs=1e-4)


def test_without_retries_the_same_trigger_passes(rig):
    world = rig(pair(timeout_ms=500), SLOW_MINUTE)
    world.advance(4)
    assert world.group("front").error > 0.5
    world.advance(4 * 5)
    assert world.hurt_ticks == 0


def test_shedding_load_breaks_a_storm_for_good(rig):
    world = rig(pair(timeout_ms=500, retries=2), SLOW_MINUTE)
    world.advance(40)
    edit(world, "front", Spec.SHED, 0.8)
    world.advance(20)
    assert world.group("front").error == approx(0.8, abs=0.01)
    edit(world, "front", Spec.SHED, 0)
    world.advance(20)
    assert world.hurt_ticks == 0


def test_a_network_delay_shows_only_at_the_caller(rig):
    world = rig(pair(), ("back", {"network_delay": 0.7}))
    own_s, seen_s = world.group("back").latency_s, world.call("front", "back").latency_s
    world.advance(4)
    assert world.group("back").latency_s == approx(own_s)
    assert world.call("front", "back").latency_s == approx(seen_s + 0.7)


def test_packet_loss_times_calls_out_at_a_callee_that_sees_nothing(rig):
    world = rig(pair(timeout_ms=1000), ("back", {"network_loss": 0.3}))
    world.advance(4)
    assert world.call("front", "back").timeouts > 0.05
    assert world.group("back").error == 0


def test_a_soft_dependency_fails_quietly(rig):
    world = rig(pair(soft=True), ("back", {"exception": 1}))
    world.advance(4)
    assert (world.call("front", "back").error, world.group("front").error) == (1, 0)


def test_one_operation_can_fail_while_another_is_fine(rig):
    services = pair()
    services["front"]["operations"]["browse"] = {"rate": 60, "cpu_ms": 0.1}
    world = rig(services, ("back", {"exception": 1}))
    world.advance(2)
    errors = {op.name: world.scene.operation(world.tick, op.index).error for op in world.system.entries}
    assert errors == {"op": 1, "browse": 0}


def test_one_bad_pod_differs_from_its_siblings(rig):
    world = rig(pair({"replicas": 4}), ("back", {"exception": 1}), split=("back",))
    world.advance(2)
    assert (world.group("back", 0).error, world.group("back", 1).error) == (0, 1)
    assert world.group("front").error == approx(1 / 4)


def test_running_out_of_memory_resets_the_stock_but_clears_no_fault(rig):
    world = rig(pair(), ("back", {"memory_leak": 1}))
    world.advance(80)
    assert world.group("back").restarts >= 3
    assert world.group("back").last_exit == Exit.OUT_OF_MEMORY

    edit(world, "back", Spec.PROCESS, 1)
    world.advance(80)
    assert (world.group("back").restarts, world.hurt_ticks) == (0, 0)


def test_a_restart_takes_time_and_leaves_a_cache_cold(rig):
    calls = [{"to": "cache", "soft": True}, {"to": "db", "on_miss": "cache"}]
    world = rig(
        {
            "front": {"operations": {"op": {"rate": 100, "calls": calls}}},
            "cache": {"kind": "cache", "hit_rate": 0.9, "operations": {"get": {}}},
            "db": {"kind": "database", "operations": {"select": {}}},
        }
    )
    assert world.group("db").rate == approx(10)
    edit(world, "cache", Spec.PROCESS, 1)
    world.advance(2)
    assert world.group("cache").ready == 0
    world.advance(2)
    assert world.group("cache").ready == 1
    assert world.group("db").rate > 50
    world.advance(30)
    assert world.group("db").rate == approx(10, rel=0.01)


def test_the_autoscaler_follows_demand_up_and_down(rig):
    back = {"replicas": 2, "autoscaler": {"cpu": 0.35, "min": 2, "max": 6}}
    world = rig(pair(back), ("front", {"traffic": 4}, 0, 600))
    world.advance(40)
    assert (world.group("back").ready, world.hurt_ticks) == (6, 0)
    world.advance(40)
    assert world.group("back").ready == 2


def test_scaling_to_zero_serves_nobody(rig):
    world = rig(pair())
    edit(world, "back", Spec.REPLICAS, 0)
    world.advance(2)
    assert world.group("front").error == 1


@st.composite
def graphs(draw):
    names = [f"s{index}" for index in range(draw(st.integers(1, 8)))]
    services = {}
    for index, name in enumerate(names):
        call = st.fixed_dictionaries(
            {
                "to": st.sampled_from(names[index + 1 :] or [name]),
                "per_request": st.sampled_from([0.2, 1, 4.5]),
                "retries": st.integers(0, 3),
                "timeout_ms": st.sampled_from([1, 200, 30_000]),
                "soft": st.booleans(),
            }
        )
        calls = draw(st.lists(call, max_size=3 if names[index + 1 :] else 0))
        operation = {
            "rate": 0 if index else 50,
            "cpu_ms": draw(st.sampled_from([0.1, 5, 200])),
            "calls": calls,
        }
        kind = draw(st.sampled_from(["service", "consumer", "database", "cache"]))
        services[name] = {"kind": kind, "replicas": draw(st.integers(1, 3)), "operations": {"op": operation}}
    levers = st.dictionaries(
        st.sampled_from([lever.name.lower() for lever in Lever]), st.sampled_from([0.3, 1, 50])
    )
    return services, draw(st.lists(st.tuples(st.sampled_from(names), levers), max_size=3))


@given(graphs())
def test_any_call_graph_under_any_faults_stays_within_bounds(graph):
    services, faults = graph
    world = Rig(services, *faults)
    world.advance(60)
    for frames in map(array, world.history.frames):
        for field in frames.dtype.names:
            assert np.isfinite(frames[field]).all(), field
            assert frames[field].min(initial=0) > -1e-6 or field in ("node", "died_with", "born_s"), field
        assert frames["error"].max(initial=0) < 1 + 1e-6
    assert array(world.history.frames.groups)["cpu"].max() < 1 + 1e-6
