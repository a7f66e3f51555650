"""Rewards for training. A reward says what an episode is worth so far, and each step pays the change.

So an episode's rewards add up to what its last tally is worth, and nothing can be earned twice.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, NamedTuple

from incident_env.errors import InputError

Figure = Any  # a number, or in the array form an array with a number for each lane


class Tally(NamedTuple):
    """What the grader has noted of an episode so far. It tells where the cause is, so no agent may see it."""

    evidence: Figure  # the share of the looks that the score asks for that has been taken at the causes
    repaired: Figure  # the share of the causes that has been cleared
    steps: Figure  # the share of the step limit that has been used
    wrong_remedies: Figure  # on innocent services
    needless_remedies: Figure  # on a cause's service
    # The rest are 0 until the episode has ended. All but `score` and `found` are then 0 or 1.
    ended: Figure
    score: Figure
    found: Figure
    success: Figure
    guessed: Figure  # something was declared on too few looks
    undeclared: Figure  # nothing was declared
    dismissed: Figure  # a real incident was declared a false alarm

    @property
    def harm(self) -> Figure:
        """It rises from 0 towards 1 with each wrong remedy, and half as fast with each needless one."""
        weight = self.wrong_remedies + 0.5 * self.needless_remedies
        return weight / (weight + 2.0)


RewardFunction = Callable[[Tally], Figure]


@dataclass(frozen=True, kw_only=True)
class Reward:
    """A weight for each part of a tally. The defaults are `reward="shaped"` on all but the classic tasks.

    An attempt loses at most `steps` and `harm`, however badly it goes, and each way round an attempt
    costs at least as much as those two together.
    """

    score: float = 1.0
    evidence: float = 0.1
    repaired: float = 0.1
    steps: float = -0.15  # more than `evidence`, or it would pay to look at every service in turn
    harm: float = -0.1
    guessed: float = -0.25
    undeclared: float = -0.3
    dismissed: float = -0.6  # A false alarm scores 1 for no work, so a wrong claim of one must cost most.

    def __post_init__(self) -> None:
        for field in fields(self):
            weight = getattr(self, field.name)
            if not (isinstance(weight, Real) and math.isfinite(weight)):
                raise InputError(f"the reward's weight for {field.name} must be a finite number")

    def __call__(self, tally: Tally) -> Figure:
        return (
            self.score * tally.score
            + self.evidence * tally.evidence
            + self.repaired * tally.repaired
            + self.steps * tally.steps
            + self.harm * tally.harm
            + self.guessed * tally.guessed
            + self.undeclared * tally.undeclared
            + self.dismissed * tally.dismissed
        )


SHAPED = Reward()


class Account:
    """What one episode has been paid."""

    def __init__(self, reward: RewardFunction) -> None:
        self._reward, self._paid = reward, 0.0

    def pay(self, tally: Tally) -> float:
        worth = worth_of(self._reward, tally)
        due, self._paid = worth - self._paid, worth
        return float(rounded(due))


def worth_of(reward: RewardFunction, tally: Tally) -> float:
    worth = reward(tally)
    try:
        if math.isfinite(worth):
            return float(worth)
    except TypeError:
        pass
    raise InputError(f"the reward function must return a finite number, and returned {worth!r:.80}")


def rounded(figure: Figure) -> Figure:
    """To six places, in the same way for a number and for an array."""
    return (figure * 1e6 + 0.5) // 1.0 / 1e6
