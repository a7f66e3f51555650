"""Runs a plan: puts its faults into the world, and takes them out again.

The engine is handed only the faults that are on, and its frames go round one ring. So neither a tick's cost
nor the memory depends on how long the plan is.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from incident_env.aiops.generation.nodes import is_a_neighbours, is_of_a_node, nodes_of, place_pods
from incident_env.aiops.generation.run import Label, Run
from incident_env.aiops.plans.schedule import Injection, Schedule
from incident_env.catalog.conditions import Condition
from incident_env.catalog.mechanism import Given, Seat
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.frames import Frames
from incident_env.engine.history import History
from incident_env.engine.jit import direct
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import NONE, TICK_S, Fault, World
from incident_env.engine.tables import Table, array, duplicate, fill, join, table, table_of
from incident_env.engine.tick import advance
from incident_env.incidents.givens import set_up
from incident_env.incidents.placement import PERIOD_S
from incident_env.world.draws import Draws, key_of
from incident_env.world.scene import Stretch
from incident_env.world.simulation import Simulation, isolated
from incident_env.world.system import Component, System
from incident_env.world.wear import date_pods, wear_in

QUIRKS = 1.5  # chronic conditions of a healthy service, on average
LONGEST_RAMP = 0.25  # of a fault's duration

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

_advance = direct(advance)


def run_of(schedule: Schedule, last_tick: int) -> Run:
    system, world = schedule.system, healthy_world(schedule)
    doubled = {each for fault in schedule.injections for each in _rescaled(fault)}
    most_pods = []
    for each in system.by_index:
        replicas, scaler = each.spec.replicas, each.spec.autoscaler
        most_pods.append(max(replicas * (1 + (each in doubled)), scaler.max if scaler else 0))
        world = _with_spare_group(world, each) if most_pods[-1] > replicas and each.spec.started else world
    wear(world, system)
    place_pods(world, schedule.injections)
    simulation = Simulation(system, world)
    return Run(simulation.scene, _Injector(simulation, schedule.injections, last_tick).stretches, most_pods)


def healthy_world(schedule: Schedule) -> World:
    plan, world = schedule.plan, schedule.system.new_world(table(Fault, 0))
    key = key_of("plan", plan.topology, plan.seed)
    fill(world.clock, 0, key=key, traffic=schedule.traffic, daily_swing=plan.daily_swing)
    fill(world.clock, 0, start_unix_s=int(plan.start.timestamp()))
    return world


def wear(world: World, system: System) -> None:
    wear_in(world, system.key, QUIRKS)
    date_pods(world)


def _with_spare_group(world: World, component: Component) -> World:
    """For the pods that scaling adds. They would otherwise share the faults of the service's last pod."""
    end = array(world.services)["end_group"][component.index].item()
    array(world.groups)["count"][end - 1] += 1
    world, _ = isolated(world, component.index, component.spec.replicas)
    array(world.groups)["count"][end] = 0
    return world


def labels_of(schedule: Schedule) -> list[Label]:
    start = int(schedule.plan.start.timestamp())
    return [
        Label(start + int(start_s), target.service.name, target.name, behavior, math.ceil(duration_s))
        for behavior, target, start_s, duration_s, *_ in schedule.injections
    ]


