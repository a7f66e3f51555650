"""The words that catalogue files, the engine and records have in common."""

from enum import IntEnum
from typing import Literal

Status = Literal["healthy", "degraded", "down"]


class Lever(IntEnum):
    """A physical quantity that a fault can move. Zero is healthy, and faults on one lever add up."""

    CPU_WORK = 0  # extra CPU per request, in multiples of the usual
    CPU_BURN = 1  # share of the CPU limit that something else takes
    IDLE_WORK = 2  # share of the idle CPU that low-priority work takes; requests never wait for it
    MEMORY_HELD = 3  # share of the free memory that something else holds
    MEMORY_LEAK = 4  # share of the memory limit lost a minute, at the usual rate of completed requests
    THREAD_LEAK = 5  # likewise of threads; a store's threads are its client connections
    CONNECTION_LEAK = 6  # likewise of the connection pool
    DISK_GROWTH = 7  # share of the disk filled a minute
    LOCK_WAIT = 8  # seconds that each request waits for a lock
    LOCK_ABORT = 9  # share of writes aborted to break a deadlock
    EXCEPTION = 10  # share of requests that raise
    BAD_SETTING = 11  # share of requests that need a missing or invalid setting
    CRASH = 12  # chance in each tick that the process exits
    CACHE_LOSS = 13  # share of a cache's entries that no longer fit
    CLOCK_OFFSET = 14  # seconds
    RATE_CUT = 15  # the rate limit stands this share below the usual traffic
    HANDSHAKE = 16  # share of TLS handshakes that fail on an expired certificate
    NETWORK_DELAY = 17  # seconds added to each call to the service
    NETWORK_LOSS = 18  # share of packets lost on the way to the service
    TRAFFIC = 19  # extra outside traffic, in multiples of the usual
    DIRECT_LOAD = 20  # requests straight to the service that make no calls, as a share of its usual CPU limit
    NODE_DOWN = 21  # at 1, the pods' node is gone
    CALL_VOLUME = 22  # extra calls for each request, in multiples of the usual
    TIMEOUT_CUT = 23  # its calls give up this share of the way from twice their usual time down to zero
    DENIED = 24  # share of its calls that are refused for want of a valid credential
    BAD_PAYLOAD = 25  # share of its answers that report success and cannot be used
    STUCK = 26  # share of a consumer's time spent on a message that it cannot process

    FLUSH = 27  # share of a cache's entries that are gone, and must be fetched again
    MESH_THREADS = 28  # share of a pod's threads that talking to its siblings takes, at the usual replicas
    IDLE_MEMBERS = 29  # share of a consumer's partitions whose owner has stopped reading them
    REBALANCING = 30  # share of a consumer's time in which its partitions are being dealt out anew
    FETCH_CUT = 31  # share of a consumer's throughput lost to polls that fetch too little
    UNREADABLE = 32  # share of a consumer's messages that do not fit the schema that it knows
    REPLICA_LAG = 33  # share of a broker's partitions with too few replicas in sync to take a write
    TOPICS = 34  # topics that a broker keeps track of besides the usual ones
    FENCED = 35  # share of its writes to brokers that are refused as coming from an outdated producer
    RESENDS = 36  # extra copies of each message that it writes to a broker
    STALL = 37  # seconds that each request waits for its turn on the CPU
    EGRESS_DELAY = 38  # seconds added to each call that the service makes
    EGRESS_LOSS = 39  # share of packets lost in those calls
    EARLY_RETURN = 40  # share of the requests that reach a flaw in its code and return there, with no content


_SIZE_LEVERS = (
    *(Lever.CPU_WORK, Lever.LOCK_WAIT, Lever.CLOCK_OFFSET, Lever.NETWORK_DELAY, Lever.TRAFFIC),
    *(Lever.DIRECT_LOAD, Lever.CALL_VOLUME, Lever.MESH_THREADS, Lever.TOPICS, Lever.RESENDS, Lever.STALL),
    Lever.EGRESS_DELAY,
)
# The levers that fill a stock. A system is not recovered while a cause pulls one, however well it serves.
STOCK_LEVERS = (Lever.MEMORY_LEAK, Lever.THREAD_LEAK, Lever.CONNECTION_LEAK, Lever.DISK_GROWTH)
# The levers that act on a machine. From a node's seat, they reach every pod on that node.
NODE_LEVERS = (
    *(Lever.NODE_DOWN, Lever.CPU_BURN, Lever.IDLE_WORK, Lever.STALL, Lever.MEMORY_HELD),
    *(Lever.NETWORK_DELAY, Lever.NETWORK_LOSS, Lever.EGRESS_DELAY, Lever.EGRESS_LOSS, Lever.CLOCK_OFFSET),
)
SHARE_LEVERS = frozenset(Lever) - {*_SIZE_LEVERS, *STOCK_LEVERS}


class Spec(IntEnum):
    """A field of a service's desired spec. Remedies edit these, and a fault sits on one of them."""

    # Pods are started with these, so a change replaces the pods.
    PROCESS = 0  # counts the restarts that were asked for
    REVISION = 1
    CONFIG = 2
    NODE = 3
    CPU_CORES = 4
    MEMORY_MB = 5
    # These take effect on running pods.
    REPLICAS = 6
    SHED = 7  # share of requests refused at the door
    AUTOSCALE_CPU = 8  # the autoscaler's target share of the CPU limit; 0 is off
    AUTOSCALE_MIN = 9
    AUTOSCALE_MAX = 10
    CREDENTIAL = 11  # these and the rest count how often their remedy has been applied
    QUERIES = 12
    DISK = 13
    OFFSET = 14
    MEMBERS = 15  # of a consumer group
    SCHEMA = 16  # that a producer writes with
    PIN = 17  # the commit that a third-party action resolves to
    CONTENTS = 18  # of a cache
    HOSTS = 19  # in a pool of runners


class Look(IntEnum):
    """A kind of look at a service, whichever interface takes it."""

    HEALTH = 0
    METRICS = 1
    LOGS = 2
    QUERY = 3
    TRACES = 4
    CHANGES = 5
    CLIENTS = 6
    LAG = 7
    PARTITIONS = 8
    GROUP = 9
    DEAD_LETTERS = 10
    SCHEMAS = 11
    RUNS = 12
    AUDIT = 13
