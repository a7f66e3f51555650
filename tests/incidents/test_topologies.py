"""What must hold of every topology and runtime that ships. A new file is checked here without a new test."""

import re

import pytest
from pytest import approx

from incident_env.catalog.loader import open_catalog
from incident_env.engine.latency import quantile_s
from incident_env.incidents.checkup import quiet_hour
from incident_env.views.logs import logs
from incident_env.world.system import System
from tests.fixtures.worlds import conditions_of

CATALOG = open_catalog()
every_topology = pytest.mark.parametrize("name", CATALOG.files()["topology"])


def system(name):
    return System(CATALOG, CATALOG.topology(name))


@every_topology
@pytest.mark.parametrize("traffic", [0.85, 1.0, 1.15])
def test_it_is_healthy_for_an_hour_and_neither_idle_nor_saturated(name, traffic):
    for key in range(5):
        hour = quiet_hour(system(name), traffic, key)
        assert hour.hurt_share == 0
        assert hour.of_calls("error").max() < 0.001
        assert hour.of_services("cpu").mean(axis=0).min() > 0.08
        assert max(hour.of_services(figure).max() for figure in ("cpu", "memory", "threads", "pool")) < 0.75


@every_topology
def test_its_healthy_logs_are_whole_and_report_no_trouble(name):
    scene = quiet_hour(system(name), 1.15).scene
    for component in scene.system.components.values():
        assert not conditions_of(scene, component)
        lines = logs(scene, component)["lines"]
        assert len(lines) >= 10
        assert not re.search(r"[{}]", "".join(lines))


@pytest.mark.parametrize("name", CATALOG.files()["runtime"])
def test_no_wording_names_a_remedy_or_a_fault_type(name):
    types = "|".join(name for name in CATALOG.files()["fault type"] if "_" in name)
    runtime = CATALOG.runtime(name)
    for wordings in (*runtime.wordings.values(), *runtime.held_out.values()):
        told = " ".join(wordings)
        assert not re.search(f"restart|roll ?back|fail ?over|revert|rotate|root cause|{types}", told, re.I)


@pytest.mark.parametrize(
    ("name", "size", "mix"),
    [
        ("online-boutique", 11, [1, 2, 10, 2, 3, 1]),
        ("hotel-reservation", 22, [60, 39, 0.5, 0.5]),
        ("social-network", 25, [60, 30, 10]),
        ("train-ticket", 30, [26, 24, 8, 8, 7, 7, 6, 5, 5, 4]),
    ],
)
def test_it_has_the_real_systems_traffic_mix(name, size, mix):
    services = CATALOG.topology(name).services
    rates = [operation.rate for operation in next(iter(services.values())).operations.values()]
    assert len(services) == size
    assert [rate / rates[0] for rate in rates[: len(mix)]] == approx([share / mix[0] for share in mix])
    assert sum(rates[len(mix) :]) <= 0.02 * sum(rates)


def test_online_boutique_has_the_recorded_latencies():
    scene = quiet_hour(system("online-boutique"), 1.0).scene
    for name, component in scene.system.components.items():
        usual = scene.group_frames(component, 0)[0]
        median_s, tail_s = (quantile_s(usual.latency_s, usual.spread_s, share) for share in (0.5, 0.99))
        assert 1.35 < tail_s / median_s < 3, name
        if name == "checkoutservice":
            assert median_s == approx(0.038, rel=0.1)
        elif name.endswith("service") and not component.dependencies:
            assert 0.002 <= median_s <= 0.004, name
