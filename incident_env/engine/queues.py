"""Each replica group is a queue: what it turns away, how fast it serves, and what fails inside it."""

import math

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.calls import egress
from incident_env.engine.conditions import PRESSURE_FROM, has, note
from incident_env.engine.jit import inlined
from incident_env.engine.noise import WORK_STREAMS, jitter
from incident_env.engine.state import NONE, TICK_S, Group, Service, World

WORK_NOISE = 0.13  # standard deviation of the CPU per request in a tick, as a share of it
BUSIEST = 0.95  # past this utilisation, further delay is the backlog's
LONGEST_WAIT_S = 15.0  # in a backlog of requests
IDLE_CPU = 0.02  # share of the limit that a pod uses with no traffic
LONGEST_PAUSE_S = 2.0  # that reclaiming memory adds to a request
CLOCK_LEEWAY_S = 60.0  # that signed timestamps are allowed
TOKEN_LIFE_S = 900.0
TOPICS_PER_WORK = 1000.0  # that many more cost a broker the usual CPU of a request once again
MOST_MESH_THREADS = 0.9  # the kernel refuses more, and the rest are left to serve


@inlined
def serve_load(world: World) -> None:
    """Spread each service's load over its ready pods, and serve it."""
    clock = world.clock[0]
    for number in range(len(world.services)):
        service, ready = world.services[number], 0.0
        for index in range(service.first_group, service.end_group):
            group = world.groups[index]
            ready += (group.count - group.starting) * group.weight
        if service.offered > 0.0:
            service.cpu_s = service.cpu_demand / service.offered
        service.jitter = clock.noise * jitter(clock.key, WORK_STREAMS + number, clock.tick)
        service.served = service.starved = service.hit_rate = 0.0
        service.call_volume = service.timeout_cut = service.denied = service.fenced = service.resends = 0.0
        service.egress_s = service.egress_square = service.early_return = 0.0
        for index in range(service.first_group, service.end_group):
            group = world.groups[index]
            if ready > 0.0:
                group.share = (group.count - group.starting) * group.weight / ready
            else:
                group.share = 1.0 if index == service.first_group else 0.0
            extra = group.levers[Lever.CPU_WORK] + group.levers[Lever.TOPICS] * (1.0 / TOPICS_PER_WORK)
            group.work = (1.0 + extra + group.extra_work) * (1.0 + WORK_NOISE * service.jitter)
            group.conditions = 0
            _refuse(service, group)
            _queue(service, group)
            _fail(service, group)
            service.served += group.served
            _equip_calls(service, group)
            group.hit_rate = service.best_hit_rate * (1.0 - group.coldness) * _left(group, Lever.CACHE_LOSS)
            service.hit_rate += group.share * group.hit_rate
        service.admit = service.served / service.offered if service.offered > 0.0 else 1.0


@inlined
def memory_pressure(service: Service, group: Group) -> float:
    """The share of its time that a process spends reclaiming memory. A cache evicts instead."""
    if group.memory <= PRESSURE_FROM or service.best_hit_rate > 0.0:
        return 0.0
    return 0.9 * min((group.memory - PRESSURE_FROM) / (1.0 - PRESSURE_FROM), 1.0) ** 2


@inlined
def _left(group: Group, lever: Lever) -> float:
    return max(1.0 - float(group.levers[lever]), 0.0)


@inlined
def _survive(group: Group, condition: Condition, share: float, among: float = 1.0) -> float:
    """The share that gets past a condition, of the share `among` of all requests that come to meet it."""
    if share <= 0.0:
        return 1.0
    note(group, condition.value, min(share, 1.0) * among)
    return 1.0 - min(share, 1.0)


@inlined
def _met(group: Group, condition: Condition, lever: Lever) -> float:
    return 1.0 - _survive(group, condition, group.levers[lever])


