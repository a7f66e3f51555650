"""Online Boutique against recordings of the real one (the Nezha dataset), in direction and size."""

from statistics import median

import numpy as np
import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.engine.latency import quantile_s
from incident_env.incidents.checkup import quiet_hour
from incident_env.incidents.placement import Placement, Shape, simulate
from incident_env.world.system import System

CATALOG = open_catalog()
SYSTEM = System(CATALOG, CATALOG.topology("online-boutique"))
FRONTEND = SYSTEM.components["frontend"]
INJECTED = [
    f"{name}service"
    for name in ("cart", "checkout", "currency", "email", "payment", "recommendation", "shipping")
]
MINUTE = 4  # ticks

# Medians of during over before: the service's CPU and p90, the call to it, and the front end's p90.
RECORDED = {"cpu_stress": (14, 50, 26, 1.4), "network_delay": (0.85, 1.0, 53, 1.3)}
# Coefficients of variation at samples a minute apart.
RECORDED_NOISE = {"cpu": 0.2, "p90": 0.25, "rate": 0.09, "memory": 0.002}


def p90_s(frame):
    return quantile_s(frame.latency_s, frame.spread_s, 0.9)


def figures(scene, service, tick):
    own, front = (scene.group_frames(each, tick)[0] for each in (service, FRONTEND))
    calls = [scene.call(tick, call) for calls in service.clients.values() for call in calls]
    return own.cpu, p90_s(own), median(call.latency_s for call in calls), p90_s(front), front.error


def signature(fault_type):
    """The four ratios, and the share of the front end's requests that fail."""
    form, rows = CATALOG.mechanism(fault_type).form("service"), []
    for key, name in enumerate(INJECTED):
        service = SYSTEM.components[name]
        cause = Placement(Shape(fault_type, form), service, form.seats[0])
        simulation = simulate(SYSTEM, [cause], [], key, 1.0)
        simulation.advance(10 * MINUTE)
        scene = simulation.scene
        during = np.median([figures(scene, service, tick) for tick in range(5 * MINUTE, 10 * MINUTE)], axis=0)
        rows.append([*(during[:4] / figures(scene, service, 0)[:4]), during[4]])
    return np.median(rows, axis=0)


def noise():
    scene = quiet_hour(SYSTEM, 1.0).scene
    series = {figure: [] for figure in RECORDED_NOISE}
    for service in SYSTEM.components.values():
        frames = [scene.group_frames(service, tick)[0] for tick in range(MINUTE, scene.tick, MINUTE)]
        for figure, rows in series.items():
            rows.append([p90_s(frame) if figure == "p90" else getattr(frame, figure) for frame in frames])
    return {figure: np.array(rows) for figure, rows in series.items()}


@pytest.mark.parametrize("fault_type", RECORDED)
def test_a_fault_has_the_recorded_signature(fault_type):
    *ratios, errors = signature(fault_type)
    print(fault_type, np.round(ratios, 2), errors)
    for ours, recorded in zip(ratios, RECORDED[fault_type], strict=True):
        if recorded <= 1:
            assert ours == pytest.approx(1, abs=0.2)
        else:
            assert max(1, recorded / 10) < ours < recorded * 10
    assert errors < 0.01


@pytest.mark.parametrize("figure", RECORDED_NOISE)
def test_healthy_noise_is_within_a_factor_of_two(figure):
    rows = noise()[figure]
    variation = np.median(rows.std(axis=1) / rows.mean(axis=1))
    memory = np.median([np.corrcoef(row[1:], row[:-1])[0, 1] for row in rows])
    print(figure, variation, memory)
    assert RECORDED_NOISE[figure] / 2 < variation < RECORDED_NOISE[figure] * 2
    assert memory > 0.7 if figure == "memory" else abs(memory) < 0.2
