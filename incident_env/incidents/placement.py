"""Faults at their places, and the scene that they make."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from incident_env.catalog.mechanism import Form, Seat
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.jit import direct
from incident_env.engine.state import NONE, TICK_S, Fault
from incident_env.engine.tables import Table, array, fill, join, table
from incident_env.incidents.draws import Draws
from incident_env.incidents.scene import Scene
from incident_env.incidents.staging import Latitude, stage
from incident_env.incidents.system import System
from incident_env.rules.truth import Truth

PAGE_AFTER_S = (60.0, 150.0)  # of hurt before the on-call agent arrives

_stage = direct(stage)


class Incident(NamedTuple):
    scene: Scene
    truth: Truth
    topology: str
    unseen: bool = False  # whether it has anything that the train split never shows


class Placement(NamedTuple):
    """One row of each."""

    fault: Table[Fault]
    latitude: Table[Latitude]


def place(form: Form, service: int, seat: Seat | None = None, group: int = NONE) -> Placement:
    """With no seat it is a decoy."""
    fault, latitude = table(Fault, 1), table(Latitude, 1)
    smallest, largest = zip(*(form.levers.get(lever, (0.0, 0.0)) for lever in Lever), strict=True)
    fill(fault, 0, service=service, group=group, seat=seat or Seat.PROCESS, end_s=math.inf)
    array(latitude)[0] = seat is not None, smallest, largest, *form.ramp_s, *form.lead_s
    return Placement(fault, latitude)


def set_scene(system: System, placements: Sequence[Placement], key: int, traffic: float) -> Scene:
    """A healthy world at tick 0, with its faults still to come."""
    world = system.new_world(join(Fault, [placement.fault for placement in placements]))
    _stage(world, join(Latitude, [placement.latitude for placement in placements]), key, traffic)
    return Scene(system, world)


def page(scene: Scene, draws: Draws, latest_s: float) -> bool:
    """Run on until the agent is paged. False if users have not been hurt for long enough by `latest_s`."""
    return scene.advance_until_hurt(int(draws.between(*PAGE_AFTER_S) / TICK_S), latest_s)
