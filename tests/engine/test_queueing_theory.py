"""The engine against cases whose answers are known."""

import math
import random
import statistics

import pytest
from pytest import approx

from incident_env.engine.calls import NETWORK_S
from incident_env.engine.latency import quantile_s
from incident_env.engine.queues import IDLE_CPU


def server(rate=0.0, cpu_ms=10.0, calls=(), wait_ms=0.0, **spec):
    """With exponential service times, as the M in M/M/1 asks."""
    operation = {"rate": rate, "cpu_ms": cpu_ms, "wait_ms": wait_ms, "calls": list(calls)}
    return {"variability": 1.0, "operations": {"op": operation}} | spec


def client(rate, **call):
    return server(rate, cpu_ms=1e-6, calls=[{"to": "server"} | call], threads=1_000_000)


@pytest.mark.parametrize("rate", [10, 50, 80, 94])
def test_mm1_time_in_system_is_exponential(rig, rate):
    seen = rig({"server": server(rate)}).group("server")
    assert seen.latency_s == approx(1 / (100 - rate), rel=1e-5)
    assert quantile_s(seen.latency_s, seen.spread_s, 0.99) == approx(math.log(100) / (100 - rate), rel=1e-3)


def test_mm1_agrees_with_a_queue_simulated_request_by_request(rig):
    draws, wait_s, times = random.Random(1), 0.0, []
    for _ in range(200_000):  # Lindley's recursion
        times.append(wait_s + draws.expovariate(100))
        wait_s = max(times[-1] - draws.expovariate(70), 0.0)
    seen = rig({"server": server(70)}).group("server")
    assert seen.latency_s == approx(statistics.fmean(times), rel=0.03)
    assert quantile_s(seen.latency_s, seen.spread_s, 0.9) == approx(
        statistics.quantiles(times, n=10)[-1], rel=0.03
    )


def test_utilisation_law(rig):
    seen = rig({"server": server(120, replicas=4, cpu=0.5)}).group("server")
    assert seen.cpu == approx(IDLE_CPU + (1 - IDLE_CPU) * 120 * 0.010 / (4 * 0.5))


def test_littles_law_gives_the_busy_threads(rig):
    seen = rig({"server": server(50, wait_ms=400, threads=100)}).group("server")
    assert seen.threads * 100 == approx(50 * seen.latency_s, rel=1e-5)


def test_littles_law_caps_throughput_at_the_threads(rig):
    world = rig({"server": server(100, cpu_ms=1e-3, wait_ms=500, threads=20)})
    world.advance(20)
    assert 100 * (1 - world.group("server").error) == approx(20 / 0.5, rel=1e-3)


def test_littles_law_caps_throughput_at_the_pool(rig):
    database = server(cpu_ms=1e-3, wait_ms=200, kind="database")
    world = rig({"client": client(100) | {"pool": 10}, "server": database})
    world.advance(40)
    assert world.group("server").rate == approx(10 / (0.2 + NETWORK_S), rel=1e-3)


def test_queues_in_series_add_up_as_in_a_jackson_network(rig):
    calls = [{"to": "b"}, {"to": "c", "per_request": 3}]
    world = rig({"a": server(20, calls=calls), "b": server(cpu_ms=25), "c": server(cpu_ms=5)})
    assert world.group("c").rate == approx(60)
    expected_s = 1 / (100 - 20) + 1 / (40 - 20) + 3 / (200 - 60) + 4 * NETWORK_S
    assert world.group("a").latency_s == approx(expected_s, rel=1e-4)


def test_an_overloaded_queue_serves_its_capacity_and_waits_for_its_length(rig):
    world = rig({"server": server(250, threads=300)})
    world.advance(30)
    seen = world.group("server")
    assert seen.error == approx(1 - 100 / 250)
    assert seen.latency_s == approx(300 / 100, rel=0.1)


def test_timeouts_are_the_tail_of_the_distribution(rig):
    world = rig({"client": client(50, timeout_ms=60), "server": server()})
    call = world.call("client", "server")
    assert call.timeouts == approx(math.exp(-50 * (0.060 - NETWORK_S)), rel=1e-3)
    assert call.latency_s == approx(NETWORK_S + (1 - call.timeouts) / 50, rel=1e-3)
    assert world.group("server").error == 0


def test_retries_are_a_geometric_series(rig):
    world = rig({"client": client(10, retries=2), "server": server()}, ("server", {"exception": 0.5}))
    world.advance(40)
    assert world.group("server").rate == approx(10 * (1 + 0.5 + 0.25))
    assert world.group("client").error == approx(0.5**3)


def test_a_consumers_lag_is_a_fluid(rig):
    # For two minutes it can serve 50 messages a second of the 80 that come; then 100 again.
    world = rig(
        {"client": client(80), "server": server(kind="consumer")}, ("server", {"cpu_work": 1}, 0, 120)
    )
    world.advance(8)
    assert world.group("server").backlog == approx((80 - 50) * 120)
    assert world.group("client").error == 0
    assert world.hurt_ticks == 0  # 45 s of lag is within the objective
    world.advance(4)
    assert world.group("server").backlog == approx(3600 - (100 - 80) * 60)
    world.advance(8)
    assert world.group("server").backlog == approx(0, abs=1e-6)


@pytest.mark.parametrize(("mean_s", "spread_s"), [(1, 0.2), (1, 1), (1, 3)])
def test_the_distribution_has_the_moments_that_it_was_fitted_to(mean_s, spread_s):
    sample = [quantile_s(mean_s, spread_s, (place + 0.5) / 20_000) for place in range(20_000)]
    assert statistics.fmean(sample) == approx(mean_s, rel=0.01)
    assert statistics.pstdev(sample) == approx(spread_s, rel=0.02)
