"""The little that statistics need of a record, and the ways of grouping it."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

from incident_env.episode.actions import FALSE_ALARM
from incident_env.episode.records import Record, Turn
from incident_env.evaluation.costs.prices import judges_turn, model_turns
from incident_env.evaluation.statistics.mistakes import Mistakes
from incident_env.llm.asides import LOAD_SKILL, SAVE_NOTE, Tool

_Item = TypeVar("_Item")


class Usage(NamedTuple):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0  # None unless every price is known

    @classmethod
    def total(cls, parts: Sequence["Usage | Turn"]) -> Self:
        costs = [part.cost_usd for part in parts if part.cost_usd is not None]
        return cls(
            sum(part.prompt_tokens for part in parts),
            sum(part.completion_tokens for part in parts),
            math.fsum(costs) if len(costs) == len(parts) else None,
        )

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Outcome(NamedTuple):
    task_id: str
    seed: int
    mechanisms: tuple[str, ...]  # empty if a server withheld them
    topology: str | None
    novelty: tuple[str, ...]  # 'seen' or 'unseen' in the train split; empty if a server withheld it
    score: float
    success: bool
    steps: int
    time_to_recover_s: float | None
    user_harm: float | None
    mistakes: Mistakes
    usage: Usage
    judge_usage: Usage
    used_fallback: bool
    rule_judged: bool
    recovered: bool
    program_ending: str | None  # how a program of `--command` left the episode
    skills: tuple[str, ...] = ()  # that were loaded
    notes: tuple[str, ...] = ()  # that were saved
    hardness: tuple[str, ...] = ()  # its kinds, unless a server withheld them

    @classmethod
    def of(cls, record: Record) -> Self:
        judged = judges_turn(record)
        return cls(
            task_id=sys.intern(record.task_id),
            seed=record.seed,
            mechanisms=_mechanisms(record),
            topology=record.topology and sys.intern(record.topology),
            novelty=() if record.withheld else ("unseen" if record.unseen else "seen",),
            score=record.final_score,
            success=record.result.success,
            steps=len(record.steps),
            time_to_recover_s=record.result.time_to_recover_s,
            user_harm=record.result.user_harm,
            mistakes=Mistakes.of(record),
            usage=Usage.total(model_turns(record.steps)),
            judge_usage=Usage.total([judged] if judged else []),
            used_fallback=record.used_fallback,
            rule_judged=record.judge == "rules",
            recovered=record.result.recovered,
            program_ending=getattr(record, "program_ending", None),
            skills=_granted(record, LOAD_SKILL),
            notes=_granted(record, SAVE_NOTE),
            hardness=tuple(map(sys.intern, getattr(record.result, "hardness", ()))),
        )

    @property
    def restored(self) -> bool | None:
        """Whether users' objectives came to hold for good. None if the record measured no such thing."""
        return None if self.user_harm is None else self.time_to_recover_s is not None


def _granted(record: Record, tool: Tool) -> tuple[str, ...]:
    asides = (aside for step in record.steps for aside in step.asides or ())
    return tuple({aside.argument: None for aside in asides if aside.tool == tool and not aside.refused})


def _mechanisms(record: Record) -> tuple[str, ...]:
    if record.withheld:
        return ()
    return tuple({sys.intern(cause.fault_type): None for cause in record.result.causes}) or (FALSE_ALARM,)


class Grouping(NamedTuple):
    plural: str  # its key in JSON
    groups_of: Callable[[Outcome], Sequence[str]]  # an outcome may be in several, or in none


GROUPINGS = {
    "task": Grouping("tasks", lambda outcome: [outcome.task_id]),
    "mechanism": Grouping("mechanisms", lambda outcome: outcome.mechanisms),
    "topology": Grouping("topologies", lambda outcome: [outcome.topology] if outcome.topology else []),
    "novelty": Grouping("novelty", lambda outcome: outcome.novelty),
    "hardness": Grouping("hardness", lambda outcome: outcome.hardness),
}


def grouped(items: Iterable[tuple[Outcome, _Item]], by: str) -> dict[str, list[_Item]]:
    """Each item under the groups of its outcome."""
    groups = defaultdict(list)
    for outcome, item in items:
        for name in GROUPINGS[by].groups_of(outcome):
            groups[name].append(item)
    return in_order(groups, by)


def in_order(groups: Mapping[str, _Item], by: str) -> dict[str, _Item]:
    """Tasks keep the suite's order, and the rest go by name."""
    return {name: groups[name] for name in (groups if by == "task" else sorted(groups))}


def groupings_json(by: Mapping[str, Mapping[str, Any]]) -> dict[str, object]:
    """Each group of each grouping, as its own `as_json` gives it."""
    return {GROUPINGS[key].plural: {name: each.as_json() for name, each in by[key].items()} for key in by}


def trial_mean(trials: Iterable[Outcome], measure: str) -> float | None:
    """One incident's figure: the mean of an attribute over the trials that have it."""
    values = [value for trial in trials if (value := getattr(trial, measure)) is not None]
    return math.fsum(values) / len(values) if values else None
