"""The whole of a run, as `eval` prints it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from incident_env.evaluation.ledger import Ledger
from incident_env.evaluation.runner import Troubles
from incident_env.evaluation.runs import Run
from incident_env.evaluation.summary import Summary, Usage, summarise, summarise_by
from incident_env.version import WORLD_VERSION


@dataclass(frozen=True)
class Report:
    run_id: str
    agent: str
    trajectories: Path
    planned: int
    missing: int
    overall: Summary  # of the episodes that the agent played alone
    tasks: dict[str, Summary]  # likewise
    fallback: Summary  # of those in which the fallback answered a step
    unjudged: int  # have the rules' feedback though a model was to judge them
    judge_usage: Usage
    troubles: Troubles

    @classmethod
    def of(cls, run: Run, ledger: Ledger, troubles: Troubles) -> Self:
        outcomes, missing = ledger.outcomes(), len(ledger.missing())
        own = [outcome for outcome in outcomes if not outcome.used_fallback]
        return cls(
            run_id=run.id,
            agent=run.agent.label,
            trajectories=ledger.path,
            planned=len(outcomes) + missing,
            missing=missing,
            overall=summarise(own),
            tasks=summarise_by(own, lambda outcome: outcome.task_id),
            fallback=summarise([outcome for outcome in outcomes if outcome.used_fallback]),
            unjudged=sum(outcome.rule_judged for outcome in outcomes) if run.judge else 0,
            judge_usage=Usage.total([outcome.judge_usage for outcome in outcomes]),
            troubles=troubles,
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "agent": self.agent,
            "world_version": WORLD_VERSION,
            "finished": not self.missing,
            "planned": self.planned,
            **self.overall.as_json(),
            "provider_errors": self.troubles.provider_errors,
            "agent_errors": self.troubles.agent_errors,
            "judge_errors": self.troubles.judge_errors,
            "unjudged": self.unjudged,
            "judge_usage": self.judge_usage._asdict(),
            "fallback": self.fallback.as_json(),
            "tasks": {task_id: summary.as_json() for task_id, summary in self.tasks.items()},
            "trajectories": str(self.trajectories),
        }
