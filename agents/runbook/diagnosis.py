"""From what a service shows to what is wrong, and with whom."""

from typing import NamedTuple

from .readings import BUSY_PCT, Data, growth, is_filling, is_full, is_missing

CHANGED = 2.5  # times its usual value, from which a client's habit counts as changed
SURGE = 1.8  # times the usual requests


class Finding(NamedTuple):
    service: str
    fault_type: str
    victim: str | None = None  # the other service that it involves


# What a fault is called where a task knows it by a narrower name, by the kind of service that has it.
_NARROWER = {
    ("memory_leak", "broker"): "broker_oom",
    ("cpu_stress", "runner"): "compromised_runner",
    ("crash_loop", "consumer"): "crashing_message",
    ("lock_contention", "database"): "blocked_migration",
    ("network_loss", "service"): "lossy_downscaling",
    ("network_loss", "database"): "lossy_downscaling",
    ("credential_rejected", "service"): "fenced_producer",
    ("credential_rejected", "job"): "fenced_producer",
    ("credential_rejected", "pipeline"): "oidc_failure",
    ("chatty_caller", "service"): "retry_amplification",
    ("thread_pool_exhausted", "service"): "thread_limit",
    ("bad_deployment", "broker"): "isr_churn",
    ("bad_payload", "secret"): "broken_secret_rotation",
    ("bad_payload", "action"): "tampered_action",
    ("bad_payload", "cache"): "poisoned_cache",
    ("bad_payload", "service"): "flapping_config",
    ("traffic_surge", "cache"): "replica_resync",
}
# What the same symptom is called when a client's larger requests bring it about.
BY_A_CLIENT = {
    "slow_query": "expensive_query",
    "cpu_spike": "heavy_requests",
    "disk_full": "write_flood",
    "memory_eviction": "cache_pollution",
    "crash_loop": "poison_data",
    "cpu_stress": "workflow_injection",
}
_BY_A_HABIT = {
    "blocked_sessions": "long_transaction",
    "idle_connections": "connection_pool_exhausted",
    "topics": "topic_sprawl",
}
_BY_MORE_REQUESTS = {
    "runner": "runner_queue_flood",
    "consumer": "retry_amplification",
    "broker": "retry_amplification",
}
_BY_STEP = {
    "assume role": "oidc_failure",
    "install dependencies": "dependency_lock_conflict",
    "test": "flaky_tests",
    "canary gate": "stuck_canary_gate",
}


def named(fault_type: str, kind: str, known: list[str]) -> str:
    """The name that the briefing has for it."""
    narrower = _NARROWER.get((fault_type, kind))
    return fault_type if fault_type in known or narrower not in known else str(narrower)


def own_fault(metrics: Data) -> str | None:
    """A fault that the service's own figures show. None of these signs comes from what it calls."""
    usual, gone = metrics["usual"], metrics["cpu_pct"] == 0
    heap_pct, usual_heap_pct = metrics.get("heap_pct", 0), usual.get("heap_pct", 0)
    versions = {row["error_rate"] > 0.5 for row in metrics.get("versions", ())}

    def rise(name: str) -> float:
        return float(metrics.get(name, 0) - usual.get(name, 0))

    signs = [
        ("crash_loop", gone and rise("restarts") > 0),
        ("pod_failure", gone),
        ("memory_eviction", is_missing(metrics) and is_filling(metrics)),
        ("cold_cache", is_missing(metrics)),
        ("disk_full", metrics.get("disk_pct", 0) > 95),
        ("cert_expired", rise("tls_error_rate") > 0.02 * metrics["request_rate"]),
        ("rate_limit_exceeded", rise("throttled_rate") > 0.02 * metrics["request_rate"]),
        ("clock_skew", abs(rise("clock_offset_s")) > 30),
        ("memory_leak", heap_pct > usual_heap_pct + 10 or rise("restarts") > 0),
        ("memory_stress", heap_pct > 0 and metrics["memory_pct"] > heap_pct + 15),
        ("slow_query" if metrics["kind"] == "database" else "cpu_spike", metrics["cpu_per_request"] > 5),
        ("lock_contention", rise("lock_wait_ms") > 20),
        ("canary_misconfiguration", len(versions) > 1),
    ]
    return next((fault_type for fault_type, shown in signs if shown), None)


def exhaustion(metrics: Data) -> str | None:
    """What has run out in a service whose calls are all sound."""
    if growth(metrics) > SURGE and metrics["cpu_pct"] > metrics["usual"]["cpu_pct"] + 25:
        return "traffic_surge"
    if metrics["cpu_pct"] > BUSY_PCT:
        return "cpu_stress"
    if is_full(metrics, "threads_active", "threads_max", 0.88):
        return "thread_pool_exhausted"
    if is_full(metrics, "active_connections", "max_connections"):
        return "connection_pool_exhausted"
    return "memory_leak" if is_filling(metrics) else None


def could_be_a_client(symptom: str, known: list[str]) -> bool:
    """Whether a client can do this to a service, in a system that has these fault types."""
    return symptom in (
        *BY_A_CLIENT,
        "lock_contention",
        "connection_pool_exhausted",
        "traffic_surge",
    ) and any(name in known for name in (*BY_A_CLIENT.values(), *_BY_A_HABIT.values(), "retry_storm"))


def guilty_client(clients: Data, victim: Data, symptom: str) -> Finding | None:
    """The client whose habits have changed in a way that would do this."""
    name, rows = victim["service"], clients["clients"]
    for row in rows:
        if row["retry_rate"] > 0.5 * row["request_rate"] > row["usual"]["request_rate"] / 2:
            return Finding(row["service"], "retry_storm", name)
        for habit, fault_type in _BY_A_HABIT.items():
            if row.get(habit, 0) > CHANGED * row["usual"].get(habit, 0):
                return Finding(row["service"], fault_type, name)
        size = "egress_kb" if "egress_kb" in row else "request_kb"
        if growth(row, size) > CHANGED and symptom in BY_A_CLIENT:
            return Finding(row["service"], BY_A_CLIENT[symptom], name)
    extra = victim["request_rate"] - victim["usual"]["request_rate"]
    for row in rows if growth(victim) > 1.5 else ():
        if row["request_rate"] - row["usual"]["request_rate"] > 0.5 * extra:
            return Finding(row["service"], _BY_MORE_REQUESTS.get(victim["kind"], "chatty_caller"), name)
    return None


def answers_have_changed(clients: Data) -> bool:
    return any(growth(row, "response_kb") > 1.4 for row in clients["clients"])


def group_fault(group: Data) -> str | None:
    """Why a consumer group that has CPU to spare and no errors is behind."""
    members = group["members"]
    signs = [
        ("rebalance_storm", group["rebalances_per_min"] > 1),
        ("zombie_consumer", any(member["last_poll_s"] > 60 for member in members)),
        ("poison_message", group["deliveries_of_oldest"] > 5),
        ("silent_lag", any(member["max_poll_records"] < 100 for member in members)),
    ]
    return next((fault_type for fault_type, shown in signs if shown), None)


def run_fault(runs: Data) -> Finding | None:
    """By the step at which most of a pipeline's runs stop."""
    stops = [(run["failed_step"], run["uses"]) for run in runs["runs"] if run["failed_step"]]
    if not stops:
        return None
    step, uses = max(stops, key=stops.count)
    if uses:
        return Finding(uses, "bad_payload", runs["service"])
    return Finding(runs["service"], _BY_STEP[step]) if step in _BY_STEP else None
