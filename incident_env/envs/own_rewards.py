"""An environment's `reward` may be a function of the user's, which only that environment then knows of."""

from collections.abc import Mapping

from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import task_of
from incident_env.episode.rewards import RewardFunction
from incident_env.errors import InputError


def split_reward(given: Mapping[str, object]) -> tuple[RewardFunction | None, dict[str, object]]:
    """The function, if there is one, and the arguments for the episodes beneath it."""
    reward = given.get("reward")
    if isinstance(reward, type):
        raise InputError(f"reward: {reward.__name__} is a class, so write {reward.__name__}()")
    return (reward, {**given, "reward": "outcome"}) if callable(reward) else (None, dict(given))


def check_split(reward: RewardFunction | None, arguments: Arguments) -> None:
    if reward and arguments.split == "test" and not task_of(arguments).classic:
        raise InputError("a tally gives the cause away, so the test split allows only reward='outcome'")
