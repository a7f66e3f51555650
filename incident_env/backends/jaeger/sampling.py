"""The traces that were sampled at some ticks, and their names. None is stored."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.backends.promql.limits import Budget
from incident_env.engine.history import USUAL
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import array, table
from incident_env.telemetry.sampler import MOST_SPANS, Trace, sample_share
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.spans import Span
from incident_env.world.past import BLOCK_TICKS, OLDEST_TICK
from incident_env.world.scene import Scene

REQUESTS_PER_TICK = 2000  # that are usually traced at most, over all services

_SHARES: list[float] = [digit / 10**power for power in range(1, 10) for digit in (10, 5, 2)]
_KEY_BITS, _WORD, _ODD = 53, 2**64, 0x9E3779B97F4A7C15
_SPAN_SAMPLES, _PAST_SAMPLES = 4, 4  # what a request and a tick of one service's past count as


def sampled_share(scene: Scene) -> float:
    """Of the requests from outside. A site has chosen a round figure to suit its usual traffic."""
    requests = TICK_S * array(scene.history.frames.operations)["rate"][USUAL].sum(dtype=np.float64)
    return next((share for share in _SHARES if share * requests <= REQUESTS_PER_TICK), _SHARES[-1])


def traced_services(scene: Scene) -> NDArray[np.bool_]:
    return np.array([not lacks(scene, each, "traces") for each in scene.system.by_index])


def trace_id(key: int, tick: int) -> str:
    """It holds its tick, so that a trace can be drawn again from its name alone."""
    return f"{key << (64 - _KEY_BITS):016x}{(key + tick) * _ODD % _WORD:016x}"


def key_and_tick(number: int) -> tuple[int, int]:
    key = number >> (128 - _KEY_BITS)
    return key, (number * pow(_ODD, -1, _WORD) - key + _WORD // 2) % _WORD - _WORD // 2


class Sample(NamedTuple):
    """The requests of one tick's traces. Each has a span at its caller, and under that one at its callee."""

    tick: int
    traces: NDArray[Any]
    requests: NDArray[Any]
    trace: NDArray[np.intp]  # of each request
    parent: NDArray[np.intp]  # A trace's first request is its own parent.
    service: NDArray[np.intp]
    at_caller: NDArray[np.bool_]  # whether there is such a span
    at_callee: NDArray[np.bool_]


class Sampler:
    """For one request, during which the world stands still."""

    def __init__(self, scene: Scene, budget: Budget) -> None:
        self._scene, self._budget, self._share = scene, budget, sampled_share(scene)
        self._services = array(scene.wiring.operations)["service"].astype(np.intp)
        self._traced, self._block = traced_services(scene), (0, scene.history.frames)
        self._room = table(Trace, 2 * REQUESTS_PER_TICK), table(Span, 2 * REQUESTS_PER_TICK + MOST_SPANS)

    def ticks(self, first: int, last: int) -> range:
        """Those of them that have happened and are retained."""
        return range(max(first, OLDEST_TICK), min(last, self._scene.tick) + 1)

    def sample(self, tick: int) -> Sample:
        """Valid until the next call."""
        scene = self._scene
        if (block := min(tick // BLOCK_TICKS, 0)) != self._block[0]:
            self._budget.spend(1, _PAST_SAMPLES * BLOCK_TICKS * len(self._traced))
            self._block = block, scene.frames_at(tick)
        frames = self._block[1]
        while (
            count := sample_share(scene.wiring, frames, (tick, tick + 1), self._share, *self._room)
        ) == NONE:
            self._budget.spend(1, _SPAN_SAMPLES * len(self._room[1]))
            self._room = table(Trace, 2 * len(self._room[0])), table(Span, 2 * len(self._room[1]))
        traces = array(self._room[0])[:count]
        requests = array(self._room[1])[: traces["count"].sum()]
        self._budget.spend(20, _SPAN_SAMPLES * len(requests) // 20)
        trace = np.repeat(np.arange(count), traces["count"])
        parent = traces["first"][trace] + np.maximum(requests["parent"], 0)
        service, groups = self._services[requests["operation"]], array(frames.groups)
        # A consumer that is down takes messages, and reads none. An untraced service passes no trace on.
        is_up = groups["ready"][tick % len(groups), requests["group"]] > 0
        served = requests["arrived"] & is_up & self._traced[service]
        while (lost := served & ~served[parent]).any():
            served &= ~lost
        at_caller = (requests["parent"] != NONE) & served[parent]
        return Sample(tick, traces, requests, trace, parent, service, at_caller, served)