@inlined
def _refuse(service: Service, group: Group) -> None:
    """Turn requests away at the door. A consumer's wait in its queue while it is down."""
    down = group.starting == group.count
    passed = _survive(group, Condition.DOWN, 1.0 if down else service.unreached)
    if service.queue_limit > 0.0:
        passed = 1.0
    elif not down:
        passed *= _survive(group, Condition.HANDSHAKE, group.levers[Lever.HANDSHAKE])
        passed *= _survive(group, Condition.SHEDDING, service.spec[Spec.SHED], passed)
        if group.levers[Lever.RATE_CUT] > 0.0:
            limit = service.usual_pod_rate * group.count * _left(group, Lever.RATE_CUT)
            arriving = service.offered * group.share * passed
            over = 1.0 - limit / arriving if arriving > limit else 0.0
            passed *= _survive(group, Condition.THROTTLED, over, passed)
    group.refused = 1.0 - passed


@inlined
def _queue(service: Service, group: Group) -> None:
    """A pod shares its CPU among its requests (M/M/1), and by Little's law its threads cap their rate."""
    pods = group.count - group.starting
    pressure = memory_pressure(service, group)
    free_cpu = max(_left(group, Lever.CPU_BURN) * (1.0 - pressure), 0.01)
    group.slowdown = group.work / (group.running[Spec.CPU_CORES] * free_cpu)
    own_s = service.cpu_s * group.slowdown
    stalled_s = group.levers[Lever.LOCK_WAIT] + group.levers[Lever.STALL] + LONGEST_PAUSE_S * pressure
    stalled_s += group.stall_s
    held_s = own_s + stalled_s + service.held_s
    threads = pods * service.threads
    capacity = min(pods / own_s, threads * (1.0 - group.leaked_threads) / held_s)
    if group.pulled:
        unstuck = _survive(group, Condition.STUCK_MESSAGE, group.levers[Lever.STUCK])
        capacity *= unstuck * _left(group, Lever.FETCH_CUT)
        capacity *= _survive(group, Condition.REBALANCING, group.levers[Lever.REBALANCING])

    arriving = service.offered * group.share * (1.0 - group.refused)
    group.overloaded = arriving > capacity and pods > 0
    group.wait_s = stalled_s
    if service.queue_limit > 0.0:
        _queue_messages(service, group, arriving, capacity)
    else:
        _queue_requests(group, arriving, capacity, min(threads, capacity * LONGEST_WAIT_S))

    if pods == 0:
        group.stretch = 1.0
        group.cpu = group.threads = 0.0
        return
    utilisation = group.served * own_s / pods
    group.stretch = 1.0 / (1.0 - min(utilisation, BUSIEST))
    idle = free_cpu * (1.0 - utilisation) * (1.0 - IDLE_CPU)
    group.cpu = 1.0 - idle * _left(group, Lever.IDLE_WORK)
    waiting = 0.0 if service.queue_limit > 0.0 else group.backlog  # a message in a queue holds no thread
    in_flight = group.served * (held_s + own_s * (group.stretch - 1.0)) + waiting
    full = has(group, Condition.QUEUE_FULL.value)
    group.threads = 1.0 if full else min(group.leaked_threads + in_flight / threads, 1.0)


@inlined
def _queue_messages(service: Service, group: Group, arriving: float, capacity: float) -> None:
    """A consumer's queue is a fluid: it holds all that has arrived and not been served, up to its limit."""
    unread = group.levers[Lever.IDLE_MEMBERS]  # all that waits is then in their partitions
    group.served = min(capacity, arriving * (1.0 - unread) if unread else arriving + group.backlog / TICK_S)
    group.overloaded |= group.backlog > capacity * TICK_S and capacity > 0.0
    waiting = max(group.backlog + (arriving - group.served) * TICK_S, 0.0)
    group.backlog = min(waiting, service.queue_limit)
    lost = (waiting - group.backlog) / (arriving * TICK_S) if waiting > group.backlog else 0.0
    group.dropped = 1.0 - _survive(group, Condition.QUEUE_FULL, lost)


@inlined
def _queue_requests(group: Group, arriving: float, capacity: float, room: float) -> None:
    """Requests beyond the capacity get no answer, and the rest wait in a backlog.

    A real backlog finds its level well within a tick, because callers that wait send less. Stepping it as a
    fluid would fill and empty it by turns, so it moves halfway (in ratio) towards balance instead.
    """
    group.served = min(arriving, capacity)
    group.dropped = 0.0
    if arriving <= capacity and group.backlog == 0.0:
        return
    sharing_cpu = (group.count - group.starting) / (1.0 - BUSIEST)
    growth = math.sqrt(arriving / capacity) if capacity > 0.0 else 1.0
    group.backlog = min(max((group.backlog + sharing_cpu) * growth - sharing_cpu, 0.0), room)
    if arriving > capacity:
        group.dropped = 1.0 - capacity / arriving
        if group.backlog == room:
            note(group, Condition.QUEUE_FULL.value, group.dropped)
    group.wait_s += group.backlog / capacity if capacity > 0.0 else LONGEST_WAIT_S


