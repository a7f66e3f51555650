"""A scene has days of history, and no way to its faults."""

import copy

import numpy as np
import pytest

from incident_env.engine.state import TICK_S
from incident_env.engine.weather import DAY_S
from incident_env.world.past import _simulate
from tests.fixtures.worlds import incidents_of, logged

DAY = int(DAY_S / TICK_S)


def fields_reached_from(value, seen):
    """The names of the fields of every table that attributes and containers lead to."""
    if id(value) in seen or isinstance(value, str | bytes | type):
        return
    seen[id(value)] = value
    if isinstance(value, np.ndarray):
        yield from value.dtype.names or ()
    elif isinstance(value, dict | tuple | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from fields_reached_from(each, seen)
    elif hasattr(value, "__dict__"):
        yield from fields_reached_from(vars(value), seen)


def test_no_fault_and_no_lever_can_be_reached_from_a_scene():
    incident = incidents_of("medium", 40)[0]
    secrets = {"seat", "lever", "levers", "pulled"}
    assert secrets <= set(fields_reached_from(incident.simulation, {}))
    system = incident.scene.system  # It is built before any incident, with a blank world to copy.
    reached = set(fields_reached_from(incident.scene, {id(system): system}))
    assert "latency_s" in reached
    assert not secrets & reached


def test_traffic_has_a_daily_rhythm():
    for incident in incidents_of("easy", 3):
        scene = incident.scene
        entry = scene.system.entries[0].index
        rates = np.concatenate(
            [each.rows("operations")["rate"][:, entry] for each in scene.stretches(-2 * DAY, -1)]
        )
        hours = rates.reshape(2, 24, -1).mean(axis=2)
        assert hours.max() > 1.4 * hours.min()
        assert np.corrcoef(*hours)[0, 1] > 0.9
        assert hours[1, -1] == pytest.approx(scene.operation(0, entry).rate, rel=0.1)


def test_a_window_of_the_past_is_the_same_however_it_is_read():
    incident = copy.deepcopy(incidents_of("medium", 40)[1])
    scene = incident.scene
    gateway = scene.system.entries[0].component
    whole = logged(scene, gateway, -DAY - 100, -DAY + 100)
    _simulate.cache_clear()
    incident.simulation.advance(8)
    later, earlier = logged(scene, gateway, -DAY + 1, -DAY + 100), logged(scene, gateway, -DAY - 100, -DAY)
    assert len(whole) > 500
    assert whole.tolist() == earlier.tolist() + later.tolist()
