"""From a service's own figures to what is wrong with it, and from there to a remedy."""

from .readings import Data, growth, is_filling, is_full, is_missing

RECENT_S = 3600  # a change this young is the first thing to undo

# For a fault that came with no change.
_REMEDIES = {
    "cert_expired": "rotate_secret",
    "clock_skew": "failover",
    "cpu_stress": "failover",
    "credential_rejected": "rotate_secret",
    "disk_full": "expand_disk",
    "lock_contention": "kill_queries",
    "memory_stress": "failover",
    "network_delay": "failover",
    "network_loss": "failover",
    "pod_failure": "failover",
    "traffic_surge": "scale_service",
}
_UNDO = {"release": "rollback_deployment", "config": "revert_config"}


def own_fault(metrics: Data) -> str | None:
    """A fault that the service's own figures show. None of these signs is ever a symptom."""
    usual, gone = metrics["usual"], metrics["cpu_pct"] == 0
    heap_pct, usual_heap_pct = metrics.get("heap_pct", 0), usual.get("heap_pct", 0)
    signs = [
        ("crash_loop", gone and metrics["restarts"] > 0),
        ("pod_failure", gone),
        ("memory_eviction", is_missing(metrics) and is_filling(metrics)),
        ("disk_full", metrics.get("disk_pct", 0) > 95),
        ("cert_expired", metrics.get("tls_error_rate", 0) > 0),
        ("rate_limit_exceeded", metrics.get("throttled_rate", 0) > 0),
        ("clock_skew", metrics.get("clock_offset_s", 0) != 0),
        ("memory_leak", heap_pct > usual_heap_pct + 10 or metrics["restarts"] > 0),
        ("memory_stress", heap_pct > 0 and metrics["memory_pct"] > heap_pct + 15),
        ("slow_query" if "disk_pct" in metrics else "cpu_spike", metrics["cpu_per_request"] > 5),
        ("lock_contention", metrics.get("lock_wait_ms", 0) > 0),
        (
            "canary_misconfiguration",
            len({row["error_rate"] > 0.5 for row in metrics.get("versions", ())}) > 1,
        ),
    ]
    return next((fault_type for fault_type, shown in signs if shown), None)


def exhaustion(metrics: Data) -> str | None:
    """What has run out in a service whose calls are all sound."""
    if metrics["cpu_pct"] > 95:
        return "traffic_surge" if growth(metrics) > 1.8 else "cpu_stress"
    if is_full(metrics, "threads_active", "threads_max"):
        return "thread_pool_exhausted"
    if is_full(metrics, "active_connections", "max_connections"):
        return "connection_pool_exhausted"
    return "memory_leak" if is_filling(metrics) else None


def remedy(fault_type: str, changes: list[Data], allowed: list[str]) -> tuple[str, str]:
    """The action, and why. A fault that follows a change is undone with it."""
    for change in changes:
        if change["age_s"] < RECENT_S:
            return _UNDO[change["kind"]], f"it follows a {change['kind']} change"
    action_type = _REMEDIES.get(fault_type, "restart_service")
    return action_type if action_type in allowed else "restart_service", "nothing has been changed lately"
