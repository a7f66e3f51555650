"""The grader of an assisted task once its cluster is open.

The compiled rules still say what a remedy earns, by making it in a copy of the world. In the world itself the
remedy is a write, and time passes through the cluster.
"""

import math
from collections.abc import Sequence

import numpy as np

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import ring_for
from incident_env.engine.jit import direct
from incident_env.engine.state import TICK_S, World
from incident_env.engine.tables import Table, array, fill, table_of
from incident_env.episode.grader import Grade, Grader, grade, play_step
from incident_env.episode.records import Result
from incident_env.episode.writes_as_moves import Writes
from incident_env.kube import loop
from incident_env.kube.cluster import Cluster, Disturbance
from incident_env.kube.remedies import carry_out
from incident_env.kube.site.founding import found
from incident_env.rules.moves import LOOK_TICKS, REMEDY_TICKS, Move, Verb
from incident_env.rules.recovery import DRAINED_TICK, FIRST_TICK, LAST_TICK, causes_left
from incident_env.shell.inside.containers import run_in_container
from incident_env.world.driver import Driver
from incident_env.world.past import bytes_of, world_from

CUT_OFF = 0.5  # share of a call's attempts that never arrive, from which its callee counts as switched off

_causes_left = direct(causes_left)
_NO_MOVES = table_of(Move, [])


class ClusterGrader(Grader):
    def __init__(self, earlier: Grader, *, observe_only: bool) -> None:
        vars(self).update(vars(earlier))
        self._driver = Driver(self._simulation, shares_luck=True)
        self.cluster = found(self._driver, run_in_container, observe_only=observe_only)
        self._founded_s = self.cluster.now_s
        self._late: list[Disturbance] = []  # that came while time passed, and have not been graded

    def snapshot(self, driver: Driver | None = None) -> World:
        driver = driver or self._driver
        return world_from(bytes_of(driver.simulation.world), driver.own_faults)

    def let_pass(self, ticks: int) -> None:
        for _ in range(ticks):
            self._late += _tick(self.cluster)

    def play_one(self, move: Move) -> Grade:
        if move.verb == Verb.DECLARE:
            self._grade_late()
            return self._play_in(self._left_alone(), table_of(Move, [move]), True)
        return self.play([move])

    def play(self, moves: Sequence[Move], *, last: bool = True, reworded: bool = False) -> Grade:
        """Either one change or wait, or else looks."""
        self._grade_late()
        if not (moves and moves[0].verb in (Verb.CHANGE, Verb.WAIT)):
            if not array(self.ledger.sheet)["step_is_open"].item():
                self._play_in(self._simulation.world, _NO_MOVES, False)
            if self.cluster.scene.tick == array(self.ledger.sheet)["step_began_tick"].item():
                self.let_pass(LOOK_TICKS)
            return self._play_in(self._simulation.world, table_of(Move, list(moves)), True, reworded)
        (move,), world = moves, self.snapshot()
        earned = self._play_in(world, table_of(Move, [move]), last)
        if move.verb == Verb.CHANGE:
            field, (was, now) = (
                Spec(move.aspect),
                (array(each.services)["spec"][move.service] for each in (self._simulation.world, world)),
            )
            if now[field] != was[field]:
                carry_out(
                    self.cluster, self.cluster.scene.system.by_index[move.service], field, float(now[field])
                )
        self._follow(world)
        return earned

    def play_made(self, writes: Writes) -> list[Move]:
        """Grade changes that a client has made already, as a part of a step. Gives their moves."""
        moves = self._grade_made(writes, self.cluster.disturbances)
        self.let_pass(REMEDY_TICKS)
        return moves

    def result(self, fault_types: Sequence[str], *, declared: bool) -> Result:
        if not declared:
            grade(self._left_alone(), self._truth, self.ledger)
        return super().result(fault_types, declared=True)

    def _grade_made(self, writes: Writes, disturbances: list[Disturbance]) -> list[Move]:
        moves = writes.moves(disturbances)
        self._play_in(writes.before, table_of(Move, moves), False)
        for (component, asked), value in writes.asked.items():
            carry_out(self.cluster, component, asked, value)
        # What a command did inside a pod mends whatever the remedy that it is graded as would mend.
        for component, field, slot, node, _ in dict.fromkeys(disturbances):
            if field is Spec.PROCESS and not node:
                self._driver.renew(component.index, slot)
            elif field is not None and field is not Spec.PROCESS:
                carry_out(
                    self.cluster, component, field, self.cluster.scene.service(component, "spec", field) + 1
                )
        return moves

    def _grade_late(self) -> None:
        """An eviction or a script may act long after the write that caused it."""
        if self._late:
            late, self._late = self._late, []
            self._grade_made(Writes(self.cluster, self.snapshot()), late)

    def _play_in(self, world: World, moves: Table[Move], last: bool, reworded: bool = False) -> Grade:
        self.events = np.empty(max(len(moves), 1), np.int32)
        frames = self._simulation.history.frames if world is self._simulation.world else ring_for(world, 1)
        return play_step(world, frames, self._truth, self.ledger, moves, self.events, last, reworded)

    def _follow(self, copy: World) -> None:
        self.let_pass(array(copy.clock)["tick"].item() - self.cluster.scene.tick)

    def _left_alone(self) -> World:
        """The world at the end of the recovery window. The sheet is told whether it has recovered."""
        driver = self._driver.fork()
        cluster, clock, ended = (
            self.cluster.on(driver),
            array(driver.simulation.world.clock)[0],
            driver.scene.tick,
        )
        failed, first = False, ended + FIRST_TICK + self._rollout_ticks()
        while clock["tick"] < ended + (DRAINED_TICK if clock["work_is_late"] and not failed else LAST_TICK):
            was_late = clock["work_is_late"]
            failed |= bool(_tick(cluster))  # Something that the agent has set going is still at work.
            if clock["tick"] >= first:
                failed |= clock["last_failing_tick"] == clock["tick"]
                if clock["work_is_late"]:  # A queue may go on draining, if no cause is left to refill it.
                    failed |= not was_late or _causes_left(self.snapshot(driver), self._truth)[1]
        world = self.snapshot(driver)
        specs = array(world.services)["spec"]
        cut_off = (
            (specs[:, Spec.SHED] > 0.0).any()
            or (specs[:, Spec.REPLICAS] == 0.0).any()
            or self._is_cut_off(world)
        )
        masked = _causes_left(world, self._truth)[2]
        fill(
            self.ledger.sheet,
            0,
            watched=True,
            recovered=not (failed or cut_off or masked or clock["work_is_late"]),
        )
        return world

    def _rollout_ticks(self) -> int:
        """Old pods serve until new ones have started, so a remedy acts that much later than rehearsed."""
        new = (run.component for run in self.cluster.runs.values() if run.created_s >= self._founded_s)
        return math.ceil(max((each.spec.start_s for each in new if each), default=0.0) / TICK_S)

    def _is_cut_off(self, world: World) -> bool:
        """Whether the way to a service has been closed, though its callers may be able to live with that."""
        calls, groups = array(world.calls), array(world.groups)
        lost = array(world.operations)["service"][calls["callee"][calls["lost"] + calls["hung"] > CUT_OFF]]
        return not set(lost.tolist()) <= set(groups["service"][groups["pulled"]].tolist())


def _tick(cluster: Cluster) -> list[Disturbance]:
    """Gives those of the tick that no rollout or autoscaler accounts for."""
    loop.advance(cluster, 1)
    found = [each for each in cluster.disturbances if not each.routine]
    cluster.disturbances.clear()
    return found
