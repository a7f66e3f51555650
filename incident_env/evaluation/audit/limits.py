"""How well a shortcut may do before the benchmark has a hole."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Literal, NamedTuple

from incident_env.catalog.task import Task
from incident_env.evaluation.audit.playing import (
    AGENTS,
    ALWAYS_NONE,
    DEEPEST_SPAN,
    FLOORS,
    RAW_SHORTCUTS,
    REFERENCE,
    SHELL_SIGNALS,
    SIGNALS,
    TaskAudit,
)

SIGNAL_LIMIT = 0.35
SIGNAL_TASKS = ("medium", "hard")
# A span may score more than a cheap signal may point, so it is not one of them.
CHEAP_SIGNALS = tuple(name for name in SIGNALS + SHELL_SIGNALS if name != DEEPEST_SPAN)

HARD_LIMIT = 0.10  # for any shortcut, on a task that is built to be hard

_ROUNDING = 1e-9


class Limit(NamedTuple):
    on_a_task: float
    on_average: float


SCORE_LIMITS = (
    {name: Limit(0.30, 0.20) for name in AGENTS + SHELL_SIGNALS if name not in (REFERENCE, ALWAYS_NONE)}
    | dict.fromkeys(FLOORS, Limit(0.05, 0.05))
    | dict.fromkeys(RAW_SHORTCUTS, Limit(0.20, 0.20))
    | {DEEPEST_SPAN: Limit(0.50, 0.50)}
)


class Check(NamedTuple):
    agent: str
    figure: Literal["score", "signal", "reward", "collapse"]
    task: str | None  # None for the average over the tasks that are held
    value: float
    limit: float


def is_held(task: Task) -> bool:
    """`easy` is for learning, and a scripted task always has the same answer."""
    return bool(task.recipe or task.raw) and task.id != "easy"


def average_score(agent: str, audits: Mapping[str, TaskAudit]) -> float:
    return fmean(audit.scores[agent].mean or 0.0 for audit in audits.values())


def breaches(held: Mapping[str, TaskAudit]) -> list[Check]:
    return [check for check in _checks(held) if check.value > check.limit + _ROUNDING]


def _on_a_task(limit: Limit, audit: TaskAudit) -> float:
    return min(limit.on_a_task, HARD_LIMIT) if audit.is_hard else limit.on_a_task


def _checks(held: Mapping[str, TaskAudit]) -> Iterator[Check]:
    for agent, limit in SCORE_LIMITS.items():
        if not any(agent in audit.scores for audit in held.values()):
            continue
        if limit.on_average < limit.on_a_task:
            yield Check(agent, "score", None, average_score(agent, held), limit.on_average)
        for task, audit in held.items():
            yield Check(agent, "score", task, audit.scores[agent].mean or 0.0, _on_a_task(limit, audit))
    for task, audit in held.items():
        yield Check(ALWAYS_NONE, "score", task, audit.scores[ALWAYS_NONE].mean or 0.0, audit.false_alarms)
        for agent, hit_rate in audit.signals.items():
            if task in SIGNAL_TASKS and agent in CHEAP_SIGNALS:
                yield Check(agent, "signal", task, hit_rate.mean or 0.0, SIGNAL_LIMIT)
