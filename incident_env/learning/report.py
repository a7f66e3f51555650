"""A run's results by round, read from its journals."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from incident_env.errors import ProviderOutage
from incident_env.learning.call_log import Call, OutOfMoney
from incident_env.learning.events import Event, Examined, Planned, Worked
from incident_env.learning.journal import FORMAT
from incident_env.learning.roles.frozen_model import FrozenModel
from incident_env.learning.roles.skills import Change, SkillLibrary
from incident_env.learning.settings import LearningSettings
from incident_env.learning.trial import drills_of


class Usage(FrozenModel):
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None  # None if some call's is unknown


class Cell(FrozenModel):
    level: int
    passed: int
    sat: int


class Exercise(FrozenModel):
    task: str
    done: bool
    steps: int
    summary: str


class Round(FrozenModel):
    round: int
    exercises: list[Exercise]
    refused: list[str]
    feedback: dict[str, int]
    changes: list[Change]
    skills: dict[str, int]  # in the library at its end, by kind
    open_conflicts: int
    drills: dict[str, Cell]
    pass_rate: float | None  # None until its exam is complete
    usage: Usage


class TrialReport(FrozenModel):
    trial: int
    knowledge: str
    rounds: list[Round]


class Stop(FrozenModel):
    why: Literal["max_cost", "provider", "interrupted"]
    cause: str

    @classmethod
    def of(cls, error: BaseException) -> Self:
        if isinstance(error, OutOfMoney | ProviderOutage):
            return cls(why="max_cost" if isinstance(error, OutOfMoney) else "provider", cause=str(error))
        return cls(why="interrupted", cause="interrupted")


class RunReport(FrozenModel):
    format: int = FORMAT
    topology: str
    services: list[str]
    roles: dict[str, str]
    observe_only: bool
    spare_steps: int
    trials: list[TrialReport]
    usage: Usage
    usage_by_role: dict[str, Usage]
    stopped: Stop | None


def usage_of(calls: Sequence[Call]) -> Usage:
    costs = [call.cost_usd for call in calls if call.cost_usd is not None]
    return Usage(
        calls=len(calls),
        prompt_tokens=sum(call.prompt_tokens for call in calls),
        completion_tokens=sum(call.completion_tokens for call in calls),
        cost_usd=round(sum(costs), 9) if len(costs) == len(calls) else None,
    )


def trial_report(
    settings: LearningSettings, number: int, events: Sequence[Event], calls: Sequence[Call], knowledge: Path
) -> TrialReport:
    library = SkillLibrary(settings.known)
    rounds = [
        _round(
            settings,
            [event for event in events if event.round == round],
            library,
            usage_of([call for call in calls if call.round == round]),
        )
        for round in dict.fromkeys(event.round for event in events)
    ]
    return TrialReport(trial=number, knowledge=str(knowledge), rounds=rounds)


def _round(settings: LearningSettings, events: Sequence[Event], library: SkillLibrary, usage: Usage) -> Round:
    """It brings the library up to the round's end."""
    changes = [
        each for event in events if not isinstance(event, Planned | Examined) for each in event.changes
    ]
    for change in changes:
        library.apply(change)
    works = [event.work for event in events if isinstance(event, Worked)]
    examined = [event for event in events if isinstance(event, Examined)]
    cells = {}
    for drill in drills_of(settings):
        marks = [each.passed for each in examined if each.drill == drill.id and each.passed is not None]
        cells[drill.id] = Cell(level=drill.level, passed=sum(marks), sat=len(marks))
    sat, complete = sum(cell.sat for cell in cells.values()), len(examined) == len(cells) * settings.repeats
    return Round(
        round=events[0].round,
        exercises=[
            Exercise(
                task=work.task.text, done=work.verdict.done, steps=work.steps, summary=work.verdict.summary
            )
            for work in works
        ],
        refused=[text for event in events if isinstance(event, Planned) for text in event.refused],
        feedback=Counter(each.kind for work in works for each in work.feedback),
        changes=changes,
        skills=Counter(skill.kind for skill in library.skills.values()),
        open_conflicts=len(library.conflicts),
        drills=cells,
        pass_rate=sum(cell.passed for cell in cells.values()) / sat if sat and complete else None,
        usage=usage,
    )
