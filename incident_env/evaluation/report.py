"""The whole of a run, as `eval` prints it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from incident_env.evaluation.ledger import Ledger
from incident_env.evaluation.outcomes import GROUPINGS, Usage
from incident_env.evaluation.runner import Troubles
from incident_env.evaluation.runs import Run
from incident_env.evaluation.summary import Summary, summarise, summarise_by
from incident_env.version import WORLD_VERSION


@dataclass(frozen=True)
class Report:
    run_id: str
    agent: str
    trajectories: Path
    trials: int
    planned: int
    missing: int
    overall: Summary  # of the episodes that the agent played alone
    by: dict[str, dict[str, Summary]]  # likewise, for each group of each of `GROUPINGS`
    withheld: int  # of those, the ones whose mechanisms a server keeps to itself
    fallback: Summary  # of the episodes in which the fallback answered a step
    unjudged: int  # have the rules' feedback though a model was to judge them
    judge_usage: Usage
    spent_usd: float | None  # by the run, whatever the command
    troubles: Troubles

    @classmethod
    def of(cls, run: Run, ledger: Ledger, troubles: Troubles) -> Self:
        outcomes, missing = ledger.outcomes(), len(ledger.missing())
        trials = ledger.trials
        own = [outcome for outcome in outcomes if not outcome.used_fallback]
        return cls(
            run_id=run.id,
            agent=run.agent.label,
            trajectories=ledger.path,
            trials=trials,
            planned=len(outcomes) + missing,
            missing=missing,
            overall=summarise(own, trials),
            by={by: summarise_by(own, by, trials) for by in GROUPINGS},
            withheld=sum(not outcome.mechanisms for outcome in own),
            fallback=summarise([outcome for outcome in outcomes if outcome.used_fallback], trials),
            unjudged=sum(outcome.rule_judged for outcome in outcomes) if run.judge else 0,
            judge_usage=Usage.total([outcome.judge_usage for outcome in outcomes]),
            spent_usd=ledger.spending.total_usd,
            troubles=troubles,
        )

    def as_json(self) -> dict[str, Any]:
        groupings = {
            GROUPINGS[by].plural: {name: summary.as_json() for name, summary in groups.items()}
            for by, groups in self.by.items()
        }
        return {
            "run_id": self.run_id,
            "agent": self.agent,
            "world_version": WORLD_VERSION,
            "finished": not self.missing,
            "stopped": self.troubles.stopped,
            "planned": self.planned,
            "trials": self.trials,
            **self.overall.as_json(),
            "provider_errors": self.troubles.provider_errors,
            "agent_errors": self.troubles.agent_errors,
            "judge_errors": self.troubles.judge_errors,
            "unjudged": self.unjudged,
            "judge_usage": self.judge_usage._asdict(),
            "spent_usd": self.spent_usd,
            "fallback": self.fallback.as_json(),
            **groupings,
            "withheld": self.withheld,
            "trajectories": str(self.trajectories),
        }
