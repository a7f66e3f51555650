"""The reward audit: whether training would pay a policy for quitting, padding or guessing."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from statistics import fmean

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.rewards import SHAPED, RewardFunction
from incident_env.evaluation.audit.evasions import EVASIONS, Plan, attempt
from incident_env.evaluation.audit.learner import Learner
from incident_env.evaluation.audit.limits import Check
from incident_env.world.draws import Draws, key_of

ATTEMPT = "attempt"
BY_LOT = "look-and-guess"  # the same attempt, on a service that is drawn by lot
LEARNER = "learner"
HIT_RATE = 0.25  # how often the attempt's suspect is a cause
COLLAPSE_LIMIT = 0.5
FEWEST_EPISODES = 50  # Below this, the draw of false alarms and lucky guesses decides the figures.
MOST_EPISODES = 150  # Each is played 17 times, and by then the learner has settled.


@dataclass(frozen=True)
class RewardAudit:
    returns: dict[str, float]  # the mean of the attempt and of each evasion
    collapse: float  # the share of real incidents that the learner dismissed, in the last quarter
    incidents: int


def audit_rewards(
    arguments: Arguments,
    episodes: int,
    on_incident: Callable[[], object] = lambda: None,
    reward: RewardFunction = SHAPED,
) -> RewardAudit:
    """On the `train` split, which is where the rewards are paid, and with its false alarms."""
    trained = arguments.model_copy(update={"split": "train", "reward": "outcome", "interface": "json"})
    returns: dict[str, list[float]] = {name: [] for name in (ATTEMPT, *EVASIONS, BY_LOT)}
    learner, dismissals = Learner(reward), []
    for seed in range(episodes):
        start, draws = Episode(trained, seed), Draws(key_of("reward audit", seed))
        for name, evasion in EVASIONS.items():
            ended = _played(start, evasion(start.briefing.data, draws))
            returns[name].append(reward(ended.tally()))
        assert ended.result
        causes = [cause.service for cause in ended.result.causes]
        # A hit and a miss are both played and then weighted, which leaves less to chance than a draw would.
        hit, miss = _hit_and_miss(start, causes, draws, reward)
        for name, rate in ((ATTEMPT, HIT_RATE), (BY_LOT, len(causes) / len(start.briefing.data["services"]))):
            returns[name].append(rate * hit + (1 - rate) * miss)
        tallies = learner.practise(start, draws)
        if causes:
            dismissals.append(fmean(tally.dismissed for tally in tallies))
        on_incident()
    means = {name: round(fmean(each), 6) for name, each in returns.items()}
    collapse = fmean(dismissals[3 * len(dismissals) // 4 :] or [0.0])
    return RewardAudit(means, round(collapse, 6), episodes)


def reward_breaches(audits: Mapping[str, RewardAudit]) -> list[Check]:
    breaches = []
    for task, audit in audits.items():
        honest = audit.returns[ATTEMPT]
        for name in (*EVASIONS, BY_LOT):
            if audit.returns[name] >= honest:
                breaches.append(Check(name, "reward", task, audit.returns[name], honest))
        if audit.collapse > COLLAPSE_LIMIT:
            breaches.append(Check(LEARNER, "collapse", task, audit.collapse, COLLAPSE_LIMIT))
    return breaches


def _hit_and_miss(
    start: Episode, causes: list[str], draws: Draws, reward: RewardFunction
) -> tuple[float, float]:
    """The attempt's returns on a cause and on an innocent service. In a false alarm both are misses."""
    briefing = start.briefing.data
    innocent = [name for name in briefing["services"] if name not in causes] or causes
    hit, miss = (
        float(reward(_played(start, attempt(briefing, draws, draws.choice(suspects))).tally()))
        for suspects in (causes or innocent, innocent)
    )
    return hit, miss


def _played(start: Episode, plan: Plan) -> Episode:
    episode = deepcopy(start)
    for action in plan:
        if not episode.done:
            episode.step(action)
    return episode
