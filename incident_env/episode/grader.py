"""Python's handle on the compiled rules. It holds the truth, and gives it up only with the result."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from incident_env.engine.jit import direct
from incident_env.engine.state import NONE
from incident_env.engine.tables import Table, array, duplicate, fill, rows_of, table, table_of
from incident_env.episode.records import Result
from incident_env.episode.rewards import Tally
from incident_env.episode.tallies import tally_of
from incident_env.rules import truth as answers
from incident_env.rules.ledger import Ledger, LooksTaken, Progress, Sheet
from incident_env.rules.moves import LOOK_TICKS, REMEDY_TICKS, WAIT_TICKS, Move, Verb
from incident_env.rules.score import grade_episode
from incident_env.rules.step import Events, step
from incident_env.rules.truth import Truth
from incident_env.world.simulation import Simulation
from incident_env.world.system import System

Claim = tuple[int, int]  # a service and a fault type
Grade = tuple[float, int]  # the reward of a step, and its Event

UNLIMITED_STEPS = 2**30

play_step, grade = direct(step), direct(grade_episode)
_FIGURES = ["score", "success", "recovered", "found", "care", "pace", "user_harm", "time_to_recover_s"]
_RESULT = array(table(Sheet, 0))[_FIGURES].dtype
_TICKS = {Verb.CHANGE.value: REMEDY_TICKS, Verb.WAIT.value: WAIT_TICKS}
_NO_CAUSE = table(answers.Cause, 0)


class Grader:
    def __init__(
        self,
        simulation: Simulation,
        truth: Truth = _NO_CAUSE,
        max_steps: int = UNLIMITED_STEPS,
        *,
        shaped: bool = False,
        classic: bool = False,
    ) -> None:
        self._simulation, self._truth = simulation, truth
        sheet, looks_taken = map(duplicate, _blank(simulation.scene.system, max_steps, shaped, classic))
        self.ledger = Ledger(sheet, looks_taken, table(Progress, len(truth)))
        self.events: Events = np.empty(1, np.int32)  # of each change among the latest moves
        array(sheet)["paged_tick"] = simulation.scene.tick
        array(sheet)["harm_before_page"] = array(simulation.world.clock)["harm"]

    def claim(self, claims: Sequence[Claim]) -> None:
        """Put a declaration's claims on the sheet, ahead of its move."""
        sheet = array(self.ledger.sheet)
        sheet["claims"] = len(claims)
        for index, (service, fault_type) in enumerate(claims):
            sheet["claimed_services"][0, index], sheet["claimed_types"][0, index] = service, fault_type

    def play_one(self, move: Move) -> Grade:
        """The whole step of a JSON action."""
        moves, ticks = _alone(move)
        world, history = self._simulation.world, self._simulation.history
        history.reserve(self._simulation.scene.tick + ticks)
        return play_step(world, history.frames, self._truth, self.ledger, moves, self.events, True, False)

    def let_pass(self, ticks: int) -> None:
        """Outside any step."""
        self._simulation.advance(ticks)

    def result(self, fault_types: Sequence[str], *, declared: bool) -> Result:
        if not declared:
            grade(self._simulation.world, self._truth, self.ledger)
        services = list(self._simulation.scene.system.components)
        return result_of(self.ledger.sheet, self._truth, services, fault_types)

    def tally(self, ended: bool) -> Tally:
        return tally_of(self._truth, self.ledger, ended)


@lru_cache(maxsize=4096)
def _alone(move: Move) -> tuple[Table[Move], int]:
    """With the ticks that it takes."""
    return table_of(Move, [move]), _TICKS.get(move.verb, LOOK_TICKS)


@lru_cache(maxsize=1024)
def _blank(system: System, max_steps: int, shaped: bool, classic: bool) -> tuple[Table[Any], Table[Any]]:
    """A blank sheet and a blank record of looks, to copy."""
    sheet, looks_taken = table(Sheet, 1), table(LooksTaken, len(system.components))
    fill(sheet, 0, max_steps=max_steps, shaped=shaped, classic=classic, remedied=NONE)
    for entry in system.entries:
        fill(looks_taken, entry.component.index, entry=True)
    return sheet, looks_taken


def result_of(
    sheet: Table[Sheet], truth: Truth, services: Sequence[str], fault_types: Sequence[str]
) -> Result:
    figures = dict(zip(_FIGURES, array(sheet).view(_RESULT).item(), strict=True))
    if figures["time_to_recover_s"] < 0:
        del figures["time_to_recover_s"]
    figures["causes"] = [
        {"service": services[service], "fault_type": fault_types[fault_type]}
        for _, service, fault_type, *_ in rows_of(truth)
        if service != NONE
    ]
    return Result(**figures, rca_correct=figures["found"] == 1.0)
