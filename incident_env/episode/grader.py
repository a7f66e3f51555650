"""Python's handle on the compiled rules. It holds the truth, and gives it up only with the result."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from incident_env.engine.jit import direct
from incident_env.engine.state import NONE
from incident_env.engine.tables import Table, array, duplicate, fill, table
from incident_env.episode.records import Cause, Result
from incident_env.incidents.answer import Incident
from incident_env.rules.ledger import Event, Ledger, LooksTaken, Progress, Sheet
from incident_env.rules.moves import LONGEST_TICKS, Move
from incident_env.rules.score import grade_episode
from incident_env.rules.step import step
from incident_env.rules.truth import Truth
from incident_env.world.system import System

if TYPE_CHECKING:
    from incident_env.episode.tally import Tally

Claim = tuple[int, int]  # a service and a fault type

_step = direct(step)
_FIGURES = ["score", "success", "recovered", "found", "care", "pace", "user_harm", "time_to_recover_s"]
_RESULT = array(table(Sheet, 0))[_FIGURES].dtype
_EVENTS = tuple(Event)


class Grader:
    def __init__(self, incident: Incident, max_steps: int, *, shaped: bool, classic: bool) -> None:
        self._scene, self._truth = incident.scene, incident.truth
        sheet, looks_taken = map(duplicate, _blank(incident.scene.system, max_steps, shaped, classic))
        self.ledger = Ledger(sheet, looks_taken, table(Progress, len(self._truth)))
        array(sheet)["paged_tick"] = self._scene.tick
        array(sheet)["harm_before_page"] = array(self._scene.world.clock)["harm"]

    def claim(self, claims: Sequence[Claim]) -> None:
        """Put a declaration's claims on the sheet, ahead of its move."""
        sheet = array(self.ledger.sheet)
        sheet["claims"] = len(claims)
        for index, (service, fault_type) in enumerate(claims):
            sheet["claimed_services"][0, index], sheet["claimed_types"][0, index] = service, fault_type

    def step(self, move: Move) -> tuple[float, Event]:
        scene = self._scene
        scene.history.reserve(scene.tick + LONGEST_TICKS)
        reward, event = _step(scene.world, scene.history.frames, self._truth, self.ledger, move)
        return reward, _EVENTS[event]

    def tally(self) -> "Tally":
        """Begin a step that may hold many moves."""
        from incident_env.episode.tally import Tally

        return Tally(self._scene, self._truth, self.ledger)

    def result(self, fault_types: Sequence[str], *, declared: bool) -> Result:
        if not declared:
            grade_episode(self._scene.world, self._truth, self.ledger)
        return result_of(self.ledger.sheet, self._truth, list(self._scene.system.components), fault_types)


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
    causes = [
        Cause(service=services[service], fault_type=fault_types[fault_type])
        for _, service, fault_type, *_ in array(truth).tolist()
        if service != NONE
    ]
    return Result(**figures, rca_correct=figures["found"] == 1.0, causes=causes)
