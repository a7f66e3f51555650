"""Statistics of episodes. Trials of one incident are averaged first, so that it counts once."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from incident_env.evaluation.statistics.intervals import Moments
from incident_env.evaluation.statistics.mistakes import Mistakes
from incident_env.evaluation.statistics.outcomes import Outcome, Usage, trial_mean
from incident_env.evaluation.statistics.sample_size import incidents_to_narrow

_MEASURES = ("score", "success", "steps", "recovered", "restored", "time_to_recover_s", "user_harm")


class Tally:
    """A summary in the making, which is told one incident at a time and keeps none."""

    def __init__(self, trials: int) -> None:
        self.measures = {measure: Moments() for measure in _MEASURES}
        self.pass_k = {k: Moments() for k in range(1, trials + 1)}
        self.episodes = 0
        self.mistakes = Mistakes()
        self.usage = Usage()

    def add(self, trials: Sequence[Outcome]) -> None:
        for measure, moments in self.measures.items():
            if (mean := trial_mean(trials, measure)) is not None:
                moments.add(mean)
        # The chance that k trials all succeed. The share of an incident's k-subsets with no failure is
        # unbiased, where its rate to the power k is not.
        won = sum(trial.success for trial in trials)
        for k in range(1, len(trials) + 1):
            self.pass_k[k].add(math.comb(won, k) / math.comb(len(trials), k))
        self.episodes += len(trials)
        for trial in trials:
            self.mistakes = self.mistakes.plus(trial.mistakes)
        self.usage = Usage.total([self.usage, *(trial.usage for trial in trials)])


class Summary:
    def __init__(self, tally: Tally) -> None:
        measures = tally.measures
        self.episodes = tally.episodes
        self.score = measures["score"].bounded()
        self.incidents_needed = incidents_to_narrow(measures["score"])  # for a narrow interval of the score
        self.success = measures["success"].bounded()
        self.pass_k = {k: moments.bounded() for k, moments in tally.pass_k.items()}
        self.steps = measures["steps"].unbounded()
        self.recovered = measures["recovered"].bounded()
        self.restored = measures["restored"].bounded()
        self.time_to_recover_s = measures["time_to_recover_s"].unbounded()  # where users were restored
        self.user_harm = measures["user_harm"].unbounded()
        self.mistakes = tally.mistakes
        self.usage = tally.usage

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
