"""Puts a plan's faults into the world, and takes them out again.

The engine is handed only the faults that are on, so a tick costs the same however long the plan is.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from incident_env.aiops.generation import weather
from incident_env.aiops.generation.run import Label, Run, most_pods
from incident_env.aiops.plans.schedule import Injection, Schedule
from incident_env.catalog.mechanism import Given, Seat
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import NONE, TICK_S, Fault
from incident_env.engine.tables import Table, array, duplicate, fill, join, table, table_of
from incident_env.incidents.givens import set_up
from incident_env.incidents.placement import PERIOD_S
from incident_env.world.draws import Draws, key_of
from incident_env.world.scene import Scene, Sight
from incident_env.world.system import Component

QUIRKS = 24  # of each service: over days, it says most of what a fault could make it say
LONGEST_RAMP = 0.25  # of a fault's duration
BLOCK_STEPS = 240

# What a lever leaves behind, and whoever ends the fault clears away.
_RESIDUES = {
    Lever.MEMORY_LEAK: ("leaked_mb",),
    Lever.THREAD_LEAK: ("leaked_threads",),
    Lever.CONNECTION_LEAK: ("leaked_connections",),
    Lever.MESH_THREADS: ("leaked_threads", "unrouted"),
    Lever.DISK_GROWTH: ("filled_disk",),
    Lever.FLUSH: ("coldness",),
}
_KILLERS = (Lever.CRASH, Lever.MEMORY_LEAK, Lever.MEMORY_HELD)


def run_of(schedule: Schedule) -> Run:
    plan, world = schedule.plan, schedule.system.new_world(table(Fault, 0))
    fill(world.clock, 0, key=key_of("plan", plan.topology, plan.seed), traffic=plan.traffic)
    scene = Scene(schedule.system, world, Sight(quirks=QUIRKS))
    doubled = {each.index for fault in schedule.injections for each in _rescaled(fault)}
    prepare = _Injector(scene, schedule).prepare
    steps = math.ceil(plan.duration / TICK_S)
    return Run(scene, int(plan.start.timestamp()), steps, prepare, most_pods(scene, doubled))


def labels_of(schedule: Schedule) -> list[Label]:
    start = int(schedule.plan.start.timestamp())
    return [
        Label(start + int(start_s), target.service.name, target.name, behavior, math.ceil(duration_s))
        for behavior, target, start_s, duration_s, _ in schedule.injections
    ]


class _Injector:
    def __init__(self, scene: Scene, schedule: Schedule) -> None:
        self._scene, self._plan, self._injections = scene, schedule.plan, schedule.injections
        world = scene.world
        self._usual_services, self._usual_calls = (
            array(duplicate(world.services)),
            array(duplicate(world.calls)),
        )
        self._usual_counts = array(world.groups)["count"].copy()
        self._weather = weather.Weather(scene)
        owners = enumerate(array(world.groups)["service"].tolist())
        lasting = (-math.inf, math.inf, 1.0, 0.0)
        alike = [(owner, group, Seat.DEMAND, 0.0, False, owner, NONE, 1.0) for group, owner in owners]
        self._weather_rows = table_of(
            Fault, [(*row, lever, 0.0, *lasting) for lever in weather.LEVERS for row in alike]
        )
        self._on: dict[int, Table[Fault]] = {}
        self._beginning: dict[int, list[int]] = defaultdict(list)
        self._ending: dict[int, list[int]] = defaultdict(list)
        for index, injection in enumerate(self._injections):  # it has every tick that it overlaps
            self._beginning[int(injection.start_s // TICK_S) + 1].append(index)
            self._ending[math.ceil((injection.start_s + injection.duration_s) / TICK_S) + 1].append(index)
        self._hand_over()

    def prepare(self, step: int) -> None:
        if step in self._ending or step in self._beginning:
            for index in self._ending.get(step, ()):
                self._end(index)
            for index in self._beginning.get(step, ()):
                self._begin(index)
            self._hand_over()
        if (row := (step - 1) % BLOCK_STEPS) == 0:
            steps = np.arange(step, step + BLOCK_STEPS)
            self._traffic = weather.traffic(self._plan, self._scene.key, steps)
            self._luck = self._weather.sizes(steps)
        array(self._scene.world.clock)["traffic"] = self._traffic[row]
        array(self._scene.world.faults)["size"][: len(self._weather_rows)] = self._luck[row]

    def _hand_over(self) -> None:
        """The engine lets go only of the levers that its table names."""
        world = self._scene.world
        array(world.groups)["levers"], array(world.calls)["burdened"] = 0.0, NONE
        self._scene.world = world._replace(faults=join(Fault, [self._weather_rows, *self._on.values()]))

    def _begin(self, index: int) -> None:
        injection, world = self._injections[index], self._scene.world
        key = key_of(self._scene.key, injection.behavior, injection.target.name, injection.start_s)
        self._on[index] = table_of(Fault, list(_rows(injection, Draws(key))))
        for component, given in _givens(injection):
            set_up(world, component, given)
        if injection.effect.form.begins_with:
            service = injection.target.service
            edit_spec(world, service.index, Spec.REPLICAS.value, 2.0 * service.spec.replicas)

    def _end(self, index: int) -> None:
        """What another fault still needs is left for that one's end."""
        rows, groups = array(self._on.pop(index)), array(self._scene.world.groups)
        others = {pull for on in self._on.values() for pull in self._pulls(array(on))}
        for lever, group in self._pulls(rows):
            if (lever, group) not in others:
                for stock in _RESIDUES.get(lever, ()):
                    groups[stock][group] = 0.0
                if lever in _KILLERS:
                    start_s = self._usual_services["start_s"][groups["service"][group]]
                    groups["backoff_s"][group] = 0.0
                    groups["starting_s"][group] = min(groups["starting_s"][group], start_s)
        still_altered = {each for on in self._on for each in _altered(self._injections[on])}
        for component in _altered(self._injections[index]):
            if component not in still_altered:
                self._restore(component, resize=component in _rescaled(self._injections[index]))

    def _pulls(self, rows: "np.ndarray[tuple[int], np.dtype[np.void]]") -> Iterator[tuple[Lever, int]]:
        services = self._usual_services
        for lever, host, group in rows[["lever", "host", "group"]].tolist():
            whole = range(services["first_group"][host], services["end_group"][host])
            yield from ((Lever(lever), each) for each in (whole if group == NONE else [group]))

    def _restore(self, component: Component, *, resize: bool) -> None:
        world = self._scene.world
        own = [call for calls in component.dependencies.values() for call in calls]
        for field in ("retries", "timeout_s"):
            array(world.calls)[field][own] = self._usual_calls[field][own]
        for field in ("pool", "threads", "spec") if resize else ("pool", "threads"):
            array(world.services)[field][component.index] = self._usual_services[field][component.index]
        if resize:
            array(world.groups)["count"][component.groups] = self._usual_counts[component.groups]
            array(world.groups)["starting"][component.groups] = 0


