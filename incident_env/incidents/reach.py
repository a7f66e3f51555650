"""Where in a system a fault can land: which services users depend on, and who can burden whom."""

from collections.abc import Iterator
from typing import NamedTuple

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.mechanism import Form, Peer
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import NONE
from incident_env.world.system import Component, System

PATIENT_LAG_S = 3600.0  # nobody waits for a queue whose objective is this or more

_ON_CALLS = {Lever.CALL_VOLUME, Lever.TIMEOUT_CUT, Lever.DENIED}
_ON_WRITES = {Lever.LOCK_ABORT, Lever.DISK_GROWTH, Lever.REPLICA_LAG}
_ON_MISSES = {Lever.CACHE_LOSS, Lever.FLUSH}


class Place(NamedTuple):
    service: Component
    peer: Component | None = None
    call: int = NONE


def host_of(form: Form, service: Component, peer: Component | None) -> Component:
    """Where a fault shows."""
    return peer if peer and form.burdens_peer else service


def needed_by_users(system: System) -> set[Component]:
    """Those that users wait for, at once or through a queue, with the caches that shield them."""
    waited_for = set(system.entries)
    for endpoint in system.endpoints:
        spec = endpoint.component.spec
        if spec.kind in QUEUES and spec.lag_objective_s < PATIENT_LAG_S:
            waited_for.add(endpoint)
    for link in system.links:  # callers come first
        kind = link.callee.component.spec.kind
        if (
            link.caller in waited_for
            and kind not in QUEUES
            and (not link.spec.is_optional or kind == "cache")
        ):
            waited_for.add(link.callee)
    return {endpoint.component for endpoint in waited_for}


def places(system: System, form: Form) -> Iterator[Place]:
    """Wherever the form would have something to act on. Where users come in is never at fault."""
    entries = {entry.component for entry in system.entries}
    for component in system.components.values():
        if component.spec.kind in form.kinds and component not in entries:
            yield from places_at(system, form, component)


def places_at(system: System, form: Form, component: Component) -> Iterator[Place]:
    """Those of one service, whatever its kind."""
    fits = not form.runtimes or component.spec.runtime in form.runtimes
    fits &= form.pods != "one" or component.spec.replicas > 1
    if not (fits and _would_show(system, set(form.levers), component)):
        return
    if form.peer is None:
        yield Place(component)
        return
    for peer, call in peers(system, component, form.peer).items():
        if _would_show(system, set(form.peer.levers), peer):
            yield Place(component, peer, call)


def peers(system: System, component: Component, peer: Peer) -> dict[Component, int]:
    """Each with the call by which the service reaches it."""
    others = {"caller": component.clients, "neighbour": system.by_index}.get(peer.side, ())
    found = {each: NONE for each in others if each is not component}
    for callee, calls in component.dependencies.items() if peer.side == "callee" else ():
        found[callee] = calls[0]
        if callee.spec.kind == "broker":
            found |= {reader: call for call in calls for reader in system.readers(system.links[call].callee)}
    return {each: call for each, call in found.items() if each.spec.kind in peer.kinds}


def _would_show(system: System, levers: set[Lever], component: Component) -> bool:
    """A deadlock among readers alone would only be a wait for locks, and its label could be disputed."""
    needs = (
        (_ON_CALLS, component.dependencies),
        ({Lever.CONNECTION_LEAK}, component.pool_peer),
        (
            {Lever.FENCED, Lever.RESENDS},
            any(callee.spec.kind == "broker" for callee in component.dependencies),
        ),
        (_ON_WRITES, any(endpoint.spec.writes for endpoint in component.endpoints)),
        (_ON_MISSES, not levers & _ON_MISSES or _shields(system, component)),
    )
    return all(met for these, met in needs if levers & these)


def _shields(system: System, cache: Component) -> bool:
    calls = (call for client in cache.clients for calls in client.dependencies.values() for call in calls)
    return any(system.links[call].spec.on_miss == cache.name for call in calls)
