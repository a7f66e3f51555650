"""A task and a key become a world that is hurting its users, and the truth about it."""

import math
from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Levers, Seat
from incident_env.catalog.task import Task
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.jit import announce_first_compile, direct
from incident_env.engine.state import NONE, TICK_S, Fault
from incident_env.engine.tables import array, fill, select, table
from incident_env.errors import InputError
from incident_env.incidents.draws import Draws
from incident_env.incidents.scene import Scene
from incident_env.incidents.staging import Latitude, stage
from incident_env.incidents.system import Component, System
from incident_env.rules.truth import Cause, Truth

PAGE_AFTER_S = (60.0, 150.0)  # of hurt before the on-call agent arrives
LATEST_PAGE_S = 3600.0

_TRIAL_S, _LASTING_TICKS = 600.0, 4
_draw = direct(stage)


class Incident(NamedTuple):
    scene: Scene
    truth: Truth


class Scenario:
    """All that the incidents of one task have in common."""

    def __init__(self, catalog: Catalog, task: Task) -> None:
        announce_first_compile()
        self.task = task
        self._catalog = catalog
        canaries = tuple(cause.service for cause in task.causes if cause.canary)
        self._system = System(catalog, catalog.topology(task.topology), canaries)
        self._truth = table(Cause, len(task.causes))
        # The faults that an incident may have: its causes, then each decoy at each of its places.
        count = len(task.causes) + sum(len(decoy.among) for decoy in task.decoys)
        self._faults, self._latitudes = table(Fault, count), table(Latitude, count)
        for index, cause in enumerate(task.causes):
            component = self._system.components[cause.service]
            self._place(index, component, cause.fault_type, cause.seat, cause.levers)
            if cause.canary:
                fill(self._faults, index, group=component.groups.stop - 1)
            fault_type = task.family.fault_types.index(cause.fault_type)
            array(self._truth)[index] = index, component.index, fault_type, cause.confirm_by_query
        self._decoy_rows: list[range] = []
        first = len(task.causes)
        for decoy in task.decoys:
            self._decoy_rows.append(range(first, first + len(decoy.among)))
            for index, name in enumerate(decoy.among, first):
                self._place(index, self._system.components[name], decoy.fault_type, Seat.PROCESS, {})
            first += len(decoy.among)
        self._check_health()

    def stage(self, key: int) -> Incident:
        """A healthy world at tick 0, with its faults still to come."""
        return self._stage(key, Draws(key))

    def start(self, key: int) -> Incident:
        """The incident as it stands when the agent is paged."""
        draws = Draws(key)
        incident = self._stage(key, draws)
        if not incident.scene.advance_until_hurt(int(draws.between(*PAGE_AFTER_S) / TICK_S), LATEST_PAGE_S):
            raise InputError(
                f"the causes of task '{self.task.id}' hurt no user within an hour; make them larger"
            )
        return incident

    def _stage(self, key: int, draws: Draws) -> Incident:
        rows = [*range(len(self._truth)), *map(draws.choice, self._decoy_rows)]
        world = self._system.new_world(select(self._faults, rows))
        _draw(world, select(self._latitudes, rows), key, draws.between(*self.task.traffic))
        return Incident(Scene(self._system, world), self._truth)

    def _check_health(self) -> None:
        """Nobody could mend an incident whose users are hurt without its causes."""
        for decoys in ([], *([row] for rows in self._decoy_rows for row in rows)):
            world = self._system.new_world(select(self._faults, decoys))
            _draw(world, select(self._latitudes, decoys), 0, self.task.traffic[1])
            if Scene(self._system, world).advance_until_hurt(_LASTING_TICKS, _TRIAL_S):
                culprit = (
                    "a decoy hurts" if decoys else f"topology '{self.task.topology}' is overloaded, and hurts"
                )
                raise InputError(f"in task '{self.task.id}', {culprit} users without any cause")

    def _place(self, index: int, component: Component, fault_type: str, seat: Seat, sizes: Levers) -> None:
        form = self._catalog.mechanism(fault_type).form(component.spec.kind)
        assert form, "the loader has checked this"
        smallest, largest = zip(
            *((form.levers | sizes).get(lever, (0.0, 0.0)) for lever in Lever), strict=True
        )
        fill(self._faults, index, service=component.index, group=NONE, seat=seat, end_s=math.inf)
        array(self._latitudes)[index] = (
            index < len(self._truth),
            smallest,
            largest,
            *form.ramp_s,
            *form.lead_s,
        )


@lru_cache(maxsize=256)
def scenario_of(catalog: Catalog, task_id: str) -> Scenario:
    return Scenario(catalog, catalog.task(task_id))
