"""The world: everything that the physics reads and writes. It is all arrays, so a snapshot is a copy.

Rates are per second, times are in seconds, and a share runs from 0 to 1.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, NamedTuple

from incident_env.catalog.conditions import OWN_CONDITIONS
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.tables import Table, Vector

TICK_S = 15.0
NONE = -1  # in place of an index
BY_THE_OPERATOR = -2  # in place of a change note
ANY_SLOT = -2  # in place of the slot of a lone pod, once a cluster decides which pod has which

Levers = Annotated[Vector, ("f8", len(Lever))]
Index = Annotated[int, "u4"]  # unsigned, which spares each lookup the test for a negative index
Slots = Annotated[int, "u4"]  # a bit for each slot, modulo 32
Specs = Annotated[Vector, ("f8", len(Spec))]
Shares = Annotated[Vector, ("f4", OWN_CONDITIONS)]  # Each is valid only while its condition's bit is set.


class Exit(IntEnum):
    """Why a group's processes last died."""

    NEVER = 0
    ERROR = 1
    OUT_OF_MEMORY = 2
    NODE_LOST = 3


@dataclass(slots=True)
class Clock:
    key: Annotated[int, "i8"]  # of this world's noise
    tick: int
    noise: float  # 1 as a rule; 0 gives the steady state
    weather: float  # how much pods' luck with their machines varies: 0 or 1
    start_unix_s: float  # when tick 0 is
    traffic: float  # multiplies all outside traffic
    daily_swing: float  # how far the time of day moves that, up and down, as a share of it
    usual_wave: float  # the point of the daily wave, from -1 to 1, at which traffic is usual
    day_level: float  # what the time of day multiplies it by now
    nodes: int
    reserved_nodes: int  # The first ones, which hold only the pods that were put there by name.
    error_objective: float  # the share of an entry point's requests that may fail
    latency_factor: float  # how many times its usual 99th percentile it may take
    hurt_ticks: int  # how many ticks in a row some objective has been missed
    last_hurt_tick: int
    last_failing_tick: int  # the latest in which an entry point missed one
    work_is_late: bool  # whether a queue misses its own now
    harm: float  # user requests that have failed or come too late
    failures: float  # those that have failed
    severity: float  # the share that is harmed in this tick, where it is largest


@dataclass(slots=True)
class Service:
    first_group: Index
    end_group: Index
    first_operation: int
    kind: int  # its place in KINDS
    spec: Specs
    edited_s: Specs  # when each field of the spec was last set
    release_note: int  # these two are places in the scene's change notes, or NONE for the runtime's own
    config_note: int
    pinned: bool  # All its pods run on one node, as they do for a local volume.
    logs_steps: bool
    clock_offset_s: float  # that it always has
    possible_chronic: int
    chronic: int  # a bit for each condition that stray requests meet in it
    stray_share: float  # of its traffic, for each of those
    failing_strays: int  # how many of those fail a request, and how many delay it
    slow_strays: int
    stray_operation: int  # that they ask for
    stray_call: int  # that they make, or NONE
    threads: float  # per pod
    pool: float  # connections per pod to `pool_peer`
    pool_peer: int
    queue_limit: float  # messages; above 0 for a consumer, whose callers hand work over and do not wait
    lag_objective_s: float
    best_hit_rate: float  # above 0 for a cache
    base_memory_mb: float
    base_disk: float
    start_s: float
    variability: float  # of a request's CPU time: its spread over its mean
    least_wait_s: float  # that any of its operations spends off the CPU, but for its calls
    usual_pod_rate: float
    usual_cores: float
    usual_replicas: float
    deployed_by: int  # the operation of the pipeline that ships its releases, or NONE
    burdened_operation: int  # the one that a client's fault makes costly, or NONE
    burden: float  # the part of its extra CPU per request which that operation alone spends
    unreached: float  # share of its users' requests that never find a pod
    # Summed over its operations in each tick.
    offered: float
    cpu_demand: float  # cores
    writes: float
    jitter: float  # how slow its machines happen to be, in standard deviations
    direct_rate: float  # of what is offered, the part that comes by no call
    finished: float  # requests whose calls have all been made, or tried
    finished_ok: float
    finished_s: float  # time off the CPU
    finished_square: float
    pool_wanted: float  # connections
    # Carried into the next tick.
    cpu_s: float  # of an average request
    held_s: float  # how long an average request holds a thread off the CPU
    pool_demand: float
    served: float
    admit: float  # requests started, over those offered
    starved: float  # share of calls that get no pooled connection
    call_volume: float  # these six are its pods' levers, weighted by their traffic
    timeout_cut: float
    denied: float
    fenced: float
    resends: float
    early_return: float
    egress_s: float  # what its pods' own network adds to a call: mean and mean square
    egress_square: float
    hit_rate: float
    refill: float  # share of a cache's misses that are fetched and so refill it


