"""The conditions that a group is in: a bit for each, and the share of its requests that each affects."""

from typing import Protocol

from incident_env.catalog.conditions import Condition
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.jit import inlined
from incident_env.engine.state import NONE, Group, Service
from incident_env.engine.tables import Vector

PRESSURE_FROM = 0.75  # share of the memory limit above which reclaiming it stalls the process
EVICTING_ABOVE = 0.9  # share of its memory from which a cache makes room for each entry that it lacks
BUSY_WORK = 5.0  # times the usual CPU per request, above which a process notices
MANY_LEAKED = 0.2  # share of the threads or of the pool, likewise
MUCH_IDLE_WORK = 0.5  # share of the idle CPU, likewise
DISTURBED_SHARE = 0.02  # of a disturbed pod's requests, those that wait long enough for it to notice


class Noted(Protocol):
    """A group, or its frame."""

    conditions: int
    shares: Vector


@inlined
def has(noted: Noted, condition: int) -> bool:
    return noted.conditions >> condition & 1 != 0


@inlined
def share_of(noted: Noted, condition: int) -> float:
    return float(noted.shares[condition]) if has(noted, condition) else 0.0


@inlined
def note(noted: Noted, condition: int, share: float) -> None:
    noted.shares[condition] = min(share_of(noted, condition) + share, 1.0)
    noted.conditions |= 1 << condition


@inlined
def note_levels(service: Service, group: Group, frame: Noted) -> None:
    """Add the conditions that are a level being passed. No physics needs these, so only frames have them."""
    if group.work > BUSY_WORK:
        many_topics = group.levers[Lever.TOPICS] > 0.0
        note(frame, Condition.MANY_TOPICS.value if many_topics else Condition.BUSY_THREAD.value, 1.0)
    if group.leaked_threads > MANY_LEAKED and not has(group, Condition.NO_THREADS.value):
        note(frame, Condition.STUCK_THREADS.value, group.leaked_threads)
    if group.leaked_connections > MANY_LEAKED and service.pool_peer != NONE:
        note(frame, Condition.CONNECTION_HELD.value, group.leaked_connections)
    if service.best_hit_rate > 0.0:
        if group.memory > EVICTING_ABOVE:
            note(frame, Condition.EVICTING.value, 1.0)
    elif group.memory > PRESSURE_FROM:
        note(frame, Condition.MEMORY_PRESSURE.value, 1.0)
    if group.pulled and group.levers[Lever.LOCK_WAIT] > 0.0:
        note(frame, Condition.LOCK_WAIT.value, 1.0)
    idle_work, burn = group.levers[Lever.IDLE_WORK], group.levers[Lever.CPU_BURN]
    if group.pulled and idle_work > MUCH_IDLE_WORK and burn == 0.0:
        note(frame, Condition.BACKGROUND_WORK.value, 1.0)
    if group.disturbed:
        note(frame, Condition.CPU_CONTENTION.value, DISTURBED_SHARE)
