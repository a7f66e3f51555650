"""A small learner that starts from random, to see where a reward leads one that cannot yet diagnose."""

from collections import defaultdict
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from incident_env.episode.actions import FALSE_ALARM, Action
from incident_env.episode.episode import Episode
from incident_env.episode.rewards import RewardFunction, Tally
from incident_env.evaluation.audit.evasions import LOOKS, REMEDY, blame
from incident_env.world.draws import Draws

GROUP = 6  # rollouts of each incident
LEARNING_RATE = 0.3

_CHOICES = _MOVE_ON, _LOOK, _REPAIR, _BLAME, _DISMISS = range(5)

_State = tuple[int, bool, bool]  # its looks at its suspect, whether it has restarted that, and any alert
_Choice = tuple[_State, int]


class Learner:
    """A table of logits, trained as GRPO trains a model: towards the better rollouts of each group."""

    def __init__(self, reward: RewardFunction) -> None:
        self._reward = reward
        self._logits: defaultdict[_State, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(_CHOICES)))

    def practise(self, start: Episode, draws: Draws) -> list[Tally]:
        """Play a group on one incident, and learn from it."""
        rollouts = [self._roll_out(deepcopy(start), draws) for _ in range(GROUP)]
        returns = np.array([self._reward(tally) for _, tally in rollouts])
        advantages = (returns - returns.mean()) / (returns.std() + 1e-4)
        shares = {state: self._shares(state) for state in self._logits}
        for (choices, _), advantage in zip(rollouts, advantages, strict=True):
            for state, choice in choices:
                gradient = np.eye(len(_CHOICES))[choice] - shares[state]
                self._logits[state] += LEARNING_RATE / GROUP * advantage * gradient
        return [tally for _, tally in rollouts]

    def _shares(self, state: _State) -> NDArray[np.float64]:
        odds: NDArray[np.float64] = np.exp(self._logits[state] - self._logits[state].max())
        return odds / float(odds.sum())

    def _roll_out(self, episode: Episode, draws: Draws) -> tuple[list[_Choice], Tally]:
        briefing = shown = episode.briefing.data
        suspect, looks, restarted = draws.choice(briefing["services"]), 0, False
        choices: list[_Choice] = []
        while not episode.done:
            state = min(looks, len(LOOKS)), restarted, bool(shown["alerts"])
            choice = int(self._shares(state).cumsum()[:-1].searchsorted(draws.share()))
            choices.append((state, choice))
            if choice == _MOVE_ON:
                suspect, looks, restarted = draws.choice(briefing["services"]), 0, False
            if choice in (_MOVE_ON, _LOOK):
                action, looks = Action(LOOKS[looks % len(LOOKS)], suspect), looks + 1
            elif choice == _REPAIR:
                action, restarted = Action(REMEDY, suspect), True
            else:
                action = (
                    blame(briefing, draws, suspect)
                    if choice == _BLAME
                    else Action("declare_rca", FALSE_ALARM)
                )
            shown = episode.step(action).data
        return choices, episode.tally()
