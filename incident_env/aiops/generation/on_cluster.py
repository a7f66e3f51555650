"""Runs a plan of Kubernetes faults: each is a change to a cluster, and ends with its first repair."""

import math
import warnings

from incident_env.aiops.generation.injector import healthy_world, wear
from incident_env.aiops.generation.run import Run, replay
from incident_env.aiops.plans import PlanWarning
from incident_env.aiops.plans.schedule import Injection, Schedule
from incident_env.aiops.plans.times import spelled
from incident_env.engine.state import TICK_S
from incident_env.errors import InputError
from incident_env.kube import loop
from incident_env.kube.api.status import ApiError
from incident_env.kube.cluster import Cluster
from incident_env.kube.site.founding import found
from incident_env.raw.changes import Change
from incident_env.raw.facts import NoPlace
from incident_env.raw.incident import hurt_ticks
from incident_env.raw.steps import RawStep
from incident_env.shell.inside.containers import run_in_container
from incident_env.shell.session import Session
from incident_env.world.draws import Draws, key_of
from incident_env.world.driver import Driver
from incident_env.world.simulation import Simulation


def run_on_cluster(schedule: Schedule, last_tick: int) -> Run:
    """A step or a repair that waits holds up those that are due meanwhile."""
    wear(world := healthy_world(schedule), schedule.system)
    cluster = found(Driver(Simulation(schedule.system, world)), run_in_container, production=True)
    injections, repairs = schedule.injections, dict[int, str]()
    beginnings = [(int(each.start_s // TICK_S), True, index) for index, each in enumerate(injections)]
    ends = [
        (math.ceil((each.start_s + each.duration_s) / TICK_S), False, index)
        for index, each in enumerate(injections)
    ]
    for tick, begins, index in sorted(beginnings + ends):
        if tick >= last_tick:
            break
        loop.advance(cluster, tick - cluster.scene.tick)
        if begins:
            repairs[index] = _begin(cluster, injections[index])
        else:
            _end(cluster, injections[index], repairs.pop(index))
    loop.advance(cluster, last_tick - cluster.scene.tick)
    return replay(cluster.scene, range(1, last_tick + 1))


def _begin(cluster: Cluster, injection: Injection) -> str:
    """Returns the command that mends it."""
    assert injection.change
    _, variant, place = injection.change
    try:
        change = Change(cluster, variant, place, Draws(key_of(cluster.scene.key, _named(injection))))
        change.make()
    except (NoPlace, ApiError) as error:
        raise InputError(f"{_named(injection)} cannot be made: {error}") from None
    return str(change.repairs[0])


def _end(cluster: Cluster, injection: Injection, repair: str) -> None:
    """An agent's incident is drawn again if it is a dud. A plan gets what it asked for, and is told."""
    if not hurt_ticks(cluster):
        warnings.warn(f"{_named(injection)} was not hurting users at its end", PlanWarning, stacklevel=1)
    if Session().run(repair, RawStep(cluster)).status:
        raise InputError(f"the repair of {_named(injection)} failed: does another fault overlap it?")


def _named(injection: Injection) -> str:
    assert injection.change
    name = f"{injection.behavior}.{injection.change.name}"
    return f"{name} in {injection.target.name} at {spelled(injection.start_s)}"
