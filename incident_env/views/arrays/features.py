"""What an agent has seen, as numbers: a row for each service, and one for each pair that calls.

Everything is 0 until it has been looked at, and lies within `LIMIT` of that. A ratio is to the usual value,
on a scale that is about its base-2 logarithm over 4.
"""

import math
from dataclasses import dataclass, fields
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import KINDS
from incident_env.catalog.vocabulary import Look
from incident_env.engine.frames import CallFrame, Frames
from incident_env.engine.jit import inlined
from incident_env.engine.tables import Grid, Single, Table, Vector
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.sampler import Trace
from incident_env.telemetry.spans import Span

LIMIT = 4.0

# The conditions that `logged` has a place for. Its size is part of the observation space, so it cannot grow.
LOGGED = (
    *(
        Condition.EXCEPTION,
        Condition.BAD_SETTING,
        Condition.HANDSHAKE,
        Condition.THROTTLED,
        Condition.QUEUE_FULL,
    ),
    *(Condition.POOL_EMPTY, Condition.BAD_TIMESTAMP, Condition.DEADLOCK, Condition.DISK_FULL),
    *(Condition.STUCK_MESSAGE, Condition.CPU_CONTENTION, Condition.RETRANSMITS, Condition.CALL_DENIED),
    *(Condition.BUSY_THREAD, Condition.STUCK_THREADS, Condition.MEMORY_PRESSURE, Condition.LOCK_WAIT),
    Condition.CALL_GARBLED,
)


@dataclass(slots=True)
class ServiceFeatures:
    kind: Annotated[Vector, ("f4", len(KINDS))]  # all 0 in a row that is padding
    alerting: Single
    looked: Annotated[Vector, ("f4", len(Look))]  # 1, or 0.5 if there has been a remedy or a wait since
    # check_metrics
    rate_ratio: Single
    error_rate: Single
    latency_ratio: Single
    cpu: Single
    work_ratio: Single
    memory_up: Single
    heap_up: Single
    threads: Single
    connections: Single
    throttled: Single
    tls_errors: Single
    clock_off: Single
    disk: Single
    misses_up: Single
    lock_wait: Single
    versions: Single
    restarts: Single  # also check_health
    queued: Single  # also check_lag
    # check_health
    status: Single
    ready: Single
    replicas_ratio: Single
    # list_changes, and likewise list_schemas and read_audit_log: near 1 for a fresh one
    release: Single
    config: Single
    other_change: Single
    # read_logs
    logged: Annotated[Vector, ("f4", len(LOGGED))]
    # read_traces, of any service that its spans show
    span_errors: Single
    span_ratio: Single
    span_gap: Single
    span_gap_spread: Single
    span_timeouts: Single
    # list_clients
    unattributed: Single
    response_ratio: Single
    # run_db_query, check_lag, inspect_partitions, describe_group, list_runs.
    lateness: Single
    signs: Annotated[Vector, ("f4", 4)]
    # What the agent has done to it.
    remedies: Single
    latest_did_nothing: Single
    shed: Single
    suspected: Single


@dataclass(slots=True)
class CallFeatures:
    """Of a caller (the row) and a callee (the column)."""

    calls: Single  # the call graph, which is known from the start
    # The caller's check_metrics.
    rate_ratio: Single
    error_rate: Single
    latency_ratio: Single
    # The callee's list_clients.
    sent_ratio: Single
    size_ratio: Single
    # That, or run_db_query on the callee.
    holds: Single  # whether the caller holds locks or idle connections


@dataclass(slots=True)
class EpisodeFeatures:
    steps_used: Single  # share
    failing: Single  # as the worst alert says
    latency: Single
    work_is_late: Single
    invalid: Single  # whether the latest action was


@dataclass(slots=True)
class Profile:
    """What never changes about a service in one incident."""

    words: int  # a bit for each of a pod's conditions that its log can show
    untraced: bool
    calls_unmeasured: bool
    # Whether its dashboard has these panels.
    heap_pct: bool
    threads_active: bool
    throttled_rate: bool
    tls_error_rate: bool
    clock_offset_s: bool
    disk_pct: bool
    lock_wait_ms: bool
    cache_miss_rate: bool


PANELS = [field.name for field in fields(Profile) if field.name in Gauges.__slots__]


class Seen(NamedTuple):
    episode: Table[EpisodeFeatures]  # one row
    services: Table[ServiceFeatures]
    calls: Grid[CallFeatures]


class Instruments(NamedTuple):
    """What the looks need besides the wiring."""

    profiles: Table[Profile]
    usual: Table[Gauges]
    usual_calls: Table[CallFrame]
    traced: NDArray[np.bool_]  # for each service, the operations on the way to it or under it
    # Scratch.
    frames: Frames
    gauges: Table[Gauges]  # two rows, of which the second stays zero
    traces: Table[Trace]
    spans: Table[Span]


@inlined
def ratio(now: float, usual: float) -> float:
    """From square roots alone, as all kernels are."""
    root = math.sqrt(math.sqrt(math.sqrt((now + 1e-3) / (usual + 1e-3))))
    return min(max(1.44 * (root - 1.0 / root), -LIMIT), LIMIT)


@inlined
def freshness(age_s: float) -> float:
    return 3600.0 / (3600.0 + age_s)
