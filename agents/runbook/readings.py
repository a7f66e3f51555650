"""What the figures on a dashboard mean, each judged against its usual value."""

from typing import Any

Data = dict[str, Any]

FAILING = 0.02  # more errors than usual by this share
SLOW = 3.0  # times the usual latency
SLOW_MS = 100.0  # and at least this much more
AMPLIFIED = 1.2  # times the usual calls per request
CLIMBING_PCT = 6.0  # points of memory above the usual


def is_failing(figures: Data) -> bool:
    return bool(figures["error_rate"] > figures["usual"]["error_rate"] + FAILING)


def is_slow(figures: Data) -> bool:
    name = "latency_ms" if "latency_ms" in figures else "latency_p99_ms"
    usual = figures["usual"][name]
    return bool(figures[name] > max(usual * SLOW, usual + SLOW_MS))


def is_unwell(figures: Data) -> bool:
    """Of a service's own figures, or of its calls to another."""
    return is_failing(figures) or is_slow(figures)


def is_amplified(call: Data, caller: Data) -> bool:
    """Whether the caller makes more of these calls for each of its own requests than usual."""
    now = call["request_rate"] * caller["usual"]["request_rate"]
    return bool(now > AMPLIFIED * call["usual"]["request_rate"] * caller["request_rate"])


def is_filling(metrics: Data) -> bool:
    return bool(metrics["memory_pct"] > metrics["usual"]["memory_pct"] + CLIMBING_PCT)


def is_cache(metrics: Data) -> bool:
    return "cache_miss_rate" in metrics


def is_missing(metrics: Data) -> bool:
    return is_cache(metrics) and bool(metrics["cache_miss_rate"] > metrics["usual"]["cache_miss_rate"] + 0.25)


def worst_call(metrics: Data) -> Data | None:
    """The call that does most to explain the service's trouble: the most failures, then the most time."""

    def harm(call: Data) -> tuple[float, float]:
        failures = call["request_rate"] * call["error_rate"] if is_failing(call) else 0.0
        return failures, call["request_rate"] * call["latency_ms"]

    return max(filter(is_unwell, metrics["calls"]), key=harm, default=None)


def mechanism(metrics: Data, health: Data) -> str:
    """The fault type that best fits a service which is the cause of its own trouble."""
    exits = {pod["last_exit"] for pod in health["pods"]}
    connections = metrics.get("active_connections", 0) >= 0.95 * metrics.get("max_connections", 1)
    threads = metrics.get("threads_active", 0) >= 0.95 * metrics.get("threads_max", 1)
    signs = [
        ("crash_loop", "Error" in exits),
        ("memory_eviction", is_missing(metrics)),
        ("disk_full", metrics.get("disk_pct", 0) > 95),
        ("deadlock", metrics.get("lock_wait_ms", 0) > 0),
        ("cert_expired", metrics.get("tls_error_rate", 0) > 0),
        ("rate_limit_exceeded", metrics.get("throttled_rate", 0) > 0),
        ("clock_skew", metrics.get("clock_offset_s", 0) != 0),
        ("memory_leak", "OOMKilled" in exits or metrics["memory_pct"] > 75),
        ("slow_query" if "disk_pct" in metrics else "cpu_spike", metrics["cpu_pct"] > 95),
        ("connection_pool_exhausted", connections),
        ("thread_pool_exhausted", threads),
        ("memory_leak", is_filling(metrics)),
        ("canary_misconfiguration", "versions" in metrics),
    ]
    return next((fault_type for fault_type, shown in signs if shown), "bad_deployment")