@dataclass(slots=True)
class Group:
    """Pods of one service that are alike, and so share one computation. A pod that diverges gets its own.

    A service's pods fill numbered slots from 0. A group has those from its first to the next group's first.
    """

    service: Index
    first_slot: int
    count: int
    node: int  # that they run on, or NONE if the scheduler has spread them
    weight: float  # of each of its ready pods, as the service's traffic is spread over them
    running: Specs  # what its pods were started with
    rollout: int  # how often that has changed
    generation: int  # how often they have been replaced, for whatever reason
    born_s: float  # when they last were
    levers: Levers
    pulled: bool  # whether any of those is
    # Stocks.
    leaked_mb: float
    leaked_threads: float  # share
    leaked_connections: float  # share of the pool
    filled_disk: float  # share, on top of the base
    kept_disk: float  # the part of that which is clients' data, and so stays
    backlog: float  # requests
    coldness: float  # share of a cache that is still empty
    unrouted: float  # share of requests whose way was never learnt, for want of threads
    # The weather, which changes each minute.
    drift: float  # of its base memory, as a share
    extra_work: float  # CPU per request, in multiples of the usual
    stall_s: float
    disturbed: bool
    # Life cycle.
    starting: int  # pods that are not ready
    starting_s: float  # until they are
    backoff_s: float
    uptime_s: float
    restarts: int
    old_restarts: int  # that its first pod had before any history
    last_exit: int
    crashes_with: int  # the Condition that a crash would log
    # This tick.
    added: int  # pods that are new in it, by scaling
    died_with: int  # the Condition with which its processes died, or NONE
    launched_s: float  # how far into it they were started again, or 0
    share: float  # of the service's traffic
    served: float
    work: float  # CPU per request, in multiples of the usual
    slowdown: float  # seconds that a CPU-second takes on an otherwise idle pod
    stretch: float  # how much longer, for sharing the CPU with other requests
    wait_s: float  # in the backlog, for locks and in pauses
    refused: float  # share turned away at once
    dropped: float  # share of the rest that is beyond its capacity and gets no answer
    failed: float  # share of the started that fails here
    failed_writes: float  # further share, of writes
    conditions: int  # a bit for each that it is in
    shares: Shares  # of its requests, or of its time, that each of those affects
    overloaded: bool
    cpu: float  # shares of the limits
    disk: float
    memory: float
    heap: float  # the process's own part of that
    threads: float
    pool: float
    hit_rate: float


@dataclass(slots=True)
class Operation:
    """An endpoint of a service. A caller comes before its callees."""

    service: Index
    next_operation: int  # of the same service, or NONE
    first_call: Index
    end_call: Index
    outside_rate: float  # from users, or from a job's own schedule
    entry: bool  # users call it
    ships: bool  # it is the run of a pipeline that deploys some service
    cpu_s: float
    usual_wait_s: float  # on its own disk or on something outside the system
    writes: bool
    latency_objective_s: float  # for an entry point's 99th percentile
    usual_s: float
    # This tick.
    offered: float
    from_outside: float
    admitted: float
    work_s: float  # CPU time of a request, before its pod's slowdown
    wait_s: float
    calls_s: float  # time in its calls: mean and variance
    calls_variance: float
    calls_ok: float  # share whose hard dependencies all answered
    empty: float  # share of those that returned early
    # These are kept only for an entry point, and for a pipeline that ships.
    error: float
    latency_s: float
    variance: float
    late: float  # share of requests that miss the latency objective


@dataclass(slots=True)
class Call:
    """One operation's use of another. An operation makes its calls in order."""

    callee: Index
    per_request: float
    timeout_s: float
    retries: int
    soft: bool  # the caller goes on without it
    background: bool  # and does not wait for it either
    pooled: bool
    produces: bool  # it writes to a broker
    after_miss: int  # the call to a cache that must miss for this one to be made
    usual_s: float
    # Where a cluster's routes end short of the callee.
    lost: float  # share that fails at once
    hung: float  # share that is never answered
    lost_as: int  # the Condition that the caller notices, or 0 if every call arrives
    lost_by: Slots  # the caller's pods that this happens to
    # This tick, as the caller sees it.
    burdened: int  # the service that a fault of the caller reaches through it, or NONE
    request_size: float  # in that case, in multiples of the usual
    limit_s: float  # the timeout in force
    wanted: float  # calls for each request that gets this far
    unsent: float  # share that fails for want of a connection or a credential
    fanout: float  # attempts that reach the callee for each request of the caller
    tried: float  # calls for each request of the caller, before retries
    error: float
    timeouts: float
    garbled: float  # share of the successful answers that are of no use
    empty: float  # share of the others that have no content, if the caller tests for that
    latency_s: float


@dataclass(slots=True)
class Fault:
    """Pulls one lever for as long as its seat is in use. A mechanism has a row for each of its levers."""

    service: int  # that has the seat
    slot: int  # of the one pod that has it, or NONE for all
    node: int  # that it acts on, or NONE
    seat: int  # a Spec field
    seat_value: float
    old_code_only: bool  # pods of a recent release are immune
    host: int  # the service whose lever it is: that same one, or a peer that it burdens
    call: int  # by which it reaches such a peer, or NONE
    request_size: float
    lever: int
    size: float
    start_s: float
    end_s: float
    ramp_s: float
    period_s: float  # above 0 if it comes and goes


class World(NamedTuple):
    clock: Table[Clock]  # one row
    services: Table[Service]
    groups: Table[Group]
    operations: Table[Operation]
    calls: Table[Call]
    faults: Table[Fault]


class Wiring(NamedTuple):
    """The tables that telemetry reads beside the frames. None of them has a fault or a lever."""

    clock: Table[Clock]
    services: Table[Service]
    operations: Table[Operation]
    calls: Table[Call]
