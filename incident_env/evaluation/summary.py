"""Statistics of episodes. Trials of one incident are averaged first, so that it counts once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from incident_env.evaluation.intervals import Estimate, bounded_mean, unbounded_mean
from incident_env.evaluation.outcomes import Outcome, Usage, grouped, trial_mean


@dataclass(frozen=True)
class Summary:
    episodes: int
    score: Estimate
    success: Estimate
    pass_k: dict[int, Estimate]
    steps: Estimate
    restored: Estimate
    time_to_recover_s: Estimate  # where users were restored
    user_harm: Estimate
    format_errors: int
    usage: Usage

    def as_json(self) -> dict[str, object]:
        return {
            "episodes": self.episodes,
            "incidents": self.score.incidents,
            "mean_score": self.score.mean,
            "ci95": self.score.ci95,
            "success_rate": self.success.mean,
            "success_ci95": self.success.ci95,
            "mean_steps": self.steps.mean,
            "steps_ci95": self.steps.ci95,
            "pass_k": {k: asdict(estimate) for k, estimate in self.pass_k.items()},
            "restored": asdict(self.restored),
            "time_to_recover_s": asdict(self.time_to_recover_s),
            "user_harm": asdict(self.user_harm),
            "format_errors": self.format_errors,
            **self.usage._asdict(),
        }


def summarise(outcomes: Sequence[Outcome], trials: int) -> Summary:
    """Of one run's outcomes, in which a task and a seed make an incident."""
    incidents = defaultdict(list)
    for outcome in outcomes:
        incidents[outcome.task_id, outcome.seed].append(outcome)

    def each(measure: str) -> list[float]:
        means = (trial_mean(played, measure) for played in incidents.values())
        return [mean for mean in means if mean is not None]

    tallies = [(sum(trial.success for trial in played), len(played)) for played in incidents.values()]
    return Summary(
        episodes=len(outcomes),
        score=bounded_mean(each("score")),
        success=bounded_mean(each("success")),
        pass_k={k: _pass_k(tallies, k) for k in range(1, trials + 1)},
        steps=unbounded_mean(each("steps")),
        restored=bounded_mean(each("restored")),
        time_to_recover_s=unbounded_mean(each("time_to_recover_s")),
        user_harm=unbounded_mean(each("user_harm")),
        format_errors=sum(outcome.format_errors for outcome in outcomes),
        usage=Usage.total([outcome.usage for outcome in outcomes]),
    )


def summarise_by(outcomes: Sequence[Outcome], by: str, trials: int) -> dict[str, Summary]:
    groups = grouped(((outcome, outcome) for outcome in outcomes), by)
    return {name: summarise(group, trials) for name, group in groups.items()}


def _pass_k(tallies: Sequence[tuple[int, int]], k: int) -> Estimate:
    """The chance that k trials all succeed, from the incidents that were played at least k times.

    The share of an incident's k-subsets with no failure is unbiased, where its rate to the power k is not.
    """
    return bounded_mean([math.comb(won, k) / math.comb(played, k) for won, played in tallies if played >= k])
