"""A flaw that fails nothing where it lies: paths end early, lines go missing and statuses stay good."""

from collections import Counter
from functools import cache
from statistics import fmean

import pytest

from incident_env.catalog.conditions import Condition
from incident_env.engine.tables import array
from incident_env.telemetry.logs import digest
from incident_env.telemetry.records import Record
from incident_env.telemetry.steps import STEPS
from tests.fixtures.worlds import Rig, logged, sampled_traces

SHOP = {
    "front": {"kind": "gateway", "operations": {"get": {"rate": 20, "calls": ["orders"]}}},
    "orders": {"logs_steps": True, "operations": {"get": {"calls": ["prices", "mail"]}}},
    "prices": {"logs_steps": True, "operations": {"get": {"calls": ["rates"]}}},
    "rates": {"operations": {"get": {}}},
    "mail": {"operations": {"get": {}}},
}


@cache
def broken(share, checked):
    """A world in which `prices` returns before its one call, and `orders` tests its answer or does not."""
    for key in range(100):
        world = Rig(SHOP, ("prices", {"early_return": share}))
        array(world.world.clock)["key"] = key
        world.advance(20)
        if world.group("rates").rate < 19 and (world.group("orders").error == 0) == checked:
            return world
    raise AssertionError("no world has such code")


def lines(world, service):
    records = logged(world.scene, world.system.components[service], world.tick - 4, world.tick, 1.0)
    return Counter(map(Condition, records["condition"].tolist()))


@pytest.mark.parametrize("checked", [True, False])
def test_the_service_fails_nothing_and_the_calls_after_it_are_not_made(checked):
    world = broken(0.4, checked)
    assert world.group("prices").error == world.call("orders", "prices").error == 0
    assert [world.group(name).rate for name in ("prices", "rates", "mail")] == pytest.approx(
        [20, 12, 12], 0.01
    )
    assert world.group("orders").error == pytest.approx(0 if checked else 0.4, abs=1e-4)
    assert world.group("front").error == pytest.approx(0.4, abs=1e-4)


@pytest.mark.parametrize("checked", [True, False])
def test_traces_end_early_as_often_as_the_metrics_say(checked):
    world = broken(0.4, checked)
    traces = sampled_traces(world.scene, world.tick - 4, world.tick)
    shapes = Counter(tuple(span.error for span in spans) for spans in traces)
    assert set(shapes) == {(False,) * 5, (True, not checked, False)}
    assert fmean(spans[0].error for spans in traces) == pytest.approx(0.4, abs=0.04)


def test_the_last_line_goes_missing_and_the_status_stays_good():
    prices, orders = (lines(broken(0.4, True), name) for name in ("prices", "orders"))
    for logs in (prices, orders):
        assert logs[Condition.REQUEST_FAILED] == 0
        assert logs[Condition.STEP_FINISHED] / logs[Condition.REQUEST] == pytest.approx(0.6, abs=0.04)
    assert orders[Condition.CALL_EMPTY] > 0 == prices[Condition.CALL_EMPTY]


def test_steps_are_logged_only_where_the_topology_asks_and_stay_out_of_a_digest():
    world = broken(0.4, True)
    assert not set(STEPS) & set(lines(world, "rates"))
    summary = digest(world.scene, world.system.components["prices"])
    assert summary
    assert not set(STEPS) & {Record(*fields).condition for fields in summary}
