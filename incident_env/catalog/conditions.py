"""What a process can notice about itself and its calls. Telemetry is keyed on these, never on a fault."""

from enum import IntEnum
from typing import Self


class Effect(IntEnum):
    """What a condition does to a request that meets it."""

    NOTHING = 0
    DELAYS = 1
    REFUSES = 2
    FAILS = 3
    FAILS_WRITES = 4


_CODE = ("service", "job", "consumer", "registry", "secret", "action")
_SERVERS = (*_CODE, "database", "cache", "broker")


class Condition(IntEnum):
    """A runtime's file has wordings for these, by their names in lower case."""

    effect: Effect
    status: int  # of the answer to a request that fails so
    told: str  # the condition that its caller then notices
    chronic_in: tuple[str, ...]  # the kinds of service that may meet it now and then while they are healthy

    def __new__(
        cls,
        effect: Effect = Effect.NOTHING,
        status: int = 500,
        told: str = "CALL_FAILED",
        chronic_in: tuple[str, ...] = (),
    ) -> Self:
        member = int.__new__(cls, len(cls.__members__))
        member._value_ = len(cls.__members__)
        member.effect, member.status, member.told, member.chronic_in = effect, status, told, chronic_in
        return member

    # Of a pod. A frame has a bit and a share for each of these.
    DOWN = Effect.REFUSES, 503, "CALL_REFUSED"
    SHEDDING = Effect.REFUSES, 503
    HANDSHAKE = Effect.REFUSES, 503, "CALL_HANDSHAKE", _SERVERS
    THROTTLED = Effect.REFUSES, 429, "CALL_THROTTLED", _CODE
    QUEUE_FULL = Effect.FAILS, 503
    POOL_EMPTY = Effect.FAILS, 500
    EXCEPTION = Effect.FAILS, 500, "CALL_FAILED", (*_CODE, "pipeline")
    BAD_SETTING = Effect.FAILS, 500, "CALL_FAILED", (*_CODE, "pipeline")
    BAD_TIMESTAMP = Effect.FAILS, 401, "CALL_DENIED", _CODE
    NO_THREADS = Effect.FAILS, 500, "CALL_FAILED", _CODE
    UNREADABLE = Effect.FAILS, 500, "CALL_FAILED", ("consumer",)
    DEADLOCK = Effect.FAILS_WRITES, 500, "CALL_DEADLOCK", ("database",)
    DISK_FULL = Effect.FAILS_WRITES, 500, "CALL_DISK_FULL"
    UNDER_REPLICATED = Effect.FAILS_WRITES, 500, "CALL_FAILED", ("broker",)
    STUCK_MESSAGE = Effect.DELAYS, 200, "CALL_FAILED", ("consumer",)
    REBALANCING = Effect.DELAYS, 200, "CALL_FAILED", ("consumer",)
    CPU_CONTENTION = Effect.DELAYS, 200, "CALL_FAILED", (*_SERVERS, "runner")
    RETRANSMITS = Effect.DELAYS, 200, "CALL_FAILED", (*_SERVERS, "runner")
    BUSY_THREAD = Effect.DELAYS, 200, "CALL_FAILED", (*_CODE, "database")
    STUCK_THREADS = Effect.DELAYS, 200, "CALL_FAILED", _SERVERS
    CONNECTION_HELD = Effect.DELAYS, 200, "CALL_FAILED", _CODE
    MEMORY_PRESSURE = Effect.DELAYS, 200, "CALL_FAILED", (*_CODE, "database", "broker")
    LOCK_WAIT = Effect.DELAYS, 200, "CALL_FAILED", ("database", "pipeline")
    MANY_TOPICS = ()
    EVICTING = ()
    BACKGROUND_WORK = ()
    BAD_PAYLOAD = ()  # Its callers notice this one, and it does not.
    # Of a pod, about a call that it makes. These have a bit and a share too.
    CALL_DENIED = Effect.FAILS, 401, "CALL_FAILED", _CODE
    CALL_FENCED = Effect.FAILS, 500, "CALL_FAILED", _CODE
    CALL_GARBLED = Effect.FAILS, 500, "CALL_FAILED", _CODE
    CALL_HEAVY = Effect.DELAYS, 200, "CALL_FAILED", _CODE
    # Of a call.
    CALL_TIMEOUT = Effect.FAILS, 504
    CALL_REFUSED = Effect.FAILS, 502
    CALL_HANDSHAKE = Effect.FAILS, 502
    CALL_THROTTLED = Effect.FAILS, 429
    CALL_DEADLOCK = Effect.FAILS, 500
    CALL_DISK_FULL = Effect.FAILS, 500
    CALL_FAILED = Effect.FAILS, 500
    CALL_SLOW = Effect.DELAYS, 200
    CACHE_MISSES = ()
    # Of a pod's ordinary life.
    REQUEST = ()
    REQUEST_SLOW = ()
    REQUEST_FAILED = ()
    CHRONIC = ()  # A warning about nothing that any request feels.
    STARTED = ()
    STOPPED = ()
    CRASHED = ()
    CRASHED_ON_MESSAGE = ()
    CRASHED_ON_REQUEST = ()
    OUT_OF_MEMORY = ()
    # Of a call that a cluster's network does not deliver.
    CALL_NO_HOST = Effect.FAILS, 502
    CALL_UNREACHED = Effect.FAILS, 502  # for a reason that the reply gives
    CALL_EMPTY = ()  # The answer has a good status and no content, so its caller returns early too.
    # Of a request on its way through a program that logs its steps.
    STEP_BEGUN = ()
    STEP_CALLED = ()
    STEP_FINISHED = ()
    STEP_FOUND_NOTHING = ()


CONDITIONS = tuple(Condition)
OWN_CONDITIONS = int(Condition.CALL_TIMEOUT)  # how many a frame has room for
assert OWN_CONDITIONS < 32, "the bits of a pod's conditions are kept in a signed 32-bit field"

# The traits by a condition's number, as kernels read them.
EFFECTS = tuple(int(each.effect) for each in Condition)
STATUSES = tuple(each.status for each in Condition)
TOLD = tuple(int(Condition[each.told]) for each in Condition)
