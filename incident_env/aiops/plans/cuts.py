"""The behaviours that stop calls on their way: partitions, failed lookups and aborted requests."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

from incident_env.aiops.plans.plan import PlanWarning
from incident_env.aiops.plans.targets import Target
from incident_env.catalog.conditions import Condition
from incident_env.engine.state import NONE
from incident_env.world.system import Component

EVERY_POD = 2**32 - 1


class Cut(NamedTuple):
    call: int  # or NONE for the requests of the target's users
    share: float
    noticed_as: Condition  # by the caller. A timeout is waited for, and the others come at once
    callers: int = EVERY_POD  # a bit for each slot


def partition(target: Target, peers: list[Target]) -> list[Cut]:
    """A connection needs packets both ways, so the calls of both sides hang. No peers means everyone."""
    timeout = Condition.CALL_TIMEOUT
    cuts = [*_outgoing(target, peers, 1.0, timeout), *_incoming(target, peers, 1.0, timeout)]
    return _told_if_none(cuts, "network_partition", target)


def failed_lookups(target: Target, peers: list[Target], wrong_address: bool) -> list[Cut]:
    noticed_as = Condition.CALL_TIMEOUT if wrong_address else Condition.CALL_NO_HOST
    return _told_if_none([*_outgoing(target, peers, 1.0, noticed_as)], "dns_failure", target)


def aborts(target: Target, share: float) -> list[Cut]:
    return _told_if_none([*_incoming(target, [], share, Condition.CALL_FAILED)], "http_abort", target)


def _outgoing(target: Target, peers: list[Target], share: float, noticed_as: Condition) -> Iterator[Cut]:
    for callee, calls in target.service.dependencies.items():
        if struck := share * _part([target], target.service) * _part(peers, callee):
            yield from (Cut(call, struck, noticed_as, _slots([target], target.service)) for call in calls)


def _incoming(target: Target, peers: list[Target], share: float, noticed_as: Condition) -> Iterator[Cut]:
    share *= _part([target], target.service)
    for caller, calls in target.service.clients.items():
        if struck := share * _part(peers, caller):
            yield from (Cut(call, struck, noticed_as, _slots(peers, caller)) for call in calls)
    if not (peers or target.service.clients) and any(each.is_entry for each in target.service.endpoints):
        yield Cut(NONE, share, noticed_as)


def _pods(targets: list[Target], service: Component) -> set[int]:
    """Of a service, those that the targets name. No targets name them all."""
    named = (each for each in targets or [Target(service)] if each.service is service)
    return {pod.pod or 0 for each in named for pod in each.pods()}


def _part(targets: list[Target], service: Component) -> float:
    return len(_pods(targets, service)) / service.spec.replicas


def _slots(targets: list[Target], service: Component) -> int:
    return sum({1 << slot % 32 for slot in _pods(targets, service)})


def _told_if_none(cuts: list[Cut], behavior: str, target: Target) -> list[Cut]:
    if not cuts:
        warnings.warn(f"{behavior} stops no call of {target.service.name}", PlanWarning, stacklevel=1)
    return cuts
