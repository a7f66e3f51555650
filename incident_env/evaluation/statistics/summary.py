"""Statistics of episodes. Trials of one incident are averaged first, so that it counts once."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from incident_env.evaluation.statistics.intervals import Estimate, Moments
from incident_env.evaluation.statistics.mistakes import Mistakes
from incident_env.evaluation.statistics.outcomes import Outcome, Usage, trial_mean
from incident_env.evaluation.statistics.sample_size import incidents_to_narrow

_MEASURES = ("score", "success", "steps", "recovered", "restored", "time_to_recover_s", "user_harm")


@dataclass(frozen=True)
class Summary:
    episodes: int
    score: Estimate
    incidents_needed: int | None  # for the score to have a narrow interval
    success: Estimate
    pass_k: dict[int, Estimate]
    steps: Estimate
    recovered: Estimate
    restored: Estimate
    time_to_recover_s: Estimate  # where users were restored
    user_harm: Estimate
    mistakes: Mistakes
    usage: Usage

    def as_json(self) -> dict[str, object]:
        return {
            "episodes": self.episodes,
            "incidents": self.score.incidents,
            "mean_score": self.score.mean,
            "ci95": self.score.ci95,
            "incidents_needed": self.incidents_needed,
            "success_rate": self.success.mean,
            "success_ci95": self.success.ci95,
            "mean_steps": self.steps.mean,
            "steps_ci95": self.steps.ci95,
            "pass_k": {k: asdict(estimate) for k, estimate in self.pass_k.items()},
            "recovered": asdict(self.recovered),
            "restored": asdict(self.restored),
            "time_to_recover_s": asdict(self.time_to_recover_s),
            "user_harm": asdict(self.user_harm),
            **self.mistakes._asdict(),
            **self.usage._asdict(),
        }


class Tally:
    """A summary in the making, which is told one incident at a time and keeps none."""

    def __init__(self, trials: int) -> None:
        self._measures = {measure: Moments() for measure in _MEASURES}
        self._pass_k = {k: Moments() for k in range(1, trials + 1)}
        self._episodes = 0
        self._mistakes = Mistakes()
        self._usage = Usage()

    def add(self, trials: Sequence[Outcome]) -> None:
        for measure, moments in self._measures.items():
            if (mean := trial_mean(trials, measure)) is not None:
                moments.add(mean)
        # The chance that k trials all succeed. The share of an incident's k-subsets with no failure is
        # unbiased, where its rate to the power k is not.
        won = sum(trial.success for trial in trials)
        for k in range(1, len(trials) + 1):
            self._pass_k[k].add(math.comb(won, k) / math.comb(len(trials), k))
        self._episodes += len(trials)
        for trial in trials:
            self._mistakes = self._mistakes.plus(trial.mistakes)
        self._usage = Usage.total([self._usage, *(trial.usage for trial in trials)])

    def summary(self) -> Summary:
        measures = self._measures
        return Summary(
            episodes=self._episodes,
            score=measures["score"].bounded(),
            incidents_needed=incidents_to_narrow(measures["score"]),
            success=measures["success"].bounded(),
            pass_k={k: moments.bounded() for k, moments in self._pass_k.items()},
            steps=measures["steps"].unbounded(),
            recovered=measures["recovered"].bounded(),
            restored=measures["restored"].bounded(),
            time_to_recover_s=measures["time_to_recover_s"].unbounded(),
            user_harm=measures["user_harm"].unbounded(),
            mistakes=self._mistakes,
            usage=self._usage,
        )
