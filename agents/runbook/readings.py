"""What the figures on a dashboard mean, each judged against its usual value."""

from typing import Any

Data = dict[str, Any]

FAILING = 0.005  # more errors than usual by this share
SLOW = 2.5  # times the usual latency
SLOW_MS = 60.0  # and at least this much more
CLIMBING_PCT = 6.0  # points of memory above the usual


def is_failing(figures: Data) -> bool:
    return bool(figures["error_rate"] > figures["usual"]["error_rate"] + FAILING)


def is_slow(figures: Data) -> bool:
    """Of a service's 99th percentile, or of the mean of its calls to another, which moves less."""
    name, slack_ms = ("latency_ms", SLOW_MS / 3) if "latency_ms" in figures else ("latency_p99_ms", SLOW_MS)
    usual = figures["usual"][name]
    return bool(figures[name] > max(usual * SLOW, usual + slack_ms))


def is_unwell(figures: Data) -> bool:
    return is_failing(figures) or is_slow(figures)


def growth(figures: Data, name: str = "request_rate") -> float:
    return float(figures[name] / max(figures["usual"][name], 0.05))


def amplification(call: Data, caller: Data) -> float:
    """How many times more of these calls the caller makes for each of its own requests than usual."""
    return growth(call) / max(growth(caller), 0.01)


def is_filling(metrics: Data) -> bool:
    return bool(metrics["memory_pct"] > metrics["usual"]["memory_pct"] + CLIMBING_PCT)


def is_full(metrics: Data, used: str, limit: str) -> bool:
    return used in metrics and bool(metrics[used] >= 0.95 * metrics[limit] > 0)


def is_missing(metrics: Data) -> bool:
    """Whether it is a cache that answers far fewer lookups than usual."""
    usual = metrics["usual"]
    return "cache_miss_rate" in usual and bool(metrics["cache_miss_rate"] > usual["cache_miss_rate"] + 0.25)


def explaining_call(metrics: Data) -> Data | None:
    """The call that does most to explain the service's trouble.

    A call that fails quickly explains nothing unless the service fails about as often: it may be one that the
    service can do without.
    """
    failures = metrics["request_rate"] * metrics["error_rate"]

    def failures_of(call: Data) -> float:
        return float(call["request_rate"] * call["error_rate"])

    def time_lost(call: Data) -> float:
        return float(call["request_rate"] * (call["latency_ms"] - call["usual"]["latency_ms"]))

    if slow := [call for call in metrics["calls"] if is_slow(call)]:
        return max(slow, key=time_lost)
    fitting: list[Data] = [
        call for call in metrics["calls"] if 0.2 * failures < failures_of(call) < 1.3 * failures
    ]
    return min(filter(is_failing, fitting), key=lambda call: abs(failures_of(call) - failures), default=None)
