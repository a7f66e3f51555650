"""Faults that stop calls on their way, and those that change a cluster."""

import polars as pl
import pytest
from pytest import approx

from incident_env.aiops import open_dataset
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import Plan, PlanError, PlanWarning, Schedule

pytestmark = pytest.mark.usefixtures("workbench")

CUTS = {
    "partition": ("cartservice", {"network_partition": {"peers": "redis-cart"}}),
    "lookups": ("checkoutservice", {"dns_failure": {"peers": "paymentservice"}}),
    "aborts": ("adservice", {"http_abort": {"percent": 50}}),
    "gateway": ("frontend", {"http_abort": {"percent": 20}}),
}


def plan_of(*faults, duration="10m", **fields):
    return Plan.parse(topology="online-boutique", duration=duration, faults=list(faults), **fields)


def fault(target, behaviors, start="1m", duration="2m"):
    return {"target": target, "start": start, "duration": duration, "behaviors": behaviors}


def minute(recording, number):
    return recording.between(recording.start_s + 60 * number + 1, recording.start_s + 60 * number + 61)


def call(window, caller, callee):
    return window.calls.filter(caller=caller, callee=callee).select("error_share", "latency_s").mean().row(0)


def test_each_cut_stops_its_own_calls_for_as_long_as_it_lasts(tmp_path):
    faults = [fault(*each, start=f"{1 + 3 * place}m") for place, each in enumerate(CUTS.values())]
    generate_dataset(
        plan_of(*faults, duration="15m", replicas={"redis-cart": 1}), tmp_path / "data", trace_rate=0
    )
    (recording,) = open_dataset(tmp_path / "data").recordings
    cut, lookups, aborts, gateway, after = (minute(recording, number) for number in (2, 5, 8, 11, 14))
    assert cut.metrics.filter(service="cartservice")["latency_s"].mean() > 0.2
    assert cut.logs.filter(pl.col("message").str.contains("redis-cart"), service="cartservice").height
    assert call(lookups, "checkoutservice", "paymentservice") == approx((1.0, 0.0), abs=0.01)
    assert call(lookups, "checkoutservice", "cartservice")[0] < 0.02
    assert lookups.logs.filter(
        pl.col("message").str.contains("paymentservice"), service="checkoutservice"
    ).height
    assert call(aborts, "frontend", "adservice")[0] == approx(0.5, abs=0.03)
    assert gateway.metrics.filter(service="frontend")["error_share"].mean() == approx(0.2, abs=0.03)
    assert after.metrics.filter(service="frontend")["error_share"].mean() < 0.01


def test_one_pod_has_its_share_of_the_calls():
    plan = plan_of(fault("cartservice-1", "network_partition"), replicas={"cartservice": 4})
    (injection,) = Schedule(plan).injections
    assert {cut.share for cut in injection.effect.cuts} == {0.25}
    assert 0b10 in {cut.callers for cut in injection.effect.cuts}


def test_a_cut_between_services_that_never_talk_is_told():
    with pytest.warns(PlanWarning, match="network_partition stops no call of adservice"):
        Schedule(plan_of(fault("adservice", {"network_partition": {"peers": "emailservice"}})))


@pytest.mark.integration
def test_kubernetes_faults_hurt_until_they_are_repaired(tmp_path):
    faults = (
        fault("cartservice", "scaled_to_zero", "3m", "4m"),
        fault("currencyservice", "wrong_target_port", "12m", "4m"),
    )
    generate_dataset(plan_of(*faults, duration="22m"), tmp_path / "data")
    (recording,) = open_dataset(tmp_path / "data").recordings
    assert [(each.service, each.fault_type) for each in recording.faults] == [
        ("cartservice", "scaled_to_zero"),
        ("currencyservice", "wrong_target_port"),
    ]
    errors = [
        minute(recording, each).metrics.filter(service="frontend")["error_share"].mean()
        for each in (1, 5, 10, 14, 20)
    ]
    assert [each > 0.1 for each in errors] == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("faults", "duration", "cause"),
    [
        (
            [fault("cartservice", "no_such_image"), fault("adservice", "cpu_stress")],
            "1h",
            "can have no others",
        ),
        ([fault("adservice", {"no_such_image": {"variant": "nope"}})], "1h", "unknown variant 'nope'"),
        ([fault("adservice", "no_such_image")], "2d", "lasts at most 1d"),
        ([fault("adservice", "harmless_edit")], "1h", "a harmless change"),
        ([fault("cartservice-0", "no_such_image")], "1h", "acts on a whole service"),
    ],
)
def test_a_kubernetes_fault_that_cannot_be_is_refused(faults, duration, cause):
    with pytest.raises(PlanError, match=cause):
        Schedule(plan_of(*faults, duration=duration))
