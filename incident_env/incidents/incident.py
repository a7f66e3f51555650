"""A task and a key become a world that is hurting its users, and the truth about it."""

import math
from typing import NamedTuple

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Form, Levers, Seat
from incident_env.catalog.task import Task
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.jit import announce_first_compile
from incident_env.engine.state import NONE, TICK_S, World
from incident_env.engine.tables import array, table
from incident_env.errors import InputError
from incident_env.incidents.draws import Draws
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component, system_of
from incident_env.rules.truth import Cause, Truth

ONSET_S = (60.0, 150.0)  # of health before a cause starts
PAGE_AFTER_S = (60.0, 150.0)  # of hurt before the on-call agent arrives
LATEST_PAGE_S = 3600.0
INNOCENT_LEAD_S = (15.0, 1500.0)  # from a release that does no harm to the onset
OLD_RELEASE_S = (2 * 86_400.0, 30 * 86_400.0)
INNOCENT_RELEASES = 0.3  # share of the other services that have one


class Incident(NamedTuple):
    scene: Scene
    truth: Truth


def start_incident(catalog: Catalog, task: Task, key: int) -> Incident:
    """Run the incident up to the moment when the agent is paged."""
    incident = stage_incident(catalog, task, key)
    scene = incident.scene
    patience = int(Draws(key, 1).between(*PAGE_AFTER_S) / TICK_S)
    while missing := patience - scene.hurt_ticks:
        if scene.now_s > LATEST_PAGE_S:
            raise InputError(f"the causes of task '{task.id}' hurt no user within an hour; make them larger")
        scene.advance(missing)
    return incident


def stage_incident(catalog: Catalog, task: Task, key: int) -> Incident:
    """A healthy world at tick 0, with its faults still to come."""
    announce_first_compile()
    draws = Draws(key)
    system = system_of(catalog, task.topology, tuple(cause.service for cause in task.causes if cause.canary))
    world = system.new_world(len(task.causes) + len(task.decoys))
    clock = array(world.clock)
    clock["key"], clock["traffic"] = key, draws.between(*task.traffic)
    onset_s = draws.between(*ONSET_S)

    truth = table(Cause, len(task.causes))
    for index, cause in enumerate(task.causes):
        component = system.components[cause.service]
        form = _form(catalog, cause.fault_type, component)
        group = component.groups.stop - 1 if cause.canary else NONE
        _place(world, index, component, group, cause.seat, form, cause.levers, onset_s, draws)
        fault_type = task.family.fault_types.index(cause.fault_type)
        if cause.seat == Seat.REVISION:
            _release(world, component, onset_s - draws.between(*form.lead_s), recent=True)
        array(truth)[index] = index, component.index, fault_type, cause.confirm_by_query
    for index, decoy in enumerate(task.decoys, len(task.causes)):
        component = system.components[draws.choice(decoy.among)]
        form = _form(catalog, decoy.fault_type, component)
        _place(world, index, component, NONE, Seat.PROCESS, form, {}, draws.between(0.0, onset_s), draws)

    seats = {cause.service: cause.seat for cause in task.causes}
    for name, component in system.components.items():
        if seats.get(name) != Seat.REVISION:
            recent = name not in seats and draws.share() < INNOCENT_RELEASES
            lead_s = draws.between(*INNOCENT_LEAD_S if recent else OLD_RELEASE_S)
            _release(world, component, onset_s - lead_s, recent=recent)
    return Incident(Scene(system, world), truth)


def _form(catalog: Catalog, fault_type: str, component: Component) -> Form:
    form = catalog.mechanism(fault_type).form(component.spec.kind)
    assert form, "the loader has checked this"
    return form


def _place(
    world: World,
    index: int,
    component: Component,
    group: int,
    seat: Seat,
    form: Form,
    levers: Levers,
    start_s: float,
    draws: Draws,
) -> None:
    sizes = [0.0] * len(Lever)
    for lever, size in (form.levers | levers).items():
        sizes[lever] = draws.between(*size)
    in_use = 1.0 if seat == Seat.REVISION else 0.0
    ramp_s = draws.between(*form.ramp_s)
    array(world.faults)[index] = component.index, group, seat, in_use, start_s, math.inf, ramp_s, sizes


def _release(world: World, component: Component, at_s: float, *, recent: bool) -> None:
    """A recent release is revision 1, and can be rolled back. It runs on the service's last group."""
    services = array(world.services)
    services["edited_s"][component.index, Spec.REVISION] = at_s
    if recent:
        services["spec"][component.index, Spec.REVISION] = 1.0
        array(world.groups)["running"][component.groups.stop - 1, Spec.REVISION] = 1.0