@inlined
def _fail(service: Service, group: Group) -> None:
    """Fail requests that have been started."""
    passed = written = 1.0
    group.disk = min(service.base_disk + group.filled_disk, 1.0)
    if group.pulled:
        skew_s = max(abs(group.levers[Lever.CLOCK_OFFSET]) - CLOCK_LEEWAY_S, 0.0)
        passed *= _survive(group, Condition.EXCEPTION, group.levers[Lever.EXCEPTION])
        passed *= _survive(group, Condition.BAD_SETTING, group.levers[Lever.BAD_SETTING])
        passed *= _survive(group, Condition.BAD_TIMESTAMP, skew_s * (1.0 / TOKEN_LIFE_S))
        passed *= _survive(group, Condition.UNREADABLE, group.levers[Lever.UNREADABLE])
        passed *= _survive(group, Condition.NO_THREADS, _mesh(service, group))
        written *= _survive(group, Condition.DEADLOCK, group.levers[Lever.LOCK_ABORT], _writes(service))
        lagging = group.levers[Lever.REPLICA_LAG]
        written *= _survive(group, Condition.UNDER_REPLICATED, lagging, _writes(service))
        _survive(group, Condition.BAD_PAYLOAD, group.levers[Lever.BAD_PAYLOAD])
        _survive(group, Condition.CPU_CONTENTION, group.levers[Lever.CPU_BURN])
        _survive(group, Condition.RETRANSMITS, group.levers[Lever.NETWORK_LOSS])
    if group.disk >= 1.0:
        written *= _survive(group, Condition.DISK_FULL, 1.0, _writes(service))
    group.failed, group.failed_writes = 1.0 - passed, 1.0 - written


@inlined
def _writes(service: Service) -> float:
    """The share of its requests that write."""
    return service.writes / service.offered if service.offered > 0.0 else 0.0


@inlined
def _mesh(service: Service, group: Group) -> float:
    """A pod keeps threads for each sibling. What it cannot reach stays out of reach until it is replaced."""
    if group.levers[Lever.MESH_THREADS] > 0.0:
        wanted = group.levers[Lever.MESH_THREADS] * service.spec[Spec.REPLICAS] / service.usual_replicas
        if wanted > 1.0:
            group.leaked_threads = MOST_MESH_THREADS
            group.unrouted = max(group.unrouted, 1.0 - 1.0 / wanted)
    return group.unrouted


@inlined
def _equip_calls(service: Service, group: Group) -> None:
    """Add the group's part to what shapes the service's calls."""
    service.starved += group.share * _starve(service, group)
    if group.pulled:
        service.call_volume += group.share * group.levers[Lever.CALL_VOLUME]
        service.resends += group.share * group.levers[Lever.RESENDS]
        service.early_return += group.share * (1.0 - _left(group, Lever.EARLY_RETURN))
        service.timeout_cut += group.share * (1.0 - _left(group, Lever.TIMEOUT_CUT))
        service.denied += group.share * _met(group, Condition.CALL_DENIED, Lever.DENIED)
        service.fenced += group.share * _met(group, Condition.CALL_FENCED, Lever.FENCED)
        egress_s, variance = egress(group)
        service.egress_s += group.share * egress_s
        service.egress_square += group.share * (egress_s * egress_s + variance)


@inlined
def _starve(service: Service, group: Group) -> float:
    """The share of the group's pooled calls that get no connection."""
    pods = group.count - group.starting
    if service.pool_peer == NONE or pods == 0:
        group.pool = 0.0
        return 0.0
    wanted = service.pool_demand * group.share / (pods * service.pool)
    free = 1.0 - group.leaked_connections
    group.pool = min(group.leaked_connections + wanted, 1.0)
    return 1.0 - _survive(group, Condition.POOL_EMPTY, 1.0 - free / wanted if wanted > free else 0.0)
