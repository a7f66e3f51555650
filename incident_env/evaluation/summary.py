"""Statistics of episodes. Nothing here plays or prints."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import NamedTuple, Self

from incident_env.episode.records import Record, Turn
from incident_env.evaluation.intervals import ci95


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


class Outcome(NamedTuple):
    """The little that statistics need of a record."""

    task_id: str
    score: float
    success: bool
    steps: int
    format_errors: int
    usage: Usage
    judge_usage: Usage
    used_fallback: bool
    rule_judged: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        steps = record.steps
        return cls(
            task_id=sys.intern(record.task_id),
            score=record.final_score,
            success=record.result.success,
            steps=len(steps),
            format_errors=sum(step.format_error for step in steps),
            usage=Usage.total([step for step in steps if step.model or step.prompt_tokens or step.cost_usd]),
            judge_usage=Usage(**getattr(record, "judge_usage", {})),
            used_fallback=record.used_fallback,
            rule_judged=record.judge == "rules",
        )


@dataclass(frozen=True)
class Summary:
    """Of some episodes. With none, the means and the interval are None rather than zero."""

    episodes: int
    mean_score: float | None
    ci95: tuple[float, float] | None
    success_rate: float | None
    mean_steps: float | None
    format_errors: int
    usage: Usage

    def as_json(self) -> dict[str, object]:
        fields = asdict(self)
        del fields["usage"]
        return fields | self.usage._asdict()


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    scores = [outcome.score for outcome in outcomes]
    return Summary(
        episodes=len(outcomes),
        mean_score=_mean(scores),
        ci95=ci95(scores) if scores else None,
        success_rate=_mean([outcome.success for outcome in outcomes]),
        mean_steps=_mean([outcome.steps for outcome in outcomes]),
        format_errors=sum(outcome.format_errors for outcome in outcomes),
        usage=Usage.total([outcome.usage for outcome in outcomes]),
    )


def summarise_by(outcomes: Sequence[Outcome], key: Callable[[Outcome], str]) -> dict[str, Summary]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return {name: summarise(group) for name, group in groups.items()}


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
