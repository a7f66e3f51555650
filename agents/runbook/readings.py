"""What the figures on a dashboard mean, each judged against its usual value."""

from typing import Any

Data = dict[str, Any]

FAILING = 0.002  # more errors than usual by this share
SLOW = 2.5  # times the usual latency
SLOW_MS = 60.0  # and at least this much more. Three times as much is slow whatever is usual
NOTICED_MS = 100.0  # more than usual, from which users notice
CLIMBING_PCT = 6.0  # points of memory above the usual
FULL = 0.75  # share of the room that there usually is
HELD_CONNECTIONS, HELD_THREADS = 15, 50  # more than usual
AMPLIFIED = 2.0  # times the usual calls for each request
MISSED = 1.25  # times the usual calls for each request, from which a cache may have failed it
BACKLOG_S = 30.0  # of a queue's work
AT_ONCE = 0.2  # share of a call's usual time


def rise(figures: Data, name: str) -> float:
    """How far a figure is above its usual value, or 0 if the service has no such figure."""
    return float(figures[name] - figures["usual"][name]) if name in figures["usual"] else 0.0


def room_used(figures: Data, name: str, limit: float) -> float:
    """The share of its usual room below a limit that a figure has taken."""
    return rise(figures, name) / max(limit - figures["usual"].get(name, 0), 1.0)


def is_failing(figures: Data) -> bool:
    return rise(figures, "error_rate") > FAILING


def is_slow(figures: Data) -> bool:
    """Of a service's 99th percentile, or of the mean of its calls to another, which moves less."""
    name, slack_ms = ("latency_ms", SLOW_MS / 3) if "latency_ms" in figures else ("latency_p99_ms", SLOW_MS)
    in_proportion_ms = min((SLOW - 1) * figures["usual"][name], 3 * slack_ms)
    return bool(rise(figures, name) > max(in_proportion_ms, slack_ms))


def is_unwell(figures: Data) -> bool:
    return is_failing(figures) or is_slow(figures)


def is_noticed(call: Data) -> bool:
    return is_slow(call) and rise(call, "latency_ms") > NOTICED_MS


def is_behind(metrics: Data) -> bool:
    return bool(rise(metrics, "queued_messages") > BACKLOG_S * metrics["usual"]["request_rate"])


def growth(figures: Data, name: str = "request_rate") -> float:
    return float(figures[name] / max(figures["usual"][name], 0.05))


def amplification(call: Data, caller: Data) -> float:
    """How many times more of these calls the caller makes for each of its own requests than usual."""
    return growth(call) / max(growth(caller), 0.01)


def is_chatty(call: Data, caller: Data) -> bool:
    """Whether the caller makes far more of these calls, and not just as many for fewer requests."""
    return amplification(call, caller) > AMPLIFIED and growth(call) > MISSED


def has_chatty_calls(metrics: Data) -> bool:
    return metrics["request_rate"] >= 1 and any(is_chatty(call, metrics) for call in metrics["calls"])


def is_filling(metrics: Data) -> bool:
    return rise(metrics, "memory_pct") > CLIMBING_PCT


def is_full(metrics: Data, used: str, limit: str) -> bool:
    return used in metrics and room_used(metrics, used, metrics[limit]) > FULL


def holds_connections(metrics: Data) -> bool:
    """Whether it is failing with far more connections than usual, whatever its limit is said to be."""
    return rise(metrics, "active_connections") > HELD_CONNECTIONS and is_failing(metrics)


def is_missing(metrics: Data) -> bool:
    """Whether it is a cache that answers far fewer lookups than usual."""
    return rise(metrics, "cache_miss_rate") > 0.25


def failures(figures: Data) -> float:
    """How many more requests a second fail than usual."""
    return float(figures["request_rate"] * max(rise(figures, "error_rate"), 0.0))


def fails_at_once(call: Data) -> bool:
    """Whether the calls that fail take next to no time, as when they are never sent.

    A timeout that is too short still lets the quickest through, so if all fail they are being refused.
    """
    if rise(call, "error_rate") > 0.97:
        return True
    expected_ms = call["usual"]["latency_ms"] * (1 - rise(call, "error_rate") * (1 - AT_ONCE))
    return bool(call["latency_ms"] < 1.15 * expected_ms)


def is_waited_for(call: Data, caller: Data) -> bool:
    """A call that has slowed far more than its caller's slowest requests have is made in the background."""
    is_rare = call["request_rate"] < 0.03 * caller["request_rate"]  # too much so to move a percentile
    return is_rare or not is_noticed(call) or rise(call, "latency_ms") < 1.2 * rise(caller, "latency_p99_ms")


def is_outlived(call: Data, caller: Data) -> bool:
    """Whether it fails more often than its caller does, which can then do without it."""
    return bool(failures(call) > 1.5 * failures(caller) + 0.01 * call["request_rate"])


def explaining_calls(metrics: Data) -> list[Data]:
    """The calls that could explain the service's trouble, the likeliest first.

    A service can do without some of what it calls. So a slow call counts only if it costs about the time that
    the service loses, and a failing one only if it fails about as often as the service does.
    """
    calls = [call for call in metrics["calls"] if is_waited_for(call, metrics)]

    def misfit(call: Data) -> float:
        return abs(failures(call) / max(failures(metrics), 0.001) - 1)

    def weight(call: Data) -> tuple[bool, bool, float]:
        return (
            is_noticed(call),
            not is_outlived(call, metrics),
            call["request_rate"] * rise(call, "latency_ms"),
        )

    def is_costly(call: Data) -> bool:
        lost_ms = max(call["request_rate"] / max(metrics["request_rate"], 0.1), 1) * rise(call, "latency_ms")
        mild = is_slow(call) and is_slow(metrics) and lost_ms > 0.05 * rise(metrics, "latency_p99_ms")
        return is_noticed(call) or (mild and not is_outlived(call, metrics))

    slow = sorted(filter(is_costly, calls), key=weight, reverse=True)
    failing = [call for call in calls if is_failing(metrics) and is_failing(call) and call not in slow]
    return slow + sorted((call for call in failing if misfit(call) < 0.8), key=misfit)


def is_beyond_doubt(metrics: Data, calls: list[Data]) -> bool:
    """Whether the first of them accounts for the trouble so well that no other need be considered."""
    if not calls:
        return not (is_failing(metrics) and any(map(is_failing, metrics["calls"])))
    first, *others = calls
    if rise(first, "error_rate") > 0.9 and any(map(is_noticed, others)):
        return False
    if is_noticed(first) and is_failing(first):
        return not is_outlived(first, metrics) and failures(first) > 0.3 * failures(metrics)
    if is_noticed(first):
        return not (others or is_failing(metrics))
    return not others and abs(failures(first) - failures(metrics)) <= 0.1 * failures(metrics)
