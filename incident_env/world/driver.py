"""A simulation whose pods a cluster starts and stops. Each pod has a group of its own."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from incident_env.catalog.conditions import CONDITIONS, Condition
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.driven import Sign, driven_tick
from incident_env.engine.jit import direct
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import ANY_SLOT, BY_THE_OPERATOR, NONE, TICK_S, Exit, Fault, Group
from incident_env.engine.tables import Vector, array, duplicate, from_bytes, join, table_of
from incident_env.world.inputs import Pull, Report, Route, Use
from incident_env.world.scene import Scene
from incident_env.world.simulation import Simulation
from incident_env.world.tenancy import Pod, Tenancy

_STARTED_WITH = slice(Spec.PROCESS, Spec.MEMORY_MB + 1)
_IN_A_PROCESS = ("leaked_mb", "leaked_threads", "leaked_connections", "memory", "uptime_s", "unrouted")
_NOTES = {Spec.REVISION: "release_note", Spec.CONFIG: "config_note"}

_driven_tick, _edit_spec = direct(driven_tick), direct(edit_spec)


class Driver:
    def __init__(self, simulation: Simulation, *, shares_luck: bool = False) -> None:
        """From now on the engine restarts no pod. With `shares_luck`, a service's pods fare alike."""
        self._shares_luck = shares_luck
        self.simulation, world = simulation, simulation.world
        self.losses: list[Vector] = []  # for each tick, the requests that were harmed at each operation
        self.own_faults = duplicate(world.faults)
        faults = array(self.own_faults)
        # A pod's slot no longer tells its node or its release. A fault in one process stays with it.
        faults["slot"][(faults["slot"] != NONE) & (faults["seat"] != Spec.PROCESS)] = ANY_SLOT
        simulation.world = world._replace(faults=self.own_faults)
        simulation.scene.tenancy = Tenancy(simulation.scene.tick)
        self._generation = int(array(world.groups)["generation"].max())
        self._noted: list[
            tuple[int, int, str, float]
        ] = []  # for the next frame: a service, a slot and a field
        self._part_pods()

    @property
    def scene(self) -> Scene:
        return self.simulation.scene

    def fork(self) -> "Driver":
        """A copy to play ahead, which keeps no history."""
        twin = copy(self)
        twin.simulation, twin.losses, twin._noted = self.simulation.fork(), [], self._noted.copy()
        twin._patience_s, twin._signs = self._patience_s.copy(), self._signs.copy()
        return twin

    def seat(self, pod: Pod, node: int) -> int:
        service, self._generation = pod.component.index, self._generation + 1
        if 0 not in (counts := self._own(service)["count"].tolist()):
            self._add_slots(service)
        slot = [*counts, 0].index(0)
        own, index = self._own(service), self._first[service] + slot
        row = own[slot]
        row["count"] = row["starting"] = 1
        row["starting_s"], row["node"], row["born_s"] = math.inf, node, pod.created_s
        row["generation"], row["weight"], row["backoff_s"] = self._generation, 0.0, 0.0
        row["restarts"] = row["old_restarts"] = row["last_exit"] = 0
        self.set_running(service, slot, False)  # A spare slot began as a copy of a pod.
        for field in ("filled_disk", "kept_disk"):
            row[field] = max(own[field].tolist())
        running = row["running"]
        running[Spec.REVISION], running[Spec.CPU_CORES] = pod.revision, pod.cores
        running[Spec.MEMORY_MB] = pod.memory_mb
        self._patience_s[index], self._signs[index] = math.inf, 0
        self._tenancy.move_in(pod._replace(slot=slot))
        return slot

    def vacate(self, service: int, slot: int, at_s: float) -> None:
        self.set_running(service, slot, False)
        own = self._own(service)
        row, pods = own[slot], sum(own["count"].tolist())
        row["count"], row["starting"], row["node"] = 0, 0, NONE
        row["running"][_STARTED_WITH] = self._services["spec"][service, _STARTED_WITH]
        self._tenancy.move_out(service, slot, at_s)
        self._noted = [each for each in self._noted if each[:2] != (service, slot)]
        for fault in array(self.own_faults):  # A store gets back the connections that the pod held.
            if fault["service"] == service and fault["call"] != NONE:
                self._own(fault["host"])["leaked_threads"] *= 1.0 - 1.0 / min(pods, self._replicas(service))

    def renew(self, service: int, slot: int) -> None:
        """Its process is as new as that of a new pod, so a fault that lived in the old one is gone."""
        self._generation += 1
        self._own(service)[slot]["generation"] = self._generation

    def launch(self, service: int, slot: int, at_s: float, started: Mapping[Spec, float]) -> None:
        row = self._own(service)[slot]
        for field, value in started.items():
            row["running"][field] = value
        if row["restarts"]:
            self._noted.append((service, slot, "launched_s", max(at_s - self.scene.now_s, 0.5)))

    def set_running(self, service: int, slot: int, running: bool) -> None:
        row = self._own(service)[slot]
        row["starting"], row["starting_s"] = (0, 0.0) if running else (1, math.inf)
        if not running:
            for field in _IN_A_PROCESS:
                row[field] = 0.0
            row["coldness"] = 1.0
        if self._services["queue_limit"][service]:
            self._share_backlog(service)
        elif not running:
            row["backlog"] = 0.0

    def note_death(self, service: int, slot: int, last_words: Condition) -> None:
        row = self._own(service)[slot]
        row["restarts"] += 1
        row["last_exit"] = Exit.OUT_OF_MEMORY if last_words is Condition.OUT_OF_MEMORY else Exit.ERROR
        self._noted.append((service, slot, "died_with", last_words.value))

    def set_patience(self, service: int, slot: int, timeout_s: float) -> None:
        self._patience_s[self._first[service] + slot] = timeout_s

    def set_weights(self, service: int, weights: Mapping[int, float], unreached: float) -> None:
        own = self._own(service)
        own["weight"] = [weights.get(slot, 0.0) for slot in range(len(own))] if weights else 1.0
        self._services["unreached"][service] = unreached

    def set_route(self, call: int, route: Route) -> None:
        row = array(self.simulation.world.calls)[call]
        for field, value in zip(Route._fields, route, strict=True):
            row[field] = value

    def set_sizes(self, service: int, threads: float, pool: float) -> None:
        self._services["threads"][service], self._services["pool"][service] = threads, pool

    def set_spec(self, service: int, field: Spec, value: float) -> None:
        if self._services["spec"].item(service, field) == value:
            return
        if field > Spec.REPLICAS:  # These take effect on running pods.
            _edit_spec(self.simulation.world, service, field.value, float(value))
            return
        row = self._services[service]
        row["spec"][field], row["edited_s"][field] = value, self.scene.now_s
        if field in _NOTES:
            row[_NOTES[field]] = BY_THE_OPERATOR
        own = self._own(service)
        own["running"][own["count"] == 0, field] = value

    def set_pulls(self, pulls: Sequence[Pull]) -> None:
        world = self.simulation.world
        imposed = table_of(Fault, [self._fault_of(pull) for pull in pulls])
        self.simulation.world = world._replace(faults=join(Fault, [self.own_faults, imposed]))
        # The engine only lets go of the levers of faults that it still has.
        array(world.groups)["levers"], array(world.groups)["pulled"] = 0.0, False
        array(world.calls)["burdened"] = self._services["burdened_operation"] = NONE

    def use(self, service: int, slot: int) -> Use:
        row = self._own(service)[slot]
        limits = row["running"]
        return Use(float(row["cpu"] * limits[Spec.CPU_CORES]), float(row["memory"] * limits[Spec.MEMORY_MB]))

    def backlog(self, service: int) -> float:
        return float(self._own(service)["backlog"].sum())

    def drop_backlog(self, service: int) -> None:
        self._own(service)["backlog"] = 0.0

    def tick(self) -> list[Report]:
        world, history, before = self.simulation.world, self.simulation.history, self._signs.copy()
        history.reserve(self.scene.tick + 1)
        self.losses.append(losses := np.empty(len(world.operations)))
        changed = _driven_tick(
            world, history.frames, self._patience_s, self._signs, losses, self._shares_luck
        )
        frames = array(history.frames.groups)
        for service, slot, field, value in self._noted:
            frames[field][self.scene.tick % len(frames), self._first[service] + slot] = value
        self._noted.clear()
        return (
            [self._report(index) for index in np.flatnonzero(self._signs != before).tolist()]
            if changed
            else []
        )

    @property
    def _services(self) -> Any:
        return array(self.simulation.world.services)

    @property
    def _tenancy(self) -> Tenancy:
        assert self.scene.tenancy
        return self.scene.tenancy

    def _own(self, service: int) -> Any:
        return array(self.simulation.world.groups)[self._first[service] : self._first[service + 1]]

    def _replicas(self, service: int) -> float:
        return max(float(self._services["spec"][service, Spec.REPLICAS]), 1.0)

    def _report(self, index: int) -> Report:
        row, signs = array(self.simulation.world.groups)[index], self._signs[index]
        last_words = CONDITIONS[row["died_with"]] if signs & Sign.DIED else None
        slow, node_down = bool(signs & Sign.SLOW), bool(signs & Sign.NODE_DOWN)
        return Report(int(row["service"]), int(row["first_slot"]), last_words, slow, node_down)

    def _share_backlog(self, service: int) -> None:
        """A queue belongs to the pods that read it. While none does, the first slot holds it."""
        own = self._own(service)
        readers = own["count"] - own["starting"]
        readers[0] += not readers.any()
        own["backlog"] = own["backlog"].sum() * readers / readers.sum()

    def _fault_of(self, pull: Pull) -> tuple[Any, ...]:
        source = (
            pull.service if pull.call == NONE else self.scene.system.links[pull.call].caller.component.index
        )
        where = source, pull.slot, NONE, Spec.REPLICAS, 0.0, False, pull.service, pull.call
        return (
            *where,
            1.0,
            pull.lever,
            pull.size,
            pull.since_s - 1e-6,
            pull.until_s,
            pull.ramp_s or TICK_S / 1e6,
            0.0,
        )

    def _part_pods(self) -> None:
        """Give each pod a group, and each service a spare one for the first pod of a rollout."""
        groups, services = array(self.simulation.world.groups), self._services
        firsts, counts = groups["first_slot"].tolist(), groups["count"].tolist()
        parents: list[int] = []
        layout: list[int] = []
        slots: list[int] = []
        for first, end in zip(services["first_group"].tolist(), services["end_group"].tolist(), strict=True):
            starts = firsts[first:end]
            for parent, stop in enumerate([*starts[1:], starts[-1] + counts[end - 1] + 1], first):
                held = range(firsts[parent], stop)
                parents += [parent] * len(held)
                layout += [parent] + [NONE] * (len(held) - 1)
                slots += held
        rows = self._regroup(parents, layout, slots)
        place = np.array(slots) - groups["first_slot"][parents]
        pods = rows["count"].copy()
        rows["starting"] = (pods - rows["starting"] <= place) & (place < pods)
        rows["count"], rows["added"] = place < pods, 0
        rows["backlog"] *= np.where(pods > 0, rows["count"] / np.maximum(pods, 1), place == 0)
        rows["starting_s"] = np.where(rows["starting"], math.inf, 0.0)
        rows["old_restarts"] *= rows["first_slot"] == 0
        empty = rows["count"] == 0
        rows["node"][empty] = NONE
        rows["running"][empty] = services["spec"][rows["service"][empty]]
        self._patience_s, self._signs = np.full(len(rows), math.inf), np.zeros(len(rows), np.int8)

    def adopt(self, pod: Pod, node: int) -> None:
        """Say which pod it is that had a slot when the cluster took over."""
        array(self.simulation.world.groups)["node"][self._first[pod.component.index] + pod.slot] = node
        self._tenancy.move_in(pod)

    def _add_slots(self, service: int) -> None:
        """Twice as many, since each time costs a copy of the history."""
        first, end, total = self._first[service], self._first[service + 1], self._first[-1]
        added, slots = end - first, array(self.simulation.world.groups)["first_slot"].tolist()
        parents = [*range(end), *[end - 1] * added, *range(end, total)]
        layout = [*range(end), *[NONE] * added, *range(end, total)]
        rows = self._regroup(parents, layout, [*slots[:end], *range(added, 2 * added), *slots[end:]])
        new = rows[end : end + added]
        for field in ("count", "starting", "backlog", *_IN_A_PROCESS):
            new[field] = 0
        new["node"], new["coldness"], new["running"] = NONE, 1.0, self._services["spec"][service]
        self._patience_s, self._signs = self._patience_s[parents], self._signs[parents]
        self._signs[end : end + added] = 0

    def _regroup(self, parents: list[int], layout: list[int], slots: list[int]) -> Any:
        """Each new group begins as a copy of its parent."""
        source = array(self.simulation.world.groups)
        groups = from_bytes(Group, source.view(f"V{source.itemsize}")[parents].tobytes())
        rows = array(groups)
        rows["first_slot"] = slots
        self._first: list[int] = [*np.flatnonzero(rows["first_slot"] == 0).tolist(), len(rows)]
        self._services["first_group"], self._services["end_group"] = self._first[:-1], self._first[1:]
        self.simulation.regroup(groups, layout)
        return rows