class _Injector:
    def __init__(self, simulation: Simulation, injections: list[Injection], last_tick: int) -> None:
        self._scene, self._world = simulation.scene, simulation.world
        self._injections, self._last_tick = injections, last_tick
        self._usual_services = array(duplicate(self._world.services))
        self._usual_calls = array(duplicate(self._world.calls))
        self._on: dict[int, Table[Fault]] = {}
        self._beginning: dict[int, list[int]] = defaultdict(list)
        self._ending: dict[int, list[int]] = defaultdict(list)
        self._rewiring: set[int] = set()
        for index, injection in enumerate(injections):  # It has every tick that it overlaps.
            first = int(injection.start_s // TICK_S) + 1
            end = math.ceil((injection.start_s + injection.duration_s) / TICK_S) + 1
            self._beginning[first].append(index)
            self._ending[end].append(index)
            self._rewiring |= {first, end} if _givens(injection) else set()

    def stretches(self, longest: int) -> Iterator[Stretch]:
        """Telemetry reads the wiring as it is now, so a stretch ends before a fault changes that."""
        frames, first = History(self._world, longest - 1).frames, 1
        for tick in range(1, self._last_tick + 1):
            self._play(tick, frames)
            if tick == self._last_tick or (tick + 1) % longest == 0 or tick + 1 in self._rewiring:
                yield Stretch(frames, range(first, tick + 1))
                first = tick + 1

    def _play(self, tick: int, frames: Frames) -> None:
        if tick in self._ending or tick in self._beginning:
            for index in self._ending.get(tick, ()):
                self._end(index)
            for index in self._beginning.get(tick, ()):
                self._begin(index)
            self._hand_over()
        _advance(self._world, 1, frames)

    def _hand_over(self) -> None:
        """The engine lets go only of the levers that its table names."""
        world = self._world
        array(world.groups)["levers"], array(world.groups)["pulled"] = 0.0, False
        array(world.calls)["burdened"] = array(world.services)["burdened_operation"] = NONE
        self._world = world._replace(faults=join(Fault, [*self._on.values()]))
        self._cut_calls()

    def _cut_calls(self) -> None:
        """Each cut takes its share of what the others have left."""
        calls, services = array(self._world.calls), array(self._world.services)
        calls["lost"] = calls["hung"] = calls["lost_as"] = calls["lost_by"] = services["unreached"] = 0
        for injection in (self._injections[index] for index in self._on):
            for call, share, noticed_as, callers in injection.effect.cuts:
                if call == NONE:
                    service = services[injection.target.service.index]
                    service["unreached"] += share * (1.0 - service["unreached"])
                    continue
                row, way = calls[call], "hung" if noticed_as is Condition.CALL_TIMEOUT else "lost"
                row[way] += share * (1.0 - row["lost"] - row["hung"])
                row["lost_as"], row["lost_by"] = noticed_as, row["lost_by"] | callers

    def _begin(self, index: int) -> None:
        injection = self._injections[index]
        key = key_of(self._scene.key, injection.behavior, injection.target.name, injection.start_s)
        self._on[index] = table_of(Fault, list(_rows(self._world, injection, Draws(key))))
        for component, given in _givens(injection):
            set_up(self._world, component, given)
        if injection.effect.form.begins_with:
            service = injection.target.service
            edit_spec(self._world, service.index, Spec.REPLICAS.value, 2.0 * service.spec.replicas)

    def _end(self, index: int) -> None:
        """What another fault still needs is left for that one's end."""
        rows, groups = self._on.pop(index), array(self._world.groups)
        others = {pull for on in self._on.values() for pull in self._pulls(on)}
        for lever, group in self._pulls(rows):
            if (lever, group) not in others:
                for stock in _RESIDUES.get(lever, ()):
                    groups[stock][group] = 0.0
                if lever in _KILLERS:
                    start_s = self._usual_services["start_s"][groups["service"][group]]
                    groups["backoff_s"][group] = 0.0
                    groups["starting_s"][group] = min(groups["starting_s"][group], start_s + 1.0)
        still_altered = {each for on in self._on for each in _altered(self._injections[on])}
        for component in _altered(self._injections[index]):
            if component not in still_altered:
                self._restore(component, resize=component in _rescaled(self._injections[index]))

    def _pulls(self, rows: Table[Fault]) -> Iterator[tuple[Lever, int]]:
        """Each lever with each group that it acts on. The pod in a slot has the group in that place."""
        services = self._usual_services
        for lever, host, service, slot in array(rows)[["lever", "host", "service", "slot"]].tolist():
            whole = range(services["first_group"][host], services["end_group"][host])
            struck = whole if slot == NONE or host != service else [whole[slot]]
            yield from ((Lever(lever), group) for group in struck)

    def _restore(self, component: Component, *, resize: bool) -> None:
        world, usual = self._world, self._usual_services[component.index]
        own = [call for calls in component.dependencies.values() for call in calls]
        for field in ("retries", "timeout_s"):
            array(world.calls)[field][own] = self._usual_calls[field][own]
        for field in ("pool", "threads", "spec") if resize else ("pool", "threads"):
            array(world.services)[field][component.index] = usual[field]
        if resize:
            edit_spec(world, component.index, Spec.REPLICAS.value, float(usual["spec"][Spec.REPLICAS]))


def _rows(world: World, injection: Injection, draws: Draws) -> Iterator[tuple[object, ...]]:
    _, (service, pod), start_s, duration_s, (form, (_, peer, call), levers, peer_levers, _), _ = injection
    ramp_s = min(draws.between(*form.ramp_s), LONGEST_RAMP * duration_s)
    end_s = start_s + draws.between(*form.lasts_s) if form.lasts_s else math.inf
    period_s = draws.between(*PERIOD_S) if form.comes_and_goes == "always" else 0.0
    nodes, times = nodes_of(world, injection.target), (start_s, end_s, ramp_s, period_s)
    place = service.index, NONE if pod is None else pod
    # No edit removes demand. On an offset, a crash blames its message.
    seat = Seat.OFFSET if Seat.OFFSET in form.seats else Seat.DEMAND
    own = (nodes[0], Seat.NODE) if nodes and is_of_a_node(injection) else (NONE, seat)
    for lever, size in levers.items():
        yield *place, *own, 0.0, False, service.index, NONE, 1.0, lever, size, *times
    if peer and form.peer:
        request_size = draws.between(*form.peer.request_size)
        for node, (lever, size) in product(
            nodes if is_a_neighbours(injection) else [NONE], peer_levers.items()
        ):
            yield *place, node, seat, 0.0, False, peer.index, call, request_size, lever, size, *times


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
