"""What each sign means in words, and which figures show it."""

from collections.abc import Iterator
from typing import NamedTuple

from .console import Console
from .pages import Finding
from .quotes import figures
from .readings import Data
from .signs import HABITS


class Meaning(NamedTuple):
    words: str  # about the {service}, and perhaps its {peer}
    figures: tuple[str, ...] = ()


_CALL = ("error_rate", "latency_ms")

OWN = {
    "crashing": Meaning("the pods of {service} keep crashing", ("restarts", "memory_pct")),
    "pods_gone": Meaning(
        "the pods of {service} are gone, with no new restart", ("cpu_pct", "memory_pct", "restarts")
    ),
    "cache_misses": Meaning("{service} misses too many lookups", ("cache_miss_rate",)),
    "disk_full": Meaning("the disk of {service} has filled", ("disk_pct",)),
    "tls_errors": Meaning("TLS handshakes with {service} fail", ("tls_error_rate",)),
    "throttling": Meaning("{service} throttles its callers", ("throttled_rate",)),
    "clock_offset": Meaning("the clock of {service} is off", ("clock_offset_s",)),
    "heap_growth": Meaning("{service} is running out of memory", ("heap_pct", "memory_pct", "restarts")),
    "memory_growth": Meaning("the memory of {service} has filled", ("memory_pct", "heap_pct")),
    "costly_requests": Meaning("each request costs {service} far more CPU", ("cpu_per_request", "cpu_pct")),
    "lock_waits": Meaning("statements in {service} wait for locks", ("lock_wait_ms",)),
    "one_version_fails": Meaning("only one version of {service} fails", ("error_rate",)),
    "more_traffic": Meaning("{service} gets far more requests than usual", ("request_rate", "cpu_pct")),
    "cpu_full": Meaning("{service} is short of CPU", ("cpu_pct", "cpu_per_request")),
    "threads_full": Meaning("{service} is running out of threads", ("threads_active", "threads_max")),
    "connections_full": Meaning(
        "{service} is running out of connections", ("active_connections", "max_connections")
    ),
    "own_errors": Meaning("no call explains the trouble of {service}", ("error_rate", "latency_p99_ms")),
    "deadlocks": Meaning("transactions in {service} deadlock"),
    "more_pods": Meaning("{service} has more pods than usual"),
    "mixed_versions": Meaning("{service} runs more than one version"),
    "rebalancing": Meaning("the group of {service} keeps rebalancing", ("queued_messages",)),
    "idle_member": Meaning("a member of {service} has stopped polling", ("queued_messages",)),
    "redelivery": Meaning("{service} does not get past its oldest message", ("queued_messages",)),
    "small_polls": Meaning("{service} is behind although its group is steady", ("queued_messages",)),
    "runs_stop": Meaning("the runs of {service} stop at a step of its own", ("error_rate",)),
}
# These show in the figures that the peer has for its calls to the service.
_CALLED = {
    "steady_delay": Meaning(
        "calls to {service} lose a steady time on the way, while it is quick itself", _CALL
    ),
    "uneven_delay": Meaning("calls to {service} lose time on the way, while it is quick itself", _CALL),
    "bad_answers": Meaning("{peer} fails on what it gets from {service}", ("error_rate",)),
}
# These show in what the service, as a client, does to its peer.
_CALLING = {
    "calls_refused": Meaning("the calls of {service} are turned away, while {peer} is well", _CALL),
    "calls_cut_short": Meaning("{service} gives up on its calls too soon, while {peer} is well", _CALL),
    "larger_requests": Meaning(
        "{service} sends {peer} larger requests than usual", ("request_kb", "egress_kb")
    ),
    "more_requests": Meaning("{service} sends {peer} far more than usual", ("request_rate",)),
    "retries": Meaning(
        "much of the load on {peer} is retries from {service}", ("retry_rate", "request_rate")
    ),
    "blocked_sessions": Meaning("{service} blocks the other sessions of {peer}", ("blocked_sessions",)),
    "idle_connections": Meaning("{service} holds idle connections to {peer}", ("idle_connections",)),
    "more_topics": Meaning("{service} keeps creating topics in {peer}", ("topics",)),
    "unreadable_messages": Meaning("{peer} cannot read what {service} writes", ("unreadable_per_min",)),
}
MEANINGS = OWN | _CALLED | _CALLING


def claims(finding: Finding) -> list[str]:
    """A clause for each of its signs."""
    return [MEANINGS[sign].words.format(service=one, peer=other) for sign, one, other in _parties(finding)]


def evidence(finding: Finding, console: Console) -> list[str]:
    """The same clauses, each with the figures behind it, if the console has seen any."""
    clauses = []
    for claim, (sign, service, peer) in zip(claims(finding), _parties(finding), strict=True):
        shown = (figures(row, *MEANINGS[sign].figures) for row in _rows(sign, service, peer, console))
        clauses.append(f"{claim}, with {first}" if (first := next(filter(None, shown), "")) else claim)
    return clauses


def _parties(finding: Finding) -> Iterator[tuple[str, str, str]]:
    """Where a client is blamed, the signs that come before its habit are its victim's."""
    peer = finding.peer or "its peer"
    for place, sign in enumerate(finding.signs):
        is_the_victims = sign in OWN and any(later in HABITS for later in finding.signs[place:])
        yield (sign, peer, finding.service) if is_the_victims else (sign, finding.service, peer)


def _rows(sign: str, service: str, peer: str, console: Console) -> Iterator[Data]:
    def rows(look: str, target: str, key: str, about: str) -> list[Data]:
        return [row for row in (console.seen(look, target) or {}).get(key, ()) if row["service"] == about]

    if sign in OWN or sign == "bad_answers":
        yield console.seen("check_metrics", service if sign in OWN else peer) or {}
    elif sign in _CALLED:
        yield from rows("check_metrics", peer, "calls", service)
    else:
        yield from rows("list_clients", peer, "clients", service) if sign in HABITS else ()
        yield from rows("read_dead_letters", peer, "producers", service)
        yield from rows("check_metrics", service, "calls", peer)
