"""From a fault type and a service's changes to what mends it."""

from .readings import Data

RECENT_S = 7200  # a change this young is the first thing to undo

# For a fault that came with no change.
_REMEDIES = {
    "blocked_migration": "kill_queries",
    "broken_secret_rotation": "rotate_secret",
    "cert_expired": "rotate_secret",
    "clock_skew": "failover",
    "compromised_runner": "isolate_runner",
    "cpu_stress": "failover",
    "crashing_message": "skip_offset",
    "credential_rejected": "rotate_secret",
    "disk_full": "expand_disk",
    "isr_churn": "failover",
    "lock_contention": "kill_queries",
    "lossy_downscaling": "failover",
    "memory_stress": "failover",
    "network_delay": "failover",
    "network_loss": "failover",
    "pod_failure": "failover",
    "poison_message": "skip_offset",
    "poisoned_cache": "clear_cache",
    "replica_resync": "failover",
    "schema_mismatch": "revert_schema",
    "tampered_action": "pin_action",
    "traffic_surge": "scale_service",
    "zombie_consumer": "evict_member",
}
_UNDO = {"release": "rollback_deployment", "config": "revert_config"}


def remedy(fault_type: str, kind: str, changes: list[Data], allowed: list[str]) -> tuple[str, str]:
    """The action, and why. A fault that follows a change is undone with it."""
    if fault_type == "reused_flag":
        return "revert_config", "a rollback would put the old code on every pod"
    for change in changes:
        if change["age_s"] < RECENT_S:
            undo = _UNDO[change["kind"]]
            undo = "rollback_workflow" if (undo, kind) == ("rollback_deployment", "pipeline") else undo
            return undo, f"it follows a {change['kind']} change"
    action_type = _REMEDIES.get(fault_type, "restart_service")
    return (
        action_type if action_type in allowed else "restart_service",
        "no release or config has changed lately",
    )