def _rows(injection: Injection, draws: Draws) -> Iterator[tuple[object, ...]]:
    """They sit on demand, which no edit of a spec removes."""
    _, (service, pod), start_s, duration_s, (form, (_, peer, call), levers, peer_levers) = injection
    ramp_s = min(draws.between(*form.ramp_s), LONGEST_RAMP * duration_s)
    end_s = start_s + draws.between(*form.lasts_s) if form.lasts_s else math.inf
    period_s = draws.between(*PERIOD_S) if form.comes_and_goes == "always" else 0.0
    seat, times = (Seat.DEMAND, 0.0, False), (start_s, end_s, ramp_s, period_s)
    group = NONE if pod is None else service.groups.start + pod
    for lever, size in levers.items():
        yield service.index, group, *seat, service.index, NONE, 1.0, lever, size, *times
    if peer and form.peer:
        request_size = draws.between(*form.peer.request_size)
        for lever, size in peer_levers.items():
            yield service.index, NONE, *seat, peer.index, call, request_size, lever, size, *times


def _givens(injection: Injection) -> list[tuple[Component, Given]]:
    """The weaknesses that an outage needs. They last as long as it does, or they would feed other faults."""
    form, (service, peer, _) = injection.effect[:2]
    pairs = ((service, form.given), (peer, form.peer and form.peer.given))
    return [(component, given) for component, given in pairs if component and given]


def _rescaled(injection: Injection) -> list[Component]:
    scaled = [injection.target.service] if injection.effect.form.begins_with else []
    return scaled + [component for component, given in _givens(injection) if given.autoscaled]


def _altered(injection: Injection) -> list[Component]:
    return [component for component, _ in _givens(injection)] + _rescaled(injection)
