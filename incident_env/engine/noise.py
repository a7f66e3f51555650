"""Counter-based random numbers: a draw is a hash of its key and its place, so none depends on another."""

import math

import numpy as np

from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.tables import Vector

# Each purpose has streams of its own, so that a change to one moves no other. A row adds its index.
SCENARIO_STREAM = 0
ONSET_STREAM = 1
DAY_STREAM = 2
TRAFFIC_STREAMS = 1 << 32
WORK_STREAMS = 2 << 32
CRASH_STREAMS = 3 << 32
FAULT_STREAMS = 4 << 32
RELEASE_STREAMS = 5 << 32
LOG_STREAMS = 6 << 32
TRACE_STREAMS = 7 << 32
WEAR_STREAMS = 8 << 32
VIEW_STREAMS = 9 << 32
WEATHER_STREAMS = 10 << 32
NODE_STREAMS = 11 << 32
BALANCE_STREAMS = 12 << 32
CODE_STREAMS = 20 << 32
STEP_STREAMS = 21 << 32

SLOTS = 1 << 12  # more than a service can have pods, so a service and a slot make one stream

# The constants of SplitMix64.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@inlined
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inlined
def subkey(key: int, stream: int, counter: int) -> int:
    """A key of 53 bits, for one thing that needs many draws."""
    bits = _mix(_mix(np.uint64(key) + _GOLDEN * np.uint64(stream)) + _GOLDEN * np.uint64(counter))
    return int(np.int64(bits >> np.uint64(11)))


@inlined
def uniform(key: int, stream: int, counter: int) -> float:
    """A number in [0, 1)."""
    return subkey(key, stream, counter) / 2.0**53


@inlined
def wander(key: int, stream: int, position: float) -> float:
    """Like `jitter` at each whole position, and moving smoothly between them."""
    knot = math.floor(position)
    before, after = jitter(key, stream, knot), jitter(key, stream, knot + 1)
    return before + (position - knot) * (after - before)


@inlined
def jitter(key: int, stream: int, counter: int) -> float:
    """A number with mean 0 and standard deviation 1."""
    return (uniform(key, stream, counter) - 0.5) * math.sqrt(12.0)


@entry_point
def fill_uniform(key: int, stream: int, first: int, out: Vector) -> None:
    for index in range(len(out)):
        out[index] = uniform(key, stream, first + index)
