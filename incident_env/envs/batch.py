"""Lanes over a pool, as the array environment and its vector form both use them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.engine.frames import Frames, ring_of
from incident_env.engine.jit import direct
from incident_env.engine.tables import array, table
from incident_env.envs.lane_rewards import LaneAccounts
from incident_env.envs.lanes import Lane, Outcomes, Scratch, States, start_lanes, step_lanes
from incident_env.envs.layout import PARTS, Layout
from incident_env.envs.pool import build_pool
from incident_env.envs.sampled_lanes import SampledLanes
from incident_env.episode.arguments import Arguments
from incident_env.episode.resolution import resolve, task_of
from incident_env.episode.rewards import SHAPED, RewardFunction
from incident_env.rules.moves import Move
from incident_env.telemetry.alerts import RESOURCE_RULES, room_for_alerts
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.sampler import MOST_FOLDED_SPANS, Trace
from incident_env.telemetry.spans import Span
from incident_env.views.traces import SHOWN
from incident_env.world.draws import key_of

Observation = dict[str, NDArray[np.float32]]

FEWEST_LANES_PER_THREAD = 128  # below this, waking a thread costs more than it saves

_start_lanes, _step_lanes = direct(start_lanes), direct(step_lanes)


class Batch:
    _accounts: LaneAccounts | None = None  # Without them, the compiled rules pay.
    _sampled: SampledLanes | None = None

    def __init__(
        self,
        sections: Sequence[Arguments],
        layout: Layout,
        seeds: Sequence[int],
        lanes: int,
        threads: int = 1,
        *,
        score_only: bool,
        reward: RewardFunction | None = None,
        sampled: SampledLanes | None = None,
    ) -> None:
        """The pool has the incidents of `seeds` for each of `sections`, among which `sampled` chooses."""
        self.pool, self.service_names = build_pool(sections, seeds, layout.choices, score_only=score_only)
        self.states = States(*(np.zeros((lanes, *each.shape[1:]), each.dtype) for each in self.pool.states))
        self.lanes = table(Lane, lanes)
        threads = max(min(threads, lanes // FEWEST_LANES_PER_THREAD), 1)
        bounds = pairwise(lanes * place // threads for place in range(threads + 1))
        self._shares = [(self._scratch(), first, end) for first, end in bounds]
        self._threads: ThreadPoolExecutor | None = None
        if not reward and resolve(sections[0]).reward == "shaped" and not task_of(sections[0]).classic:
            reward = SHAPED
        self._accounts, self._sampled = LaneAccounts(reward, self.pool, lanes) if reward else None, sampled

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_threads": None}

    @property
    def sheets(self) -> NDArray[Any]:
        return self.states.sheet[:, 0]

    def start(self, seeds: Sequence[int | None], chosen: NDArray[np.bool_] | None = None) -> None:
        """Reset the chosen lanes, or all of them.

        A lane's seed is its first incident's place in the pool, and decides the later ones. A lane with no
        seed goes on to its next incident.
        """
        lanes = array(self.lanes)
        chosen = np.ones(len(lanes), np.bool_) if chosen is None else chosen
        seeded = {lane: seed for lane, seed in enumerate(seeds) if seed is not None and chosen[lane]}
        rows = list(seeded)
        lanes["key"][rows], lanes["episodes"][rows] = [key_of("lane", seed) for seed in seeded.values()], 0
        lanes["incident"][rows] = [seed % len(self.pool.counts) for seed in seeded.values()]
        if self._sampled:
            self._sampled.reseed(seeded)
        left_over = lanes["over"] & ~chosen
        lanes["over"] = chosen
        self.begin_next()
        lanes["over"] = left_over

    def begin_next(self) -> None:
        """In the lanes whose episode is over. Otherwise their next step does that."""
        if self._accounts:
            self._accounts.open(array(self.lanes)["over"])
        self._sample()
        _start_lanes(self.pool, self.states, self.lanes, 0, len(self.lanes))

    def step(self, actions: NDArray[np.int64]) -> Outcomes:
        if not (self._accounts or self._sampled):
            return self._play(actions)
        lanes = array(self.lanes)
        begun = lanes["over"].copy()
        self._sample()
        out = self._play(actions)
        if self._sampled:
            self._sampled.report(lanes["over"], self.sheets["success"])
        if self._accounts:
            out.rewards[:] = self._accounts.pay(self.states, lanes["incident"], begun, lanes["over"])
        return out

    def _sample(self) -> None:
        """Name the next incident of each lane whose episode is over, as a lane's first is named."""
        if self._sampled:
            lanes = array(self.lanes)
            over = np.flatnonzero(lanes["over"])
            lanes["incident"][over], lanes["episodes"][over] = self._sampled.next_incidents(over.tolist()), 0

    def _play(self, actions: NDArray[np.int64]) -> Outcomes:
        out = Outcomes(
            np.empty(len(actions)), np.empty(len(actions), np.bool_), np.empty(len(actions), np.bool_)
        )
        common, (own, *others) = (self.pool, self.states, self.lanes, actions, out), self._shares
        if others and not self._threads:
            self._threads = ThreadPoolExecutor(len(others), "incident-env-lanes")
        running = [self._threads.submit(_step_lanes, *common, *share) for share in others if self._threads]
        _step_lanes(*common, *own)
        for each in running:
            each.result()
        return out

    def observation(self) -> Observation:
        """Views of the lanes' own memory."""
        episode, *rest = self.states.seen_episode, self.states.seen_services, self.states.seen_calls
        numbers = [each.view(np.float32).reshape(*each.shape, -1) for each in rest]
        return dict(zip(PARTS, (episode.view(np.float32), *numbers), strict=True))

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown()
            self._threads = None

    def _scratch(self) -> Scratch:
        states = self.states
        frames = ring_of(1, states.groups.shape[1], states.operations.shape[1], states.calls.shape[1])
        rows = 1 if self.pool.alert_rules & RESOURCE_RULES else 0
        step_frames = Frames(*(array(each)[:rows] for each in frames))
        lengths = {Gauges: 2, Trace: SHOWN, Span: (SHOWN + 1) * MOST_FOLDED_SPANS}
        gauges, traces, spans = (array(table(row, length)) for row, length in lengths.items())
        alerts = array(room_for_alerts(states.services.shape[1], states.operations.shape[1]))
        return Scratch(
            frames, step_frames, gauges, traces, spans, alerts, array(table(Move, 1)), np.zeros(1, np.int32)
        )
