"""The evaluation. Nothing is learnt in it, and only its grader reads the cluster's state."""

from incident_env.learning.roles.budgeted_shell import BudgetedShell
from incident_env.learning.roles.interfaces import Task, Team, Work
from incident_env.learning.roles.planner import carry_out
from incident_env.learning.roles.skills import SkillLibrary
from incident_env.operations.drills import Drill, Sitting, stage
from incident_env.operations.ground import Ground
from incident_env.world.draws import key_of

_KEPT_CHARS = 300  # of each output


class Exam:
    """Each repeat of a drill has a scene of its own, which is the same after every round."""

    def __init__(self, ground: Ground, key: int) -> None:
        self._ground, self._key = ground, key
        self._sittings: dict[tuple[str, int], list[Sitting]] = {}

    def sit(
        self, drill: Drill, repeat: int, spare_steps: int, library: SkillLibrary, team: Team
    ) -> tuple[bool | None, list[Work]]:
        """Whether it was passed, which is None if this site does not allow the drill, and how."""
        if (drill.id, repeat) not in self._sittings:
            self._sittings[drill.id, repeat] = stage(self._ground, drill, key_of(self._key, repeat))
        services, works = (self._ground.service, self._ground.gateway), []
        for sitting in self._sittings[drill.id, repeat]:
            shell = sitting.shell.snapshot()
            budgeted = BudgetedShell(shell.run, drill.par + spare_steps)
            work = carry_out(
                Task(text=sitting.brief.text, acts=not drill.question), services, library, team, budgeted
            )
            works.append(_clipped(work))
            if work.steps > budgeted.max_steps or not sitting.passed(shell, work.verdict.values):
                return False, works
        return (True if works else None), works


def _clipped(work: Work) -> Work:
    exchanges = [each.model_copy(update={"output": each.output[:_KEPT_CHARS]}) for each in work.exchanges]
    return work.model_copy(update={"exchanges": exchanges})
