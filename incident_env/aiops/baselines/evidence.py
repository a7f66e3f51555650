"""The evidence against each service: its changes, less what the services that it calls account for."""

import math
from collections.abc import Callable
from functools import cache, partial
from statistics import fmean

import numpy as np
import polars as pl

from incident_env.aiops.baselines.changes import (
    Changes,
    Place,
    log_changes,
    metric_changes,
    own_spans,
    span_changes,
)
from incident_env.aiops.baselines.detector import Matrix
from incident_env.aiops.baselines.templates import Templates
from incident_env.aiops.contract import Case


def all_changes(case: Case) -> Changes:
    return changes_in(case, own_spans(case), Templates().label(case, learn=True))


def changes_in(case: Case, spans: pl.DataFrame, lines: pl.DataFrame) -> Changes:
    """Errors at the entry points are a signal apart, since many recordings have those alone."""
    changes = metric_changes(case) | log_changes(case, lines) | span_changes(case, spans)
    calls = calls_of(changes)
    entries = {call.caller for call in calls} - {call.service for call in calls}
    for place, strength in changes.pop("errors", {}).items():
        changes.setdefault("entry_errors" if place.service in entries else "errors", {})[place] = strength
    return changes


def calls_of(changes: Changes) -> list[Place]:
    return list(changes.get("call_latency", {}))


def evidence(changes: Changes, services: tuple[str, ...]) -> Matrix:
    """A row for each service. No column names a service, so what is learned holds for any system."""
    calls = calls_of(changes)
    network = cache(partial(on_links, changes.get("transit", {})))
    return np.array([list(_against(changes, calls, network, each).values()) for each in services])


def _against(
    changes: Changes, calls: list[Place], network: Callable[[str], float], service: str
) -> dict[str, float]:
    def worst(places: list[Place], *signals: str) -> float:
        return max(
            (changes.get(each, {}).get(place, 0.0) for each in signals for place in places), default=0.0
        )

    def seen_by_callers(signal: str) -> float:
        answerable = [call for call in incoming if network(call.caller) <= network(service)]
        return fmean([worst([call], signal) for call in answerable] or [0.0])

    itself = [Place(service)]
    incoming = [call for call in calls if call.service == service]
    outgoing = [call for call in calls if call.caller == service]
    callers = [Place(call.caller) for call in incoming]
    below = outgoing + [Place(call.service) for call in outgoing]
    slow_below = worst(below, "call_latency", "latency")
    failing_below = worst(below, "call_errors", "errors", "pods_lost")
    return {
        "cpu": worst(itself, "cpu", "busiest_cpu"),
        "memory": worst(itself, "memory", "fullest_memory"),
        "pods lost": worst(itself, "pods_lost"),
        "own traffic lost": _beyond(worst(itself, "traffic_lost"), worst(callers, "traffic_lost")),
        "own latency": _beyond(worst(itself, "latency"), slow_below),
        "own errors": _beyond(worst(itself, "errors", "entry_errors"), max(failing_below, slow_below)),
        "slow to callers": _beyond(seen_by_callers("call_latency"), slow_below),
        "failing to callers": _beyond(seen_by_callers("call_errors"), failing_below),
        "network": network(service),
        "own lines": worst(itself, "lines"),
        "named in lines": _beyond(seen_by_callers("lines"), worst(outgoing, "lines")),
        "span time": worst(itself, "span_time"),
        "span errors": worst(itself, "span_errors"),
        "time between spans": on_links(changes.get("span_time", {}), service),
        "errors between spans": on_links(changes.get("span_errors", {}), service),
    }


def _beyond(strength: float, explained: float) -> float:
    return max(strength - explained, 0.0)


def on_links(strengths: dict[Place, float], service: str) -> float:
    """A fault in a pod's network strikes all its links, in or out, and no others: Ochiai's coefficient."""
    own = [strength for link, strength in strengths.items() if service in link and link.caller]
    if not any(own):
        return 0.0
    links = [strength for link, strength in strengths.items() if link.caller]
    return sum(own) / math.sqrt(len(own) * sum(links) / max(links))


KINDS = tuple(_against({}, [], lambda _: 0.0, ""))  # of evidence, in the order of its columns
