"""From what a look shows to the signs that runbook pages speak of."""

from collections import Counter

from .pages import Finding
from .readings import (
    HELD_THREADS,
    Data,
    growth,
    holds_connections,
    is_behind,
    is_failing,
    is_filling,
    is_full,
    is_missing,
    is_slow,
    rise,
    room_used,
)

LARGER, LARGER_KB = 0.4, 1.0  # A message has grown if it is larger by this share, or by this much.
SURGE = 1.8  # times the usual requests

# What a client may be doing to a service.
HABITS = (
    "retries",
    "blocked_sessions",
    "idle_connections",
    "more_topics",
    "larger_requests",
    "more_requests",
)


def own_signs(metrics: Data) -> tuple[str, ...]:
    """The plainest of the signs that cannot come from what a service calls, with any that go with it."""
    gone = rise(metrics, "cpu_per_request") < -0.99 and rise(metrics, "memory_pct") < -5
    heap_grows = rise(metrics, "heap_pct") > 10
    version_errors = [row["error_rate"] for row in metrics.get("versions", ())]
    shown = {
        ("crashing",): gone and rise(metrics, "restarts") > 0,
        ("pods_gone",): gone,
        ("cache_misses", "memory_growth"): is_missing(metrics) and is_filling(metrics),
        ("cache_misses",): is_missing(metrics),
        ("disk_full",): rise(metrics, "disk_pct") > 25,
        ("tls_errors",): rise(metrics, "tls_error_rate") > 0.02 * metrics["request_rate"],
        ("throttling",): rise(metrics, "throttled_rate") > 0.02 * metrics["request_rate"],
        ("clock_offset",): abs(rise(metrics, "clock_offset_s")) > 30,
        ("heap_growth",): heap_grows or rise(metrics, "restarts") > 0,
        ("memory_growth",): "heap_pct" in metrics and rise(metrics, "memory_pct") > 15,
        ("costly_requests",): rise(metrics, "cpu_per_request") > 4,
        ("lock_waits",): rise(metrics, "lock_wait_ms") > 20,
        ("one_version_fails",): version_errors and max(version_errors) - min(version_errors) > 0.4,
    }
    return next((signs for signs, is_shown in shown.items() if is_shown), ())


def exhaustion(metrics: Data) -> tuple[str, ...]:
    """What has run out in a service whose calls are all sound."""
    shown = [
        ("more_traffic", growth(metrics) > SURGE and rise(metrics, "cpu_pct") > 25),
        ("cpu_full", rise(metrics, "cpu_pct") > 40 and not _is_only_busy(metrics)),
        ("threads_full", is_full(metrics, "threads_active", "threads_max") or _one_pod_hangs(metrics)),
        ("connections_full", is_full(metrics, "active_connections", "max_connections")),
        # The real limit may be lower than the dashboard's.
        ("connections_full", holds_connections(metrics)),
        ("threads_full", rise(metrics, "threads_active") > HELD_THREADS and is_failing(metrics)),
        ("heap_growth", is_filling(metrics)),
    ]
    return next(((sign,) for sign, is_shown in shown if is_shown), ())


def _is_only_busy(metrics: Data) -> bool:
    """Work of low priority can take all the CPU without holding anything up."""
    return not (is_slow(metrics) or is_behind(metrics))


def _one_pod_hangs(metrics: Data) -> bool:
    """The dashboard has the mean of all pods, which one full pod raises by only its share."""
    return "odd_pods" in metrics and room_used(metrics, "threads_active", metrics.get("threads_max", 0)) > 0.1


def habits(client: Data, victim: Data) -> list[str]:
    """How one row of a service's clients differs from the usual."""
    size = "egress_kb" if "egress_kb" in client else "request_kb"
    shown = {
        "retries": rise(client, "retry_rate") > max(rise(client, "request_rate") / 2, 0.0)
        and growth(client) > 1.5,
        "blocked_sessions": rise(client, "blocked_sessions") > 0,
        "idle_connections": rise(client, "idle_connections") > 0,
        "more_topics": rise(client, "topics") > 100,
        "larger_requests": has_grown(client, size),
        "more_requests": growth(client) > 1.5
        and rise(client, "request_rate") > 0.5 * rise(victim, "request_rate") > 0,
    }
    return [habit for habit in HABITS if shown[habit]]


def has_grown(client: Data, size: str) -> bool:
    return bool(rise(client, size) > min(LARGER * client["usual"][size], LARGER_KB))


def answers_have_changed(clients: Data) -> bool:
    return any(has_grown(row, "response_kb") for row in clients["clients"])


def group_sign(group: Data) -> str:
    """Why a consumer group that has CPU to spare and no errors is behind. This look has no usual values."""
    shown = {
        "rebalancing": group["rebalances_per_min"] > 1,
        "idle_member": any(member["last_poll_s"] > 60 for member in group["members"]),
        "redelivery": group["deliveries_of_oldest"] > 5,
    }
    return next((sign for sign, is_shown in shown.items() if is_shown), "small_polls")


def stopped_runs(runs: Data) -> Finding | None:
    """By where most of a pipeline's runs stop: at something that it uses, or at a step of its own."""
    failed = [run for run in runs["runs"] if run["failed_step"]]
    if not failed:
        return None
    ((step, uses), _), *_ = Counter((run["failed_step"], run["uses"]) for run in failed).most_common()
    if uses:
        return Finding(uses, ("bad_answers",), runs["service"])
    messages = (run["message"] for run in failed if run["failed_step"] == step and run["message"])
    return Finding(runs["service"], ("runs_stop",), messages=tuple(messages))
