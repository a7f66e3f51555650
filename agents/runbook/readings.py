"""What the figures on a dashboard mean, each judged against its usual value."""

import re
from typing import Any

Data = dict[str, Any]

FAILING = 0.002  # more errors than usual by this share
SLOW = 2.5  # times the usual latency
SLOW_MS = 60.0  # and at least this much more
NOTICED, NOTICED_MS = 3.5, 100.0  # likewise, for users
CLIMBING_PCT = 6.0  # points of memory above the usual
BUSY_PCT = 95.0
AMPLIFIED = 2.0  # times the usual calls for each request
MISSED = 1.25  # times the usual calls for each request, from which a cache may have failed it
BACKLOG_S = 30.0  # of a queue's work
AT_ONCE = 0.2  # share of a call's usual time


def alert_figures(summary: str) -> tuple[float | None, float | None]:
    """The percentage of requests that fail and the latency in seconds, where an alert's text gives them."""
    failing_pct = latency_s = None
    for clause in summary.rpartition(": ")[2].split(", "):
        quantities = {unit: float(number) for number, unit in re.findall(r"(\d[\d.]*)(%|s\b)", clause)}
        if "fail" in clause:
            failing_pct = quantities.get("%")
        elif "latency" in clause:
            latency_s = quantities.get("s")
    return failing_pct, latency_s


def is_failing(figures: Data) -> bool:
    return bool(figures["error_rate"] > figures["usual"]["error_rate"] + FAILING)


def is_slow(figures: Data) -> bool:
    """Of a service's 99th percentile, or of the mean of its calls to another, which moves less."""
    name, slack_ms = ("latency_ms", SLOW_MS / 3) if "latency_ms" in figures else ("latency_p99_ms", SLOW_MS)
    usual = figures["usual"][name]
    return bool(figures[name] > max(usual * SLOW, usual + slack_ms))


def is_unwell(figures: Data) -> bool:
    return is_failing(figures) or is_slow(figures)


def misses_objectives(entry: Data) -> bool:
    """Whether its users notice."""
    usual_ms = entry["usual"]["latency_p99_ms"]
    slow = entry["latency_p99_ms"] > max(NOTICED * usual_ms, usual_ms + 2 * NOTICED_MS)
    return is_failing(entry) or slow or any(map(is_noticed, entry["calls"]))


def is_noticed(call: Data) -> bool:
    return is_slow(call) and bool(call["latency_ms"] > call["usual"]["latency_ms"] + NOTICED_MS)


def is_behind(metrics: Data) -> bool:
    return bool(metrics.get("queued_messages", 0) > BACKLOG_S * metrics["usual"]["request_rate"])


def growth(figures: Data, name: str = "request_rate") -> float:
    return float(figures[name] / max(figures["usual"][name], 0.05))


def amplification(call: Data, caller: Data) -> float:
    """How many times more of these calls the caller makes for each of its own requests than usual."""
    return growth(call) / max(growth(caller), 0.01)


def is_filling(metrics: Data) -> bool:
    return bool(metrics["memory_pct"] > metrics["usual"]["memory_pct"] + CLIMBING_PCT)


def is_full(metrics: Data, used: str, limit: str, share: float = 0.95) -> bool:
    return used in metrics and bool(metrics[used] >= share * metrics[limit] > 0)


def is_missing(metrics: Data) -> bool:
    """Whether it is a cache that answers far fewer lookups than usual."""
    usual = metrics["usual"]
    return "cache_miss_rate" in usual and bool(metrics["cache_miss_rate"] > usual["cache_miss_rate"] + 0.25)


def fails_at_once(call: Data) -> bool:
    """Whether the calls that fail take next to no time, as when they are never sent."""
    expected_ms = call["usual"]["latency_ms"] * (1 - call["error_rate"] * (1 - AT_ONCE))
    return bool(call["latency_ms"] < 1.15 * expected_ms)


def explaining_calls(metrics: Data) -> list[Data]:
    """The calls that could explain the service's trouble, the likeliest first.

    A service can do without some of what it calls. So a slow call counts only if it costs about the time that
    the service loses, and a failing one only if it fails about as often as the service does.
    """
    failures = metrics["request_rate"] * metrics["error_rate"]
    lost_ms = metrics["latency_p99_ms"] - metrics["usual"]["latency_p99_ms"]

    def misfit(call: Data) -> float:
        return abs(float(call["request_rate"] * call["error_rate"] / failures) - 1)

    def time_lost(call: Data) -> float:
        return float(call["request_rate"] * (call["latency_ms"] - call["usual"]["latency_ms"]))

    def is_costly(call: Data) -> bool:
        each = max(call["request_rate"] / max(metrics["request_rate"], 0.1), 1)
        outlived = call["request_rate"] * call["error_rate"] > 1.3 * failures + 0.01 * call["request_rate"]
        mild = is_slow(call) and is_slow(metrics) and each * call["latency_ms"] > 0.06 * lost_ms
        return is_noticed(call) or bool(mild and not outlived)

    slow = sorted(
        filter(is_costly, metrics["calls"]),
        key=lambda call: (is_noticed(call), time_lost(call)),
        reverse=True,
    )
    failing = [
        call for call in metrics["calls"] if is_failing(metrics) and is_failing(call) and call not in slow
    ]
    return slow + sorted((call for call in failing if misfit(call) < 0.8), key=misfit)


def is_beyond_doubt(metrics: Data, calls: list[Data]) -> bool:
    """Whether the first of them accounts for the trouble so well that no other need be considered."""
    if not calls:
        return True
    first, failures = calls[0], metrics["request_rate"] * metrics["error_rate"]
    if is_noticed(first):
        return True
    return bool(abs(first["request_rate"] * first["error_rate"] - failures) <= 0.1 * failures)
