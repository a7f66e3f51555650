"""Paying a batch's lanes by a reward function, which is called once a step for all of them."""

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.state import NONE
from incident_env.engine.tables import array
from incident_env.envs.lanes import Pool, States
from incident_env.episode.rewards import RewardFunction, rounded
from incident_env.episode.tallies import tallies_of
from incident_env.errors import InputError

Flags = NDArray[np.bool_]


class LaneAccounts:
    def __init__(self, reward: RewardFunction, pool: Pool, lanes: int) -> None:
        self._reward, self._paid = reward, np.zeros(lanes)
        services = pool.truth["service"]
        is_padding = np.arange(services.shape[1]) >= array(pool.counts)["causes"][:, None]
        self._services = np.where(is_padding, NONE, services)

    def open(self, lanes: Flags) -> None:
        """These begin an episode."""
        self._paid[lanes] = 0.0

    def pay(
        self, states: States, incidents: NDArray[np.int32], begun: Flags, ended: Flags
    ) -> NDArray[np.float64]:
        """Those that have only `begun` an episode in this step are paid nothing."""
        ledgers = states.sheet[:, 0], states.looks_taken, states.progress
        worth = np.asarray(self._reward(tallies_of(self._services[incidents], *ledgers, ended)))
        if worth.shape not in ((), begun.shape) or worth.dtype.kind not in "biuf":
            raise InputError("the reward function must return a number for each lane")
        if not np.isfinite(worth).all():
            raise InputError("the reward function must return a finite number for each lane")
        self.open(begun)
        before, self._paid = self._paid, np.where(begun, 0.0, worth)
        due: NDArray[np.float64] = rounded(self._paid - before)
        return due
